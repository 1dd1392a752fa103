"""The precision that calibrated probabilities promise."""

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.ranking import pairs_within

LONG_RANGE = 24


def expected_precision(
    probabilities: NDArray[np.float32], positions: NDArray[np.int64], *, divisor: int = 5
) -> float | None:
    """Return the mean of the top L / `divisor` long-range probabilities, or None without any."""
    distant = probabilities[pairs_within(positions, LONG_RANGE)]
    distant = distant[~np.isnan(distant)]
    top = min(max(1, round(len(positions) / divisor)), len(distant))
    return float(np.partition(distant, -top)[-top:].mean().clip(0, 1)) if top else None
