"""What all coupling methods do with their arguments and results."""

import warnings

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.alignment import Alignment
from protcontact.contact_map import ContactMap
from protcontact.errors import InputError, ShallowAlignmentWarning
from protcontact.formats.arrays import as_floats
from protcontact.memory import require_memory

_FEWEST_ROWS = 5


def too_shallow(alignment: Alignment) -> bool:
    """Check the argument, and warn if it has so few rows that its couplings are all zero."""
    if not isinstance(alignment, Alignment):
        raise InputError(
            f"expected an Alignment, not {type(alignment).__name__}; use Alignment.read for files"
        )
    if shallow := alignment.depth < _FEWEST_ROWS:
        warnings.warn(
            f"the alignment is too shallow for couplings, which are all zero: it has "
            f"{alignment.depth} rows, and {_FEWEST_ROWS} are needed",
            ShallowAlignmentWarning,
            stacklevel=3,
        )
    return shallow


def row_weights(
    states: NDArray[np.uint8], given: ArrayLike | None, mismatch_limit: int
) -> NDArray[np.float64]:
    """Return the user's weights, checked, or else those of the method."""
    from protcontact.kernels.identity import sequence_weights

    if given is None:
        return sequence_weights(states, mismatch_limit)
    weights = as_floats(given, "weights").astype(np.float64)
    if weights.shape != (len(states),):
        raise InputError(f"weights must have shape ({len(states)},), not {weights.shape}")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise InputError("weights must be finite, none negative and not all zero")
    return weights


def as_map(alignment: Alignment, scores: NDArray[np.float32] | None = None) -> ContactMap:
    """Return `scores`, or zeros, on the alignment's query."""
    require_memory(12 * alignment.length**2, f"a map of {alignment.length:,} columns")
    matrix = np.zeros((alignment.length,) * 2, np.float32) if scores is None else scores
    return ContactMap(matrix, alignment.query, positions=alignment.positions)
