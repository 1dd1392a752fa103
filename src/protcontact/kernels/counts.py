"""Weighted counts of states in columns and in pairs of columns, and what derives from them.

Weights are added as integers. That is the fastest scatter, it does not depend on the order of rows
or the number of threads, and it lets the counts of a column's commonest state, often half of all
the work, be found exactly by subtraction.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP, STATES
from protcontact.kernels.elementary import log
from protcontact.kernels.runtime import in_parallel, inlined, kernel
from protcontact.potential import CONTACT_POTENTIAL

Floats = NDArray[np.float32]

_TOTAL = 2.0**52
_CODES = STATES + 1
_TILE = 8
_BLOCK = STATES * STATES
_ENERGY = np.pad(CONTACT_POTENTIAL, (0, 1)).ravel()
_IS_AMINO_PAIR = np.pad(np.ones((GAP, GAP), dtype=np.float32), (0, 1)).ravel()


def column_counts(states: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the weighted count of each state in each column, with shape (length, 21)."""
    counts = _count_columns(states, _as_integers(weights))[:, :STATES].astype(np.float64)
    return counts * (float(weights.sum()) / _TOTAL)


def pair_statistics(
    states: NDArray[np.uint8],
    weights: NDArray[np.float64],
    *,
    pseudocount: float,
    covariance: Floats | None = None,
    mirror: bool = True,
) -> tuple[Floats, Floats]:
    """Count pairs of columns once, for mutual information, mean potential and covariance.

    Parameters
    ----------
    states : (depth, length)
    weights : (depth,)
    pseudocount
        The weight of an imaginary row in which all states are equally likely.
    covariance : (length, length, k, k), optional
        Filled for the first k states. It may be a view of a (length k, length k) matrix.
    mirror
        Whether to fill the blocks below the diagonal too.

    Returns
    -------
    mutual_information, potential : (length, length), zero on the diagonal
    """
    depth, length = states.shape
    total = float(weights.sum())
    padded = np.zeros((depth, -(-length // _TILE) * _TILE), dtype=np.uint8)
    padded[:, :length] = states
    integers = _as_integers(weights)
    counts = _count_columns(padded, integers)
    scale = total / _TOTAL / (total + pseudocount)
    floor = pseudocount / (total + pseudocount) / STATES
    means = (counts[:length, :STATES] * scale + floor).astype(np.float32)
    # One word holds a row's states in a tile of columns, and a tile's words lie together.
    tiles = np.ascontiguousarray(padded.view("<u8").T)
    maps = np.zeros((2, length, length), dtype=np.float32)
    if covariance is None:
        covariance = np.empty((0, 0, 0, 0), dtype=np.float32)
    flat = np.lib.stride_tricks.as_strided(covariance, (covariance.size,), (4,))
    layout = (*(stride // 4 for stride in covariance.strides[:3]), covariance.shape[3])
    in_parallel(
        _pair_statistics,
        *(tiles, integers, counts, means, np.float32(scale), np.float32(floor / STATES)),
        *(maps, flat, layout, mirror),
        work=(depth // 2 + 1000) * length * length // 2,
    )
    return maps[0], maps[1]


def covariance_matrix(
    states: NDArray[np.uint8],
    weights: NDArray[np.float64],
    *,
    pseudocount: float = 0.0,
    kept: int = STATES,
    mirror: bool,
) -> Floats:
    """Return the covariance of each column's first `kept` states as one square matrix.

    Only the blocks on and above the diagonal are defined, unless `mirror` is set.
    """
    length = states.shape[1]
    blocks = np.empty((length, kept, length, kept), dtype=np.float32)
    view = blocks.transpose(0, 2, 1, 3)
    pair_statistics(states, weights, pseudocount=pseudocount, covariance=view, mirror=mirror)
    return blocks.reshape(length * kept, length * kept)


def _as_integers(weights: NDArray[np.float64]) -> NDArray[np.int64]:
    integers: NDArray[np.int64] = np.rint(weights * (_TOTAL / weights.sum())).astype(np.int64)
    return integers


@kernel
def _count_columns(states: NDArray[np.uint8], weights: NDArray[np.int64]) -> NDArray[np.int64]:
    depth, length = states.shape
    counts = np.zeros((length, _CODES), dtype=np.int64)
    for row in range(depth):
        weight = weights[row]
        for column in range(length):
            counts[column, states[row, column]] += weight
    return counts


@inlined
def _scatter(
    tile: NDArray[np.uint64],
    rows: NDArray[np.uint32],
    offsets: NDArray[np.uint32],
    weights: NDArray[np.int64],
    size: int,
    tables: NDArray[np.int64],
) -> None:
    """Add the listed rows to `tables`, laid out as (own state, column of the tile, its state)."""
    for k in range(size):
        word, offset, weight = tile[rows[k]], offsets[k], weights[k]
        for column in range(_TILE):
            state = (word >> np.uint64(8 * column)) & np.uint64(255)
            tables[offset + np.uint64(_CODES * column) + state] += weight


@kernel
def _pair_statistics(
    tiles: NDArray[np.uint64],
    weights: NDArray[np.int64],
    counts: NDArray[np.int64],
    means: Floats,
    scale: np.float32,
    floor: np.float32,
    maps: Floats,
    covariance: Floats,
    layout: tuple[int, int, int, int],
    mirror: bool,
    part: int,
    parts: int,
) -> None:
    length, depth = len(means), len(weights)
    step_i, step_j, step_a, kept = layout
    width = _TILE * _CODES
    rows, offsets = np.empty(depth, np.uint32), np.empty(depth, np.uint32)
    row_weights = np.empty(depth, np.int64)
    tables, rest = np.zeros(_CODES * width, np.int64), np.empty(width, np.int64)
    flat_counts = counts.reshape(-1)
    shares = np.empty(_CODES * width, np.float32)
    joint, product = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    unit = np.float32(1 / _TOTAL)
    for i in range(part, length, parts):
        commonest, size = 0, 0
        for a in range(_CODES):
            if counts[i, a] > counts[i, commonest]:
                commonest = a
        for row in range(depth):
            state = np.int64(tiles[i // _TILE, row] >> np.uint64(8 * (i % _TILE))) & 255
            rows[size], offsets[size], row_weights[size] = row, state * width, weights[row]
            size += int(state != commonest)
        for tile in range(i // _TILE, len(tiles)):
            _scatter(tiles[tile], rows, offsets, row_weights, size, tables)
            for k in range(width):
                rest[k] = flat_counts[np.uint64(tile * width + k)]
            for a in range(_CODES):
                for k in range(width):
                    at = np.uint64(a * width + k)
                    rest[k] -= tables[at]
                    shares[at], tables[at] = np.float32(tables[at]), 0
            for k in range(width):
                shares[np.uint64(commonest * width + k)] = np.float32(rest[k])
            for j in range(max(i, tile * _TILE), min(length, (tile + 1) * _TILE)):
                for a in range(STATES):
                    start, mean = a * width + j % _TILE * _CODES, means[i, a]
                    for b in range(STATES):
                        joint[a * STATES + b] = shares[np.uint64(start + b)]
                        product[a * STATES + b] = mean * means[j, b]
                information, energy = np.float32(0), np.float32(0)
                for k in range(_BLOCK):
                    energy += joint[k] * _ENERGY[k]
                    f = joint[k] * scale + floor
                    ratio = (f + np.float32(1e-30)) / (product[k] + np.float32(1e-30))
                    information += _IS_AMINO_PAIR[k] * f * log(ratio)
                    joint[k] = f - product[k]
                if i != j:
                    maps[0, i, j] = maps[0, j, i] = information
                    maps[1, i, j] = maps[1, j, i] = energy * unit
                for a in range(kept):
                    start = i * step_i + j * step_j + a * step_a
                    for b in range(kept):
                        covariance[np.uint64(start + b)] = joint[a * STATES + b]
                for b in range(kept if mirror else 0):
                    start = j * step_i + i * step_j + b * step_a
                    for a in range(kept):
                        covariance[np.uint64(start + a)] = joint[a * STATES + b]
