"""Labels of residues: 1 for a MoRF, 0 for none, and -1 for a residue that is not scored."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.errors import InputError
from protcontact.formats.arrays import as_floats

Labels = NDArray[np.int8]


def checked_labels(labels: Iterable[ArrayLike], lengths: Sequence[int]) -> list[Labels]:
    """Return one array for each protein, from numbers or from text such as ``"00111--"``."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise InputError("give a list with one array of labels for each protein")
    if len(listed := list(labels)) != len(lengths):
        raise InputError(f"there are {len(lengths)} proteins but {len(listed)} arrays of labels")
    checked = []
    for index, (own, length) in enumerate(zip(listed, lengths, strict=True)):
        name = f"the labels of protein {index}"
        if isinstance(own, str):
            own = [{"1": 1, "0": 0, "-": -1}.get(mark, np.nan) for mark in own.strip()]
        values = as_floats(own, name)
        if values.shape != (length,):
            found = len(values) if values.ndim == 1 else f"an array of shape {values.shape} for"
            raise InputError(f"protein {index} has {length} residues but {found} labels")
        if (wrong := np.flatnonzero(~np.isin(values, (1, 0, -1)))).size:
            raise InputError(
                f"{name} must be 1, 0 or -1, and that of residue {wrong[0] + 1} is not"
            )
        checked.append(values.astype(np.int8))
    return checked


def require_both_classes(labels: Sequence[Labels]) -> None:
    """Raise `InputError` unless some residue is labelled 1 and some 0."""
    for label in (1, 0):
        if not any((own == label).any() for own in labels):
            raise InputError(f"no residue is labelled {label}; both 1 and 0 are needed")
