"""The best ungapped match of a profile in each of many sequences.

Each lane of a byte vector follows one diagonal, and wraps round to the profile's start when it
passes the end. Lanes therefore never exchange values, and a residue costs a load, a saturating
addition and a maximum. Sums start from -128, so saturation is also the floor at zero.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.runtime import kernel
from protcontact.kernels.simd import BYTES, largest_lane, load, maximum, saturating_add

HIGHEST = 255
"""Scores saturate here."""

_FLOOR = -128
_FLOORS = np.full(BYTES, _FLOOR, np.int8)


def best_segments(
    scores: NDArray[np.int8], residues: NDArray[np.uint8], bounds: NDArray[np.int64]
) -> NDArray[np.uint8]:
    """Return each sequence's highest sum of `scores` along a diagonal, from 0 to `HIGHEST`.

    `scores` has shape (codes, length), and sequence k is ``residues[bounds[k]:bounds[k + 1]]``.
    A sum above 128 may be overstated, since it can survive the wrap.
    """
    period = scores.shape[1] + 1
    ring = np.pad(scores, ((0, 0), (0, 1)), constant_values=_FLOOR)
    table = ring.take(np.arange(2 * period + BYTES), axis=1, mode="wrap")
    best = np.zeros(len(bounds) - 1, np.uint8)
    _scan(table, period, residues, bounds, best)
    return best


@kernel
def _scan(
    table: NDArray[np.int8],
    period: int,
    residues: NDArray[np.uint8],
    bounds: NDArray[np.int64],
    best: NDArray[np.uint8],
) -> None:
    width = table.shape[1]
    for index in range(len(best)):
        highest = load(_FLOORS, 0)
        for band in range(0, period, BYTES):
            sums = load(_FLOORS, 0)
            for start in range(bounds[index], bounds[index + 1], period):
                lap = residues[start : min(start + period, bounds[index + 1])]
                for step in range(len(lap)):
                    sums = saturating_add(sums, load(table, lap[step] * width + band + step))
                    highest = maximum(highest, sums)
        best[index] = largest_lane(highest) - _FLOOR
