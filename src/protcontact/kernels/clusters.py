"""Greedy clusters of an alignment's rows without their gaps, by CD-HIT's rules (Li and Godzik).

CD-HIT finds likely representatives by counting short words. Here the columns already say which
are near, so only the nearest few are aligned again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP
from protcontact.kernels.blosum import BLOSUM62
from protcontact.kernels.redundancy import (
    BATCH,
    SLACK,
    TILE,
    bit_planes,
    empty_tiles,
    put_row,
    word_of,
)
from protcontact.kernels.runtime import in_parallel, inlined, kernel
from protcontact.kernels.simd import count_bits

_IDENTITY = 0.62
# CD-HIT's defaults.
_SHORTEST = 11
_BAND = 20
# At this identity, CD-HIT joins no sequence with fewer shared words of four letters than this share
# of its length. It matters for short sequences only.
_SHARED_WORDS = 0.087

_CANDIDATES = 4
# Aligning again seldom makes up for more than a quarter of the identities needed.
_WORTH_ALIGNING = 0.75

# A path's score, in these units, and its count of identities share one integer.
_UNIT = 1 << 24
_GAP_OPEN, _GAP_EXTEND, _IMPOSSIBLE = 11 * _UNIT, _UNIT, -(1 << 60)
_SCORES = np.pad(BLOSUM62, (0, 2), constant_values=-1) * _UNIT + np.eye(22, dtype=np.int64)
_SCORES[:, GAP] = 0  # overhangs are free


class _Table(NamedTuple):
    """The rows, the representatives as `tiles` and by their rows, and each row's candidates."""

    states: NDArray[np.uint8]
    planes: NDArray[np.uint64]
    needed: NDArray[np.int64]
    tiles: NDArray[np.uint64]
    leaders: NDArray[np.int64]
    nearest: NDArray[np.int64]
    matches: NDArray[np.int64]
    joined: NDArray[np.bool_]


def cluster_count(states: NDArray[np.uint8]) -> int:
    """Count the rows, longest first, that are 62% identical to no representative before them."""
    sizes = np.count_nonzero(states != GAP, axis=1)
    long_enough = np.count_nonzero(sizes >= (_SHORTEST if sizes[0] >= _SHORTEST else 1))
    order = np.argsort(-sizes, kind="stable")[:long_enough]
    states, needed = states[order], np.ceil(_IDENTITY * sizes[order] - SLACK).astype(np.int64)
    planes = bit_planes(states, states != GAP)
    leaders, joined = np.empty(len(order), np.int64), np.zeros(len(order), np.bool_)
    nearest, matches = np.empty((2, len(order), _CANDIDATES), np.int64)
    table = _Table(states, planes, needed, empty_tiles(planes), leaders, nearest, matches, joined)
    count = 0
    for start in range(0, len(order), BATCH):
        stop = min(start + BATCH, len(order))
        if count:
            work = (stop - start) * count * planes.shape[1]
            in_parallel(_join_part, table, start, stop, count, work=work)
        count = _admit(table, start, stop, count)
    return count


def _join_part(table: _Table, start: int, stop: int, count: int, part: int, parts: int) -> None:
    first, last = (start + (stop - start) * each // parts for each in (part, part + 1))
    _join(table, first, last, 0, count)


@kernel
def _admit(table: _Table, start: int, stop: int, count: int) -> int:
    """Join the remaining rows to new representatives or make them such, and return the count."""
    first = count
    for row in range(start, stop):
        if not table.joined[row]:
            _join(table, row, row + 1, first, count)
        if not table.joined[row]:
            put_row(table.planes[row], table.tiles, count)
            table.leaders[count] = row
            count += 1
    return count


@kernel
def _join(table: _Table, start: int, stop: int, first: int, count: int) -> None:
    """Mark those of the rows that reach one of the nearest representatives from `first` on."""
    states, planes, needed, tiles, leaders, nearest, matches, joined = table
    same = np.empty(tiles.shape[3], np.int64)
    for row in range(start, stop):
        for rank in range(_CANDIDATES):
            nearest[row, rank], matches[row, rank] = -1, int(_WORTH_ALIGNING * needed[row])
    for block in range(first // TILE, -(-count // TILE)):
        for row in range(start, stop):
            if _count_matches(planes, row, tiles, block, same) <= matches[row, -1]:
                continue
            for k in range(max(0, first - block * TILE), TILE):
                rank = _CANDIDATES - 1
                if same[k] > matches[row, rank]:
                    while rank and same[k] > matches[row, rank - 1]:
                        nearest[row, rank] = nearest[row, rank - 1]
                        matches[row, rank] = matches[row, rank - 1]
                        rank -= 1
                    nearest[row, rank], matches[row, rank] = block * TILE + k, same[k]
    for row in range(start, stop):
        for place in nearest[row]:
            if place >= 0 and not joined[row]:
                joined[row] = _reaches(states[row], states[leaders[place]], needed[row])


@inlined
def _count_matches(
    planes: NDArray[np.uint64],
    row: int,
    tiles: NDArray[np.uint64],
    block: int,
    same: NDArray[np.int64],
) -> int:
    """Count the residues in which a row equals each row of a tile, and return the most."""
    for k in range(len(same)):
        same[k] = 0
    for word in range(planes.shape[1]):
        a, b, c, d, e = word_of(planes, row, word)
        present = a | b | c | d | e
        for k in range(len(same) if present else 0):
            differ = (a ^ tiles[block, word, 0, k]) | (b ^ tiles[block, word, 1, k])
            differ |= (c ^ tiles[block, word, 2, k]) | (d ^ tiles[block, word, 3, k])
            differ |= e ^ tiles[block, word, 4, k]
            same[k] += np.int64(count_bits(present & ~differ))
    most = 0
    for k in range(len(same)):
        most = max(most, same[k])
    return most


@inlined
def _reaches(row: NDArray[np.uint8], leader: NDArray[np.uint8], needed: int) -> bool:
    """Say whether the two sequences have `needed` identities within one band of diagonals."""
    length = len(row)
    margin = length + _BAND
    own, theirs = np.empty(length, np.uint8), np.full(3 * margin, GAP, np.uint8)
    # Entry d counts the equal columns that pair own[i] with theirs[i + d].
    diagonals = np.zeros(2 * margin + _BAND, np.int32)
    size, end, lowest, highest = 0, margin, margin, margin
    for column in range(length):
        letter, other = row[column], leader[column]
        own[size], theirs[end] = letter, other
        diagonals[end - size] += (letter == other) & (letter != GAP)
        lowest, highest = min(lowest, end - size), max(highest, end - size)
        size += letter != GAP
        end += other != GAP
    if not _shares_words(own[:size], theirs[margin:end], int(_SHARED_WORDS * size)):
        return False
    best = within = left = right = 0
    for last in range(lowest, highest + _BAND):
        within += diagonals[last] - diagonals[last - _BAND]
        if within > best:
            best, left, right = within, last, last
        elif within == best and right == last - 1:
            right = last
    band = (left + right) // 2 + 1 - _BAND
    return best >= needed or _identities(own[:size], theirs[band:]) >= needed


@inlined
def _shares_words(own: NDArray[np.uint8], theirs: NDArray[np.uint8], wanted: int) -> bool:
    """Say whether `wanted` of the four-letter words in `own` occur in `theirs`."""
    words = np.empty(max(0, len(theirs) - 3), np.int32)
    for k in range(len(words)):
        words[k] = theirs[k] | theirs[k + 1] << 8 | theirs[k + 2] << 16 | theirs[k + 3] << 24
    for i in range(len(own) - 3):
        word = np.int32(own[i] | own[i + 1] << 8 | own[i + 2] << 16 | own[i + 3] << 24)
        found = False
        for k in range(len(words)):
            found |= words[k] == word
        wanted -= found
        if wanted <= 0:
            break
    return wanted <= 0


@inlined
def _identities(own: NDArray[np.uint8], theirs: NDArray[np.uint8]) -> int:
    """Count the identities of the best alignment, with affine gaps, in the first diagonals."""
    best, inserting = np.zeros(_BAND + 1, np.int64), np.full(_BAND + 1, _IMPOSSIBLE)
    best[_BAND] = _IMPOSSIBLE
    for i in range(len(own)):
        letter, deleting = own[i], _IMPOSSIBLE
        for k in range(_BAND):
            inserting[k] = max(inserting[k + 1] - _GAP_EXTEND, best[k + 1] - _GAP_OPEN)
            score = max(best[k] + _SCORES[letter, theirs[i + k]], inserting[k])
            best[k] = max(score, deleting)
            deleting = max(deleting - _GAP_EXTEND, score - _GAP_OPEN)
    return int(best.max() % _UNIT)
