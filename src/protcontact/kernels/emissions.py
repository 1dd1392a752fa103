"""Amino-acid frequencies under position-specific sequence weights (Söding, 2005).

Each column is weighted within its own sub-alignment: the rows that have a residue there, and the
columns that nearly all of those rows reach. The weights are Henikoff and Henikoff's (1994).
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP, UNKNOWN
from protcontact.kernels.diversity import extents
from protcontact.kernels.runtime import in_parallel, inlined, kernel

_LEAST_COVERAGE = 0.9
_FEWEST_COLUMNS = 10
# A sub-alignment ends about this far from its column, which keeps the time linear in the length.
_REACH = 512
_STRETCH = 64


def emissions(states: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the frequencies, shape (length, 20), and Neff, shape (length,).

    Neff is the exponential of the mean entropy of the sub-alignment's columns. A column without a
    known residue has zeros.
    """
    depth, length = states.shape
    frequencies, neff = np.zeros((length, GAP)), np.zeros(length)
    arguments = np.ascontiguousarray(states.T), extents(states), frequencies, neff
    in_parallel(_fill, *arguments, work=depth * length * min(length, _REACH))
    return frequencies, neff


@kernel
def _fill(
    columns: NDArray[np.uint8],
    spans: NDArray[np.int64],
    frequencies: NDArray[np.float64],
    neff: NDArray[np.float64],
    part: int,
    parts: int,
) -> None:
    length = len(columns)
    for stretch in range(part * _STRETCH, length, parts * _STRETCH):
        start, stop = max(0, stretch - _REACH), min(length, stretch + _STRETCH + _REACH)
        rows, weights, diversity = np.empty(0, np.int64), np.empty(0), 0.0
        for column in range(stretch, min(length, stretch + _STRETCH)):
            present = np.flatnonzero(columns[column] < GAP)
            if not len(present):
                continue
            if len(present) != len(rows) or (present != rows).any():
                rows = present
                weights, diversity = _weigh(columns, rows, _covered(spans, rows, start, stop))
            for k in range(len(rows)):
                frequencies[column, columns[column, rows[k]]] += weights[k]
            neff[column] = diversity


@inlined
def _covered(
    spans: NDArray[np.int64], rows: NDArray[np.int64], start: int, stop: int
) -> NDArray[np.int64]:
    """Return the columns that nearly all `rows` reach, or, if those are too few, that any does."""
    changes = np.zeros(stop - start + 1, np.int64)
    for row in rows:
        changes[max(spans[row, 0], start) - start] += 1
        changes[min(spans[row, 1], stop) - start] -= 1
    coverage = np.cumsum(changes)
    shared = np.flatnonzero(coverage >= _LEAST_COVERAGE * len(rows))
    return start + (shared if len(shared) >= _FEWEST_COLUMNS else np.flatnonzero(coverage))


@inlined
def _weigh(
    columns: NDArray[np.uint8], rows: NDArray[np.int64], used: NDArray[np.int64]
) -> tuple[NDArray[np.float64], float]:
    """Return the weights of `rows`, which sum to 1, and their Neff over the `used` columns."""
    weights, tally = np.zeros(len(rows)), np.empty(UNKNOWN + 1)
    for column in used:
        states = columns[column]
        tally[:] = 0
        for row in rows:
            tally[states[row]] += 1
        kinds = 0
        for state in range(GAP):
            kinds += tally[state] > 0
        for state in range(len(tally)):
            tally[state] = 1 / (kinds * tally[state]) if state < GAP and tally[state] else 0
        for k in range(len(rows)):
            weights[k] += tally[states[rows[k]]]
    weights /= weights.sum()
    entropy = 0.0
    for column in used:
        states = columns[column]
        tally[:] = 0
        for k in range(len(rows)):
            tally[states[rows[k]]] += weights[k]
        total = tally[:GAP].sum()
        for state in range(GAP):
            if tally[state] > 0:
                entropy -= tally[state] / total * np.log(tally[state] / total)
    return weights, np.exp(entropy / len(used))
