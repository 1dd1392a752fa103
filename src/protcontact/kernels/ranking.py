"""Choosing residue pairs by separation and ranking them by score."""

import math
import re
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import InputError
from protcontact.memory import require_memory

Count = int | str
"""A number of pairs, or a share of the length such as ``"L"``, ``"L/5"`` or ``"2L"``."""
Separation = str | int | tuple[int, int | None]
"""A named range, a smallest separation, or the smallest and the largest."""
Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]

_RANGES = {"short": (6, 11), "medium": (12, 23), "long": (24, None), "all": (1, None)}
_SHARE = re.compile(r"(\d{1,9}(?:\.\d{1,9})?)?\*?L(?:/([1-9]\d{0,8}))?", re.IGNORECASE)
_ROUNDINGS = ("nearest", "down", "up")
_FARTHEST = 1 << 62


def pair_count(count: Count, length: int, rounding: str = "nearest") -> int:
    """Return how many pairs `count` stands for in a protein of `length` residues: at least 1."""
    if rounding not in _ROUNDINGS:
        raise InputError(f"rounding must be 'nearest', 'down' or 'up', not {rounding!r}")
    text = str(count).replace(" ", "")
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if not (share := _SHARE.fullmatch(text)) or not Fraction(share[1] or 1):
        raise InputError(
            f"the number of pairs must be a positive integer or such as 'L', 'L/5' or '2L', "
            f"not {count!r}"
        )
    exact = Fraction(share[1] or 1) * length / int(share[2] or 1)
    if rounding == "up":
        return max(1, math.ceil(exact))
    return max(1, math.floor(exact + Fraction(rounding == "nearest", 2)))


def pairs_within(positions: NDArray[np.int64], separation: Separation) -> NDArray[np.bool_]:
    """Return the square mask of pairs i < j whose residue numbers are that far apart."""
    bounds = _RANGES.get(separation) if isinstance(separation, str) else separation
    least, most = (
        bounds if isinstance(bounds, tuple | list) and len(bounds) == 2 else (bounds, None)
    )
    if isinstance(least, int | np.integer) and least >= 0:
        require_memory(4 * len(positions) ** 2, f"the pairs of {len(positions):,} residues")
        apart = positions >= positions[:, None] + min(max(1, least), _FARTHEST)
        if most is None:
            return apart
        if isinstance(most, int | np.integer) and least <= most:
            return apart & (positions <= positions[:, None] + min(most, _FARTHEST))
    raise InputError(
        "separation must be 'short', 'medium', 'long', 'all', a smallest separation or a pair "
        f"(smallest, largest), not {separation!r}"
    )


def best_pairs(scores: NDArray[np.float32], mask: NDArray[np.bool_], count: int | None) -> Pairs:
    """Return the first `count` pairs of `mask` by falling score (NaN last), then by i and j."""
    require_memory(24 * int(np.count_nonzero(mask)), f"ranking the pairs of {len(mask):,} residues")
    places, falling = np.flatnonzero(mask), -scores[mask]
    if count is not None and count < len(falling):
        # Only those that score as well as the last one taken need sorting; if it is NaN, all do.
        near = ~(falling > np.partition(falling, count - 1)[count - 1])
        places, falling = places[near], falling[near]
    return np.divmod(places[np.argsort(falling, kind="stable")[:count]], mask.shape[1])
