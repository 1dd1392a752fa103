"""Whether contact probabilities mean what they say."""

from collections.abc import Iterable
from itertools import zip_longest
from numbers import Integral

import numpy as np

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.kernels.ranking import Count, Separation
from protcontact.metrics.pairs import NothingToScoreError, on_native


def calibration_error(
    predictions: Iterable[ContactMap],
    natives: Iterable[ContactMap],
    *,
    top: Count = "2L",
    separation: Separation = 6,
    bins: int = 10,
) -> float:
    """Return the expected calibration error of the best pairs, pooled over many proteins.

    The pairs are put in equal bins of probability. The error is the gap between a bin's mean
    probability and its share of contacts, averaged with the bins' sizes as weights.

    Parameters
    ----------
    predictions : iterable of ContactMap
        Of probabilities.
    natives : iterable of ContactMap
        One for each, from `Structure.contacts`.
    top, separation
        The pairs, chosen as by `ContactMap.top`: L is the whole target's length. Those with an
        unobserved residue are then left out.
    bins : int

    Returns
    -------
    float
        From 0 (calibrated) to 1.

    Examples
    --------
    >>> calibration_error([ContactMap(np.full((9, 9), 0.75))], [ContactMap(np.ones((9, 9)))])
    0.25
    """
    if isinstance(predictions, ContactMap) or isinstance(natives, ContactMap):
        raise InputError("give a list of predictions and a list of natives")
    if not (isinstance(bins, Integral) and bins > 0):
        raise InputError(f"bins must be a positive integer, not {bins!r}")
    pairs: list[tuple[float, float]] = []
    for predicted, native in zip_longest(predictions, natives):
        if predicted is None or native is None:
            raise InputError("give one native for each prediction")
        best = on_native(predicted, native).top(top, separation)
        pairs += [(score, native.matrix[i, j]) for i, j, score in best]
    table = np.array(pairs).reshape(-1, 2)
    scores, truth = table[~np.isnan(table[:, 1])].T
    if not len(scores):
        raise NothingToScoreError("no pair can be scored: none of the best is observed")
    if scores.min() < 0 or scores.max() > 1:
        raise InputError(
            f"calibration needs probabilities, and these scores run from {scores.min():g} "
            f"to {scores.max():g}"
        )
    chosen = np.minimum(bins * scores, bins - 1).astype(np.intp)
    return float(np.abs(np.bincount(chosen, scores - truth)).sum() / len(scores))
