"""A covariance matrix in two bytes an entry, for work that the speed of memory limits.

Entries off the diagonal are whole multiples of their row's and their column's units, which makes
them correlations to within 0.00002.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.runtime import inlined

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

STREAMS = 4
"""How many rows `add_rows` reads side by side, which is faster than one after another."""

_LARGEST = np.float32(np.iinfo(np.int16).max)


class Packed(NamedTuple):
    """A symmetric matrix. `multiples` is zero on the diagonal."""

    multiples: NDArray[np.int16]
    units: Floats
    diagonal: Floats

    @classmethod
    def zeros(cls, variances: Floats) -> "Packed":
        """Return room for the covariances of variables whose variances are at most these."""
        multiples = np.zeros((len(variances),) * 2, np.int16)
        return cls(multiples, np.sqrt(variances / _LARGEST), np.zeros_like(variances))


@inlined
def entry(matrix: Packed, row: int, column: int) -> np.float32:
    """Return an entry off the diagonal."""
    multiple = np.float32(matrix.multiples[row, column])
    return np.float32(matrix.units[row] * multiple * matrix.units[column])


@inlined
def set_row(matrix: Packed, row: int, values: Floats) -> None:
    """Replace a row, but not its column or its entry on the diagonal."""
    multiples, units, unit = matrix.multiples[row], matrix.units, matrix.units[row]
    for u in range(len(values)):
        multiple = np.rint(values[u] / (unit * units[u]))
        multiples[u] = np.int32(min(max(multiple, -_LARGEST), _LARGEST))
    multiples[row] = 0


@inlined
def add_rows(matrix: Packed, rows: Indices, factors: Floats, count: int, total: Floats) -> None:
    """Add multiples of the first `count` of `rows` to `total`."""
    whole, units = matrix.multiples, matrix.units
    for k in range(0, count - 3, STREAMS):
        a, b, c, d = whole[rows[k]], whole[rows[k + 1]], whole[rows[k + 2]], whole[rows[k + 3]]
        p, q = factors[k] * units[rows[k]], factors[k + 1] * units[rows[k + 1]]
        r, s = factors[k + 2] * units[rows[k + 2]], factors[k + 3] * units[rows[k + 3]]
        for u in range(len(total)):
            pair = p * np.float32(a[u]) + q * np.float32(b[u])
            total[u] += units[u] * (pair + r * np.float32(c[u]) + s * np.float32(d[u]))
    for k in range(count - count % STREAMS, count):
        a, p = whole[rows[k]], factors[k] * units[rows[k]]
        for u in range(len(total)):
            total[u] += units[u] * p * np.float32(a[u])
    for k in range(count):
        total[rows[k]] += factors[k] * matrix.diagonal[rows[k]]
