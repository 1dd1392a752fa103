"""Norms of coupling blocks."""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP, STATES
from protcontact.kernels.runtime import in_parallel, kernel

Floats = NDArray[np.float32]


def zero_sum_norms(matrix: Floats) -> Floats:
    """Return the norms of a (20 L, 20 L) matrix's upper blocks, as a symmetric (L, L) map.

    Each block is padded with zeros to 21 x 21 and moved to the zero-sum gauge first.
    """
    length = len(matrix) // GAP
    norms = np.zeros((length, length), np.float32)
    in_parallel(_zero_sum_norms, matrix, norms, work=matrix.size // 4)
    return norms


@kernel
def absolute_sums(matrix: Floats, labels: NDArray[np.int64], count: int) -> Floats:
    """Return the L1 norms of a square matrix's blocks, whose rows have labels below `count`."""
    by_rows = np.zeros((count, len(matrix)), np.float32)
    for row in range(len(matrix)):
        sums = by_rows[labels[row]]
        for column in range(len(matrix)):
            sums[column] += abs(matrix[row, column])
    norms = np.zeros((count, count), np.float32)
    for label in range(count):
        for column in range(len(matrix)):
            norms[label, labels[column]] += by_rows[label, column]
    return norms


@kernel
def _zero_sum_norms(matrix: Floats, norms: Floats, part: int, parts: int) -> None:
    length = len(norms)
    column_sums = np.empty(GAP, np.float64)
    for i in range(part, length, parts):
        for j in range(i + 1, length):
            squares = of_rows = of_columns = total = 0.0
            for b in range(GAP):
                column_sums[b] = 0
            for a in range(GAP):
                row_sum = 0.0
                for b in range(GAP):
                    value = float(matrix[np.uint64(i * GAP + a), np.uint64(j * GAP + b)])
                    squares, row_sum = squares + value * value, row_sum + value
                    column_sums[b] += value
                of_rows, total = of_rows + row_sum * row_sum, total + row_sum
            for b in range(GAP):
                of_columns += column_sums[b] * column_sums[b]
            squares += (total / STATES) ** 2 - (of_rows + of_columns) / STATES
            norms[i, j] = norms[j, i] = np.sqrt(max(squares, 0.0))
