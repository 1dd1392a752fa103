"""Amino-acid frequencies under position-specific sequence weights (Söding, 2005).

Each column is weighted within its own sub-alignment: the rows that have a residue there, and the
columns that nearly all of those rows reach. The weights are Henikoff and Henikoff's (1994).
Sixty-four neighbouring columns are worked on together, one in each lane of a vector.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP, UNKNOWN
from protcontact.kernels.diversity import extents
from protcontact.kernels.elementary import precise_log
from protcontact.kernels.runtime import in_parallel, inlined, kernel
from protcontact.kernels.simd import FLOATS as LANES
from protcontact.kernels.simd import add, aligned_zeros, load, store

Doubles = NDArray[np.float64]

_LEAST_COVERAGE = 0.9
_FEWEST_COLUMNS = 10
# A sub-alignment ends about this far from its column, which keeps the time linear in the length.
_REACH = 512
_TINY = 1e-30


def emissions(states: NDArray[np.uint8]) -> tuple[Doubles, Doubles]:
    """Return the frequencies, shape (length, 20), and Neff, shape (length,).

    Neff is the exponential of the mean entropy of the sub-alignment's columns. A column without a
    known residue has zeros.
    """
    depth, length = states.shape
    frequencies, neff = np.zeros((length, GAP)), np.zeros(length)
    columns, spans = np.ascontiguousarray(states.T), extents(states)

    def some_stretches(part: int, parts: int) -> None:
        for first in range(part * LANES, length, parts * LANES):
            own = slice(first, first + LANES)
            rows = np.flatnonzero((columns[own] < GAP).any(axis=0))
            start, stop = max(0, first - _REACH), min(length, first + LANES + _REACH)
            members, weights = aligned_zeros((2, len(rows), LANES), np.float64)
            members[:, : length - first] = states[rows, own] < GAP
            window = columns[start:stop].take(rows, axis=1)
            used = _used_columns(members, spans[rows].clip(start, stop) - start, stop - start)
            tally = aligned_zeros((UNKNOWN + 1, LANES), np.float64)
            _weigh(window, used, members, tally, weights)
            _summarise(window, used, weights, tally, first - start, frequencies[own], neff[own])

    in_parallel(some_stretches, work=(depth + 50) * length * min(length, 2 * _REACH) // 16)
    return frequencies, neff


@kernel
def _used_columns(members: Doubles, spans: NDArray[np.int64], size: int) -> NDArray[np.bool_]:
    """Mark the columns that nearly all of a lane's rows reach or, if too few, that any does."""
    coverage, (rows, shared) = np.zeros((size + 1, LANES)), np.zeros((2, LANES))
    for row in range(len(members)):
        for lane in range(LANES):
            coverage[spans[row, 0], lane] += members[row, lane]
            coverage[spans[row, 1], lane] -= members[row, lane]
            rows[lane] += members[row, lane]
    for column in range(size):
        for lane in range(LANES):
            coverage[column + 1, lane] += coverage[column, lane]
            shared[lane] += coverage[column, lane] >= _LEAST_COVERAGE * rows[lane]
    used = np.empty((size, LANES), np.bool_)
    for column in range(size):
        for lane in range(LANES):
            least = _LEAST_COVERAGE * rows[lane] * (shared[lane] >= _FEWEST_COLUMNS)
            used[column, lane] = coverage[column, lane] >= max(least, 0.5)
    return used


@inlined
def _count(states: NDArray[np.uint8], weights: Doubles, tally: Doubles) -> int:
    """Sum the rows' weights by state, and return the states that occur, as bits."""
    flat, seen = tally.reshape(-1), 0
    for k in range(len(flat)):
        flat[k] = 0
    for row in range(len(states)):
        place = states[row] * LANES
        store(tally, place, add(load(tally, place), load(weights, row * LANES)))
        seen |= 1 << states[row]
    return seen


@kernel
def _weigh(
    window: NDArray[np.uint8],
    used: NDArray[np.bool_],
    members: Doubles,
    tally: Doubles,
    weights: Doubles,
) -> None:
    """Give the members of each lane their weights, not yet normalised."""
    kinds = np.empty(LANES)
    for column in range(len(window)):
        if not used[column].any():
            continue
        states = window[column]
        seen = _count(states, members, tally)
        for lane in range(LANES):
            kinds[lane] = tally[GAP, lane] = tally[UNKNOWN, lane] = 0
        for a in range(GAP):
            for lane in range(LANES):
                kinds[lane] += 1.0 if tally[a, lane] > 0 else 0.0
        for a in range(GAP):
            for lane in range(LANES if seen >> a & 1 else 0):
                # Only rows that are no members can have a state that the members lack.
                tally[a, lane] = used[column, lane] / max(kinds[lane] * tally[a, lane], 1.0)
        for row in range(len(states)):
            place = row * LANES
            store(weights, place, add(load(weights, place), load(tally, states[row] * LANES)))
    for row in range(len(weights)):
        for lane in range(LANES):
            weights[row, lane] *= members[row, lane]


@kernel
def _summarise(
    window: NDArray[np.uint8],
    used: NDArray[np.bool_],
    weights: Doubles,
    tally: Doubles,
    first: int,
    frequencies: Doubles,
    neff: Doubles,
) -> None:
    """Fill the frequencies and Neff of the lanes, whose own columns start at `first`."""
    totals, sums, entropy, counted = np.zeros((4, LANES))
    for column in range(len(window)):
        if not used[column].any() and not first <= column < first + LANES:
            continue
        seen = _count(window[column], weights, tally)
        for lane in range(LANES):
            totals[lane], sums[lane] = _TINY, _TINY * np.log(_TINY)
        for a in range(GAP):
            for lane in range(LANES if seen >> a & 1 else 0):
                totals[lane] += tally[a, lane]
                sums[lane] += tally[a, lane] * precise_log(tally[a, lane] + _TINY)
        for lane in range(LANES):
            own = precise_log(totals[lane]) - sums[lane] / totals[lane]
            entropy[lane] += used[column, lane] * own
            counted[lane] += used[column, lane]
        for a in range(GAP if first <= column < first + LANES else 0):
            frequencies[column - first, a] = tally[a, column - first] / totals[column - first]
    for lane in range(len(neff)):
        neff[lane] = np.exp(max(entropy[lane], 0.0) / counted[lane]) if counted[lane] else 0
