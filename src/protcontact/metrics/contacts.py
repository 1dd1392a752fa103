"""CASP's score for contact predictions."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.formats.arrays import as_integers
from protcontact.kernels.ranking import Count, Separation, best_pairs, pair_count, pairs_within


def precision(
    predicted: ContactMap,
    native: ContactMap,
    *,
    top: Count = "L/5",
    separation: Separation = "long",
    residues: Iterable[int] | None = None,
    rounding: Literal["nearest", "down", "up"] = "nearest",
) -> float:
    """Return the share of the best-scoring pairs that are contacts in the native structure.

    Only pairs whose residues are both observed, and inside the domain, take part. Pairs without
    a score rank last, so a short list gains nothing by being short.

    Parameters
    ----------
    predicted : ContactMap
        Scores for the whole target.
    native : ContactMap
        From `Structure.contacts`. `ContactMap.onto` says how the two are matched.
    top : int or str
        How many pairs, or a share such as ``"L"``, ``"L/5"`` or ``"2L"`` of the number of observed
        residues in the domain.
    separation : str, int or (int, int)
        ``"short"`` (6-11), ``"medium"`` (12-23), ``"long"`` (24 or more), ``"all"``, a smallest
        separation, or the smallest and the largest.
    residues : iterable of int, optional
        The domain, as residue numbers (`positions`, counting from 1). By default the whole target.
    rounding : {"nearest", "down", "up"}
        How a share of L becomes a count. CASP rounds to the nearest.

    Returns
    -------
    float
        Between 0 and 1.

    Raises
    ------
    InputError
        If the maps are of different proteins, or no pair can be scored.

    Examples
    --------
    >>> scores, truth = np.zeros((2, 30, 30))
    >>> scores[0, 24], scores[2, 29], truth[0, 24] = 0.9, 0.8, 1
    >>> precision(ContactMap(scores + scores.T), ContactMap(truth + truth.T), top=2)
    0.5
    """
    if not isinstance(predicted, ContactMap):
        raise InputError(f"the prediction must be a ContactMap, not {type(predicted).__name__}")
    scores = predicted.onto(native)
    in_domain = _domain(residues, scores.positions, predicted.positions)
    in_range = pairs_within(scores.positions, separation) & in_domain & in_domain[:, None]
    known, listed = ~np.isnan(native.matrix), ~np.isnan(scores.matrix)
    observed = int((known.any(axis=0) & in_domain).sum())
    count = pair_count(top, observed, rounding)
    if not (scorable := in_range & known).any():
        raise InputError(
            f"no pair can be scored: none of the {observed} observed residues lie at "
            f"separation={separation!r} from each other"
        )
    # When a list runs out, its pairs of unobserved residues give up their places: it is no fault
    # of the predictor's that they cannot be checked.
    judged, unjudged = int((scorable & listed).sum()), int((in_range & ~known & listed).sum())
    if judged < count:
        count = max(1, judged, count - unjudged)
    return float(native.matrix[best_pairs(scores.matrix, scorable, count)].mean(dtype=np.float64))


def _domain(
    residues: Iterable[int] | None, positions: NDArray[np.int64], predicted: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Return which of `positions` are among `residues`."""
    if residues is None:
        return np.ones(len(positions), np.bool_)
    numbers = as_integers(list(residues) if isinstance(residues, Iterable) else [], "residues")
    if numbers.ndim != 1 or not numbers.size:
        raise InputError(
            "residues must list every residue number of a domain, as range(5, 107) does"
        )
    last = max(positions[-1], predicted[-1])
    # A target may go on past the columns of its alignment, but only if it has its own numbering.
    if numbers.min() < 1 or (numbers.max() > last and positions[-1] == len(positions)):
        raise InputError(
            f"residues are numbered from 1 to {last}, not from {numbers.min()} to {numbers.max()}"
        )
    return np.isin(positions, numbers)
