"""A domain's prediction copied into that of the whole target."""

import numpy as np
from numpy.typing import NDArray

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.formats.selection import checked_fraction, placement
from protcontact.memory import require_memory
from protcontact.metrics.confidence import expected_precision


def paste(whole: ContactMap, part: ContactMap, *, weight: float = 1.0) -> ContactMap:
    """Return `whole` with the scores and distances of `part`, placed by their `positions`.

    Parameters
    ----------
    whole, part : ContactMap
        Where one has NaN, the other's value is taken. Distances are kept if both have them.
    weight : float in [0, 1]
        The share of `part` in each of its pairs: 1 replaces and 0.5 averages.

    Examples
    --------
    >>> part = ContactMap(np.ones((2, 2)), "DE", positions=[3, 4])
    >>> paste(ContactMap(np.zeros((4, 4)), "ACDE"), part).matrix[2]
    array([0., 0., 1., 1.], dtype=float32)
    """
    if not isinstance(whole, ContactMap) or not isinstance(part, ContactMap):
        raise InputError("paste takes two ContactMaps: the whole target's, then the domain's")
    weight = checked_fraction(weight, "weight")
    rows = placement(part.positions, part.sequence, whole.positions, whole.sequence)
    bins = 0 if whole.distances is None or part.distances is None else whole.distances.shape[2]
    require_memory(
        (1 + bins) * (14 * whole.length**2 + 12 * part.length**2),
        f"pasting into a map of {whole.length:,} residues",
    )
    matrix = _blended(whole.matrix, part.matrix, rows, weight)
    distances = confidence = None
    if whole.distances is not None and part.distances is not None:
        distances = _blended(whole.distances, part.distances, rows, weight)
    if whole.confidence is not None:
        confidence = expected_precision(matrix, whole.positions)
    return ContactMap(
        matrix,
        whole.sequence,
        positions=whole.positions,
        distances=distances,
        confidence=confidence,
    )


def _blended(
    whole: NDArray[np.float32], part: NDArray[np.float32], rows: NDArray[np.intp], weight: float
) -> NDArray[np.float32]:
    block, result = np.ix_(rows, rows), whole.copy()
    old = whole[block]
    mean = weight * part + (1 - weight) * old
    result[block] = np.where(np.isnan(old), part, np.where(np.isnan(part), old, mean))
    return result
