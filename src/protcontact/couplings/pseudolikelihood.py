"""Couplings from a Potts model fitted by pseudo-likelihood."""

import numpy as np
from numpy.typing import ArrayLike

from protcontact.alignment import Alignment
from protcontact.alphabet import GAP
from protcontact.contact_map import ContactMap
from protcontact.couplings.inputs import as_map, row_weights, too_shallow
from protcontact.errors import InputError
from protcontact.kernels.correction import subtract_average_product
from protcontact.memory import require_memory

_IDENTITY = 0.8


def plm(
    alignment: Alignment,
    *,
    weights: ArrayLike | None = None,
    penalty: float = 0.2,
    tolerance: float = 0.002,
    max_iterations: int = 100,
) -> ContactMap:
    """Score pairs by pseudo-likelihood maximisation, as CCMpred (Seemayer et al., 2014).

    The score is the Frobenius norm of a pair's couplings between amino acids, less the average
    product correction, shifted so that the lowest is zero. B, J, O, U, X and Z count as gaps.
    As in CCMpred, whose fields hardly leave their start, the couplings carry the fields' change.

    Parameters
    ----------
    alignment : Alignment
        With fewer than 5 rows, all scores are zero and a warning says so.
    weights : array_like, shape (depth,), optional
        By default 1 / (the rows that are over 80% identical). Their sum counts as the amount of
        data, so smaller weights act as a larger penalty.
    penalty : float
        The couplings' sum of squares enters the loss with the factor ``penalty * (length - 1)``.
    tolerance : float
        Stop when two iterations gain less than this share of the whole gain so far.
    max_iterations : int

    Returns
    -------
    ContactMap
        Scores, not probabilities. The job takes about 4,400 length² + 11 depth length bytes, and
        less if shallow.

    Examples
    --------
    >>> rows = ["KAE", "EAK", "KCE", "ECK", "KAE", "RAD", "DCR"]
    >>> plm(Alignment.from_sequences(rows)).top(1, separation=1)[0][:2]
    (0, 2)
    """
    from protcontact.kernels.identity import mismatch_limit
    from protcontact.kernels.potts import bytes_needed, fit_couplings

    if not (0 < penalty < np.inf and tolerance >= 0 and max_iterations >= 1):
        raise InputError(
            "penalty and max_iterations must be positive and tolerance not negative, not "
            f"{penalty!r}, {max_iterations!r} and {tolerance!r}"
        )
    if too_shallow(alignment) or (length := alignment.length) < 2:
        return as_map(alignment)
    depth = alignment.depth
    needed = bytes_needed(depth, length) + depth * length
    require_memory(needed, f"a Potts model of {depth:,} x {length:,}")
    states = np.minimum(alignment.codes, GAP)
    fit = fit_couplings(
        states,
        row_weights(states, weights, mismatch_limit(_IDENTITY, length)),
        penalty=penalty * (length - 1),
        tolerance=tolerance,
        max_iterations=max_iterations,
    )
    scores = subtract_average_product(fit.norms(), count_diagonal=True)
    off_diagonal = ~np.eye(length, dtype=np.bool_)
    scores[off_diagonal] -= scores[off_diagonal].min()
    return as_map(alignment, scores)
