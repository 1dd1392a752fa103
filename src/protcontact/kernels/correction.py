"""The average product correction (Dunn et al., 2008)."""

import numpy as np
from numpy.typing import NDArray


def subtract_average_product(
    scores: NDArray[np.float32], *, count_diagonal: bool = False
) -> NDArray[np.float32]:
    """Return a symmetric map less (row mean x column mean / mean), with a zero diagonal.

    `scores` must have a zero diagonal, which the means include only if `count_diagonal` is set.
    """
    length = len(scores)
    sums = scores.sum(axis=1, dtype=np.float64)
    total = sums.sum()
    if total == 0:
        return scores.copy()
    factor = 1.0 if count_diagonal else length / (length - 1)
    corrected: NDArray[np.float32] = (scores - np.outer(sums, sums) * (factor / total)).astype(
        np.float32
    )
    np.fill_diagonal(corrected, 0)
    return corrected
