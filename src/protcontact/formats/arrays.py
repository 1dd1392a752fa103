"""Private, checked copies of the arrays that callers pass in."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.errors import InputError


def as_floats(values: ArrayLike, name: str) -> NDArray[np.float32]:
    """Return a float32 copy in which every value is finite or NaN."""
    with np.errstate(over="ignore"):
        array = _as_array(values, name, "biuf", "numbers").astype(np.float32, order="C")
    if np.isinf(array).any():
        raise InputError(f"{name} must be finite, with NaN for what is unknown")
    return array


def as_integers(values: ArrayLike, name: str) -> NDArray[np.int64]:
    """Return an int64 copy of whole numbers."""
    return _as_array(values, name, "iu", "whole numbers").astype(np.int64)


def as_positions(positions: ArrayLike | None, length: int) -> NDArray[np.int64]:
    """Return a read-only copy of `length` rising residue numbers; by default 1 to `length`."""
    numbers = as_integers(np.arange(1, length + 1) if positions is None else positions, "positions")
    if numbers.shape != (length,) or (np.diff(numbers, prepend=0) < 1).any():
        raise InputError(f"positions must be {length} rising residue numbers, from 1 on")
    return read_only(numbers)


def one_each[Item](items: Iterable[Item], count: int, name: str) -> list[Item]:
    """Return a list with one item for each of `count` targets."""
    if len(listed := list(items)) != count:
        raise InputError(f"there are {count} targets but {len(listed)} {name}")
    return listed


def read_only[Scalar: np.generic](array: NDArray[Scalar]) -> NDArray[Scalar]:
    """Lock an array against writing and return it."""
    array.flags.writeable = False
    return array


def _as_array(values: ArrayLike, name: str, kinds: str, content: str) -> NDArray[np.generic]:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of {content} ({error})") from error
    if not array.size:
        return np.empty(array.shape)  # an empty list has no kind of its own
    if array.dtype.kind not in kinds:
        raise InputError(f"{name} must be an array of {content}, not of {array.dtype}")
    return array
