"""Sequence weights from the identity of every pair of rows.

A block of 512 rows becomes a table: for each column and state, a bit for each row that has another
state there. A row's mismatches with the whole block are then the sum of one entry a column, kept
as binary counters with a vector for each digit. They start so that the limit overflows them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import UNKNOWN
from protcontact.kernels.runtime import in_parallel, inlined, kernel, thread_count
from protcontact.kernels.simd import (
    LOW_PLANES,
    WORDS,
    add_picked,
    aligned_zeros,
    both,
    inverted,
    just_one,
    lane_bit_counts,
    lane_sum,
    lane_union,
    load,
    store,
)
from protcontact.memory import require_memory

Bits = NDArray[np.uint64]

_BLOCK = 64 * WORDS
_CODES = UNKNOWN + 1
_ENTRIES = _CODES * WORDS
_STEP = 1 << LOW_PLANES
_ALL = ~np.uint64(0)


def mismatch_limit(identity: float, length: int) -> int:
    """Return int((1 - identity) length), but at least 1, so that equal rows are neighbours."""
    return max(1, int((1 - identity) * length + 1e-9))


def sequence_weights(states: NDArray[np.uint8], limit: int) -> NDArray[np.float64]:
    """Return 1 / (1 + other rows with fewer than `limit` mismatches), for `limit` <= length."""
    depth, length = states.shape
    if limit < 1:
        return np.ones(depth)
    width = -(-length // _STEP) * _STEP
    each_thread = 16 * depth + 8 * _ENTRIES * width
    require_memory(
        depth * (width + 16) + thread_count() * each_thread,
        f"weighing {depth:,} rows of {length:,} columns",
    )
    picks = np.zeros((depth, width), np.uint8)
    np.multiply(states, WORDS, out=picks[:, :length])
    digits = max(LOW_PLANES, (limit - 1).bit_length())
    start = np.array([_ALL if -limit >> digit & 1 else 0 for digit in range(digits)], np.uint64)

    def some_blocks(part: int, parts: int) -> NDArray[np.int64]:
        table = aligned_zeros((width, _CODES, WORDS), np.uint64)
        spare = aligned_zeros((digits + _STEP + 64, WORDS), np.uint64)
        return _count_neighbours(picks, length, start.repeat(WORDS), table, spare, part, parts)

    counts = in_parallel(some_blocks, work=depth * depth * width // _BLOCK)
    weights: NDArray[np.float64] = 1 / sum(counts[1:], counts[0])
    return weights


@inlined
def _fill_table(table: Bits, picks: NDArray[np.uint8], length: int) -> None:
    """Set the bits of the rows that differ. Rows that are lacking differ in every column."""
    entries = table.reshape(-1)
    for k in range(length * _ENTRIES):
        entries[k] = _ALL
    for first in range(0, length, _STEP):
        for row in range(len(picks)):
            bit = np.uint64(1) << np.uint64(row % 64)
            for column in range(first, min(first + _STEP, length)):
                entries[np.uint64(column * _ENTRIES + picks[row, column] + row // 64)] ^= bit


@inlined
def _carry(planes: Bits, digits: int, carry: Any) -> Any:
    """Add the carry out of the low planes to the others, and return the carry out of those."""
    for place in range(LOW_PLANES * WORDS, digits * WORDS, WORDS):
        plane = load(planes, place)
        store(planes, place, just_one(plane, carry))
        carry = both(plane, carry)
    return carry


@kernel
def _count_neighbours(
    picks: NDArray[np.uint8],
    length: int,
    start: Bits,
    table: Bits,
    spare: Bits,
    part: int,
    parts: int,
) -> NDArray[np.int64]:
    """Count each row's neighbours, itself included, as far as this part's blocks show them."""
    depth, width = picks.shape
    digits, tally_digits = len(start) // WORDS, int(np.log2(depth)) + 1
    # The counters of mismatches, the neighbours of the last rows, and the counters of those.
    mismatches, recent, tally = spare, spare[digits:], spare[digits + _STEP :]
    everyone, in_order = np.full(WORDS, _ALL), np.zeros(_STEP, np.uint8)
    neighbours = np.zeros(depth, np.int64)
    for first in range(part * _BLOCK, depth, parts * _BLOCK):
        last = min(first + _BLOCK, depth)
        _fill_table(table, picks[first:last], length)
        for row in range(first, depth):
            for place in range(0, len(start), WORDS):
                store(mismatches, place, load(start, place))
            near = load(everyone, 0)
            for column in range(0, width, _STEP):
                carry = add_picked(
                    mismatches, table, column * _ENTRIES, _ENTRIES, picks, row * width + column
                )
                near = both(near, inverted(_carry(mismatches, digits, carry)))
                if not lane_union(near):
                    break
            neighbours[row] += np.int64(lane_sum(lane_bit_counts(near)))
            # Later rows never meet this block's rows again, so they count for those too.
            if row >= last:
                store(recent, row % _STEP * WORDS, near)
                if row % _STEP == _STEP - 1 or row == depth - 1:
                    for place in range((row % _STEP + 1) * WORDS, _STEP * WORDS, WORDS):
                        store(recent, place, inverted(load(everyone, 0)))
                    _carry(tally, tally_digits, add_picked(tally, recent, 0, WORDS, in_order, 0))
        for digit in range(tally_digits):
            for k in range(last - first):
                neighbours[first + k] += (np.int64(tally[digit, k // 64]) >> k % 64 & 1) << digit
            tally[digit] = 0
    return neighbours
