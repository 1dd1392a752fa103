"""Weighted counts of states in columns and in pairs of columns, and what derives from them.

Weights are added as integers. That is the fastest scatter, it does not depend on the order of rows
or the number of threads, and it lets the counts of a column's commonest state, often half of all
the work, be found exactly by subtraction.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP, STATES
from protcontact.kernels.elementary import log
from protcontact.kernels.runtime import in_parallel, inlined, kernel, thread_count
from protcontact.potential import CONTACT_POTENTIAL

Floats = NDArray[np.float32]

_TOTAL = 2.0**52
_CODES = STATES + 1
_TILE = 8
_WIDTH = _TILE * _CODES
_ENERGY = np.tile(np.pad(CONTACT_POTENTIAL, ((0, 0), (0, _CODES - GAP))), _TILE)
_TINY = np.float32(1e-30)


def column_counts(states: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the weighted count of each state in each column, with shape (length, 21)."""
    counts = _count_columns(states, _as_integers(weights))[:, :STATES].astype(np.float64)
    return counts * (float(weights.sum()) / _TOTAL)


def bytes_needed(depth: int, length: int) -> int:
    """Return about how much memory counting the pairs takes, besides its results."""
    return depth * (2 * (length + _TILE) + 24 + 16 * thread_count())


def pair_statistics(
    states: NDArray[np.uint8],
    weights: NDArray[np.float64],
    *,
    pseudocount: float,
    covariance: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Count pairs of columns once, for mutual information, mean potential and covariance.

    Parameters
    ----------
    states : (depth, length)
    weights : (depth,)
    pseudocount
        The weight of an imaginary row in which all states are equally likely.
    covariance : (length, length, 21, 21), optional
        Filled in the same pass.

    Returns
    -------
    mutual_information, potential : (length, length), zero on the diagonal
    """
    maps = np.zeros((2, states.shape[1], states.shape[1]), np.float32)
    _count_pairs(states, weights, pseudocount, maps, covariance, mirror=True)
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
    blocks = np.empty((length, kept, length, kept), np.float32)
    no_maps = np.empty((0, 0, 0), np.float32)
    _count_pairs(states, weights, pseudocount, no_maps, blocks.transpose(0, 2, 1, 3), mirror=mirror)
    return blocks.reshape(length * kept, length * kept)


def _count_pairs(
    states: NDArray[np.uint8],
    weights: NDArray[np.float64],
    pseudocount: float,
    maps: Floats,
    covariance: Floats | None,
    *,
    mirror: bool,
) -> None:
    """Fill `maps` unless it is empty, and `covariance`, whose last axis must be contiguous."""
    depth, length = states.shape
    total = float(weights.sum())
    padded = np.zeros((depth, -(-length // _TILE) * _TILE), dtype=np.uint8)
    padded[:, :length] = states
    integers = _as_integers(weights)
    counts = _count_columns(padded, integers)
    scale = total / _TOTAL / (total + pseudocount)
    floor = pseudocount / (total + pseudocount) / STATES
    means = (counts * scale + floor).astype(np.float32)
    # One word holds a row's states in a tile of columns, and a tile's words lie together.
    tiles = np.ascontiguousarray(padded.view("<u8").T)
    if covariance is None:
        covariance = np.empty((0, 0, 0, 0), dtype=np.float32)
    flat = np.lib.stride_tricks.as_strided(covariance, (covariance.size,), (4,))
    layout = (*(stride // 4 for stride in covariance.strides[:3]), covariance.shape[3])
    in_parallel(
        _pair_statistics,
        *(length, tiles, integers, counts, means, np.float32(scale), np.float32(floor / STATES)),
        *(maps, flat, layout, mirror),
        work=(depth + 700) * length * length // 4,
    )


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
    length: int,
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
    depth, (step_i, step_j, step_a, kept) = len(weights), layout
    rows, offsets = np.empty(depth, np.uint32), np.empty(depth, np.uint32)
    row_weights = np.empty(depth, np.int64)
    tables, starts = np.zeros((_CODES, _WIDTH), np.int64), np.empty(_CODES, np.int64)
    blocks = np.empty((_CODES, _WIDTH), np.float32)
    information, energy = np.empty(_WIDTH, np.float32), np.empty(_WIDTH, np.float32)
    flat_tables, flat_blocks = tables.reshape(-1), blocks.reshape(-1)
    tile_counts, tile_means = counts.reshape(-1, _WIDTH), means.reshape(-1, _WIDTH)
    for i in range(part, length, parts):
        commonest, size = counts[i].argmax(), 0
        for row in range(depth):
            state = np.int64(tiles[i // _TILE, row] >> np.uint64(8 * (i % _TILE))) & 255
            rows[size], offsets[size], row_weights[size] = row, state * _WIDTH, weights[row]
            size += int(state != commonest)
        # The amino acids that the column lacks have equal results, so the first stands for all.
        rarest, lacking = counts[i, :GAP].argmin(), 0
        for a in range(_CODES):
            absent = a < GAP and counts[i, a] == 0
            starts[a], lacking = (rarest if absent else a) * _WIDTH, lacking + absent
        for tile in range(i // _TILE, len(tiles)):
            _scatter(tiles[tile], rows, offsets, row_weights, size, flat_tables)
            for k in range(_WIDTH):
                tables[commonest, k], information[k], energy[k] = tile_counts[tile, k], 0, 0
            for a in range(_CODES):
                for k in range(_WIDTH if counts[i, a] and a != commonest else 0):
                    tables[commonest, k] -= tables[a, k]
            for a in range(_CODES):
                if starts[a] != a * _WIDTH:
                    continue
                mean, copies = means[i, a], np.float32(1 if counts[i, a] else lacking)
                for k in range(_WIDTH):
                    blocks[a, k], tables[a, k] = np.float32(tables[a, k]), 0
                for k in range(_WIDTH if len(maps) and a < GAP else 0):
                    joint = blocks[a, k] * scale + floor
                    ratio = (joint + _TINY) / (mean * tile_means[tile, k] + _TINY)
                    information[k] += copies * joint * log(ratio)
                    energy[k] += blocks[a, k] * _ENERGY[a, k]
                for k in range(_WIDTH if kept else 0):
                    blocks[a, k] = blocks[a, k] * scale + floor - mean * tile_means[tile, k]
            for j in range(max(i, tile * _TILE), min(length, (tile + 1) * _TILE)):
                at = j % _TILE * _CODES
                if len(maps) and i != j:
                    of_information = of_energy = np.float32(0)
                    for b in range(GAP):
                        of_information += information[np.uint64(at + b)]
                        of_energy += energy[np.uint64(at + b)]
                    maps[0, i, j] = maps[0, j, i] = of_information
                    maps[1, i, j] = maps[1, j, i] = of_energy * np.float32(1 / _TOTAL)
                for a in range(kept):
                    start, source = i * step_i + j * step_j + a * step_a, starts[a] + at
                    for b in range(kept):
                        covariance[np.uint64(start + b)] = flat_blocks[np.uint64(source + b)]
                for a in range(kept if mirror and i != j else 0):
                    start, source = j * step_i + i * step_j + a, starts[a] + at
                    for b in range(kept):
                        covariance[np.uint64(start + b * step_a)] = flat_blocks[
                            np.uint64(source + b)
                        ]
