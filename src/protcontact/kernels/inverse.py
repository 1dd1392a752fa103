"""Inversion of large symmetric positive-definite matrices without a copy."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from protcontact.errors import ProtContactError
from protcontact.kernels.runtime import in_parallel, kernel

_TILE = 64


def invert_in_place(matrix: NDArray[np.float32], *, mirror: bool) -> None:
    """Replace the upper triangle of `matrix` by its inverse's, and the lower too if `mirror`."""
    # LAPACK's lower triangle of the transpose is our upper one.
    factor, failure = lapack.spotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    if not failure:
        _, failure = lapack.spotri(factor, lower=True, overwrite_c=True)
    if failure:
        raise ProtContactError("the covariance matrix is singular; raise the pseudocount")
    if mirror:
        in_parallel(_mirror, matrix, work=matrix.size)


@kernel
def _mirror(matrix: NDArray[np.float32], part: int, parts: int) -> None:
    size = len(matrix)
    for top in range(part * _TILE, size, parts * _TILE):
        for left in range(0, top + 1, _TILE):
            for row in range(top, min(top + _TILE, size)):
                for column in range(left, min(left + _TILE, row)):
                    matrix[row, column] = matrix[column, row]
