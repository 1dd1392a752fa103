"""Rows chosen by how much they differ from one another.

A row is five bit planes in which 0 stands for no amino acid, so one row is compared with a vector
of others, 64 columns at a time. Gaps and unknown residues take no part.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP
from protcontact.kernels.runtime import in_parallel, inlined, kernel
from protcontact.kernels.simd import aligned_zeros, count_bits

_PLANES = 5
TILE = 128
BATCH = 1024
# Fractions such as 0.7 are not exact, and a row that sits on a threshold must pass.
SLACK = 1e-9


def filtered_rows(
    states: NDArray[np.uint8], coverage: float, min_identity: float, max_identity: float
) -> NDArray[np.intp]:
    """Return the query and the rows that pass the three thresholds of `Alignment.filter`."""
    present = states < GAP
    sizes = np.count_nonzero(present, axis=1)
    passed = sizes >= coverage * states.shape[1] - SLACK
    if min_identity:
        same = np.count_nonzero(present & (states == states[0]), axis=1)
        passed &= same >= min_identity * np.maximum(sizes, 1) - SLACK
    passed[0], sizes[0] = True, states.shape[1]
    rows = np.flatnonzero(passed)
    if max_identity >= 1:
        return rows
    rows = rows[np.argsort(-sizes[rows], kind="stable")]
    redundant = _redundant(bit_planes(states[rows], present[rows]), max_identity + SLACK)
    kept: NDArray[np.intp] = rows[~redundant]
    return np.sort(kept)


def farthest_rows(states: NDArray[np.uint8], count: int) -> NDArray[np.intp]:
    """Choose the query, then again and again the row that adds most to its nearest chosen row."""
    if count >= len(states):
        return np.arange(len(states))
    planes = bit_planes(states, states < GAP)
    return np.sort(_farthest(planes, np.ascontiguousarray(planes.transpose(1, 2, 0)), count))


def bit_planes(states: NDArray[np.uint8], present: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """Return the states that are `present` as bits, with shape (depth, words, planes)."""
    depth, length = states.shape
    padded = np.zeros((depth, -(-length // 64) * 64), np.uint8)
    np.multiply(states + 1, present, out=padded[:, :length])
    planes = [np.packbits(padded & (1 << plane)).view(np.uint64) for plane in range(_PLANES)]
    return np.stack(planes, axis=1).reshape(depth, -1, _PLANES)


def empty_tiles(planes: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Return room for all these rows, with shape (tiles, words, planes, rows of a tile)."""
    return aligned_zeros((-(-len(planes) // TILE), *planes.shape[1:], TILE), np.uint64)


@inlined
def word_of(planes: NDArray[np.uint64], row: int, word: int) -> tuple[np.uint64, ...]:
    """Return five planes of 64 columns. A view would make threads contend for its owner's count."""
    a, b, c = planes[row, word, 0], planes[row, word, 1], planes[row, word, 2]
    return a, b, c, planes[row, word, 3], planes[row, word, 4]


@inlined
def put_row(row: NDArray[np.uint64], tiles: NDArray[np.uint64], place: int) -> None:
    """Copy a row's planes into the tiles."""
    for word in range(len(row)):
        for plane in range(_PLANES):
            tiles[place // TILE, word, plane, place % TILE] = row[word, plane]


def _redundant(planes: NDArray[np.uint64], limit: float) -> NDArray[np.bool_]:
    """Mark each row that is more than `limit` identical to an unmarked row before it."""
    depth, words, _ = planes.shape
    kept = empty_tiles(planes)
    redundant = np.zeros(depth, np.bool_)
    count = 0
    for start in range(0, depth, BATCH):
        batch, marks = planes[start : start + BATCH], redundant[start : start + BATCH]
        full = count // TILE
        in_parallel(_mark, batch, kept[:full], limit, marks, work=len(batch) * count * words)
        count = _admit(batch, kept, count, limit, marks)
    return redundant


@inlined
def _resembles(
    planes: NDArray[np.uint64],
    row: int,
    tiles: NDArray[np.uint64],
    block: int,
    limit: float,
    excess: NDArray[np.float64],
) -> bool:
    """Say whether a row of a tile is too like this row. Empty places in the tile never are."""
    _, words, _ = planes.shape
    unseen, possible = np.int64(0), 0
    for word in range(words):
        a, b, c, d, e = word_of(planes, row, word)
        unseen += np.int64(count_bits(a | b | c | d | e))
    for k in range(len(excess)):
        excess[k] = 0
    for word in range(words):
        a, b, c, d, e = word_of(planes, row, word)
        present = a | b | c | d | e
        if present:
            unseen -= np.int64(count_bits(present))
            # Even if all the later residues were equal, most rows could not make up for the first.
            possible, least = 0, (limit - 1) * unseen
            for k in range(len(excess)):
                v, w = tiles[block, word, 0, k], tiles[block, word, 1, k]
                x, y = tiles[block, word, 2, k], tiles[block, word, 3, k]
                z = tiles[block, word, 4, k]
                shared = present & (v | w | x | y | z)
                same = present & ~((a ^ v) | (b ^ w) | (c ^ x) | (d ^ y) | (e ^ z))
                excess[k] += np.int64(count_bits(same)) - limit * np.int64(count_bits(shared))
                possible += 1 if excess[k] > least else 0
            if not possible:
                break
    return possible > 0


@kernel
def _mark(
    batch: NDArray[np.uint64],
    kept: NDArray[np.uint64],
    limit: float,
    marks: NDArray[np.bool_],
    part: int,
    parts: int,
) -> None:
    excess = np.zeros(kept.shape[3])
    for block in range(len(kept)):
        for row in range(len(batch) * part // parts, len(batch) * (part + 1) // parts):
            if not marks[row] and _resembles(batch, row, kept, block, limit, excess):
                marks[row] = True


@kernel
def _admit(
    batch: NDArray[np.uint64],
    kept: NDArray[np.uint64],
    count: int,
    limit: float,
    marks: NDArray[np.bool_],
) -> int:
    """Finish `_mark`'s work on the tiles that were not full, keep what passes and count it."""
    excess = np.zeros(kept.shape[3])
    first = count // TILE
    for row in range(len(batch)):
        for block in range(first, -(-count // TILE)):
            marks[row] = marks[row] or _resembles(batch, row, kept, block, limit, excess)
        if not marks[row]:
            put_row(batch[row], kept, count)
            count += 1
    return count


@kernel
def _farthest(
    planes: NDArray[np.uint64], across: NDArray[np.uint64], count: int
) -> NDArray[np.intp]:
    depth, words, _ = planes.shape
    chosen = np.zeros(count, np.intp)
    nearest, added = np.full(depth, 64 * words), np.zeros(depth, np.int64)
    for step in range(1, count):
        nearest[chosen[step - 1]] = -1
        for word in range(words):
            a, b, c, d, e = word_of(planes, chosen[step - 1], word)
            for k in range(depth):
                v, w, x = across[word, 0, k], across[word, 1, k], across[word, 2, k]
                y, z = across[word, 3, k], across[word, 4, k]
                differ = (a ^ v) | (b ^ w) | (c ^ x) | (d ^ y) | (e ^ z)
                added[k] += np.int64(count_bits(differ & (v | w | x | y | z)))
        most = 0
        for k in range(depth):
            nearest[k] = min(nearest[k], added[k])
            added[k] = 0
            most = max(most, nearest[k])
        while nearest[chosen[step]] != most:
            chosen[step] += 1
    return chosen
