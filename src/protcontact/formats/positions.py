"""Residue numbers written as ranges, such as ``3-6,9,12-20``."""

import re

import numpy as np
from numpy.typing import NDArray

_RANGE = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


def format_positions(positions: NDArray[np.int64]) -> str:
    """Write rising residue numbers as ranges."""
    runs = np.split(positions, np.flatnonzero(np.diff(positions) != 1) + 1)
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else f"{run[0]}" for run in runs)


def parse_positions(text: str, most: int) -> NDArray[np.int64] | None:
    """Return the numbers that the ranges list, or None unless up to `most` rise from 1 on."""
    runs = []
    for part in text.split(","):
        if not (match := _RANGE.fullmatch(part)):
            return None
        runs.append(range(int(match[1]), int(match[2] or match[1]) + 1))
    if not all(runs) or sum(map(len, runs)) > most:
        return None
    positions = np.concatenate([np.arange(run.start, run.stop, dtype=np.int64) for run in runs])
    return positions if (np.diff(positions, prepend=0) > 0).all() else None
