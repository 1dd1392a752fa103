"""Mean-field direct coupling analysis."""

import numpy as np
from numpy.typing import ArrayLike

from protcontact.alignment import Alignment
from protcontact.alphabet import GAP, STATES
from protcontact.contact_map import ContactMap
from protcontact.couplings.inputs import as_map, row_weights, too_shallow
from protcontact.errors import InputError
from protcontact.kernels.correction import subtract_average_product
from protcontact.memory import require_memory

_IDENTITY_PERCENT = 70
_MOST_GAPS = 0.9


def mean_field(
    alignment: Alignment, *, weights: ArrayLike | None = None, pseudocount_weight: float = 0.5
) -> ContactMap:
    """Score pairs by mean-field DCA, as FreeContact's ``evfold`` profile (Kajan et al., 2014).

    The score is the Frobenius norm of a block of the inverse covariance, in the zero-sum gauge,
    less the average product correction. Columns of over 90% gaps are left out of the model.

    Parameters
    ----------
    alignment : Alignment
        With fewer than 5 rows, all scores are zero and a warning says so.
    weights : array_like, shape (depth,), optional
        By default 1 / (the rows that are at least 70% identical).
    pseudocount_weight : float in (0, 1)
        The share of each frequency that is taken from the uniform distribution.

    Returns
    -------
    ContactMap
        Scores, not probabilities. The job takes 1,600 length² bytes.

    Examples
    --------
    >>> rows = ["KAE", "EAK", "KCE", "ECK", "KAE", "RAD", "DCR"]
    >>> mean_field(Alignment.from_sequences(rows)).top(1, separation=1)[0][:2]
    (0, 2)
    """
    from protcontact.kernels.counts import column_counts, covariance_matrix
    from protcontact.kernels.inverse import invert_in_place
    from protcontact.kernels.norms import zero_sum_norms

    if not 0 < pseudocount_weight < 1:
        raise InputError(f"pseudocount_weight must lie in (0, 1), not {pseudocount_weight!r}")
    if too_shallow(alignment):
        return as_map(alignment)
    length = alignment.length
    needed = 4 * (GAP * length) ** 2 + 5 * alignment.depth * length
    require_memory(needed, f"mean-field DCA of {length:,} columns")
    states = np.minimum(alignment.states, GAP)
    weights = row_weights(states, weights, (100 - _IDENTITY_PERCENT) * length // 100 + 1)
    frequencies = column_counts(states, weights) / weights.sum()
    kept = np.flatnonzero(frequencies[:, GAP] <= _MOST_GAPS)
    if len(kept) < 2:
        return as_map(alignment)

    pseudocount = weights.sum() * pseudocount_weight / (1 - pseudocount_weight)
    matrix = covariance_matrix(
        states[:, kept], weights, pseudocount=pseudocount, kept=GAP, mirror=False
    )
    # A column has one state at a time, so its own block takes pseudocounts on the diagonal alone.
    own = np.arange(len(kept))
    blocks = matrix.reshape(len(kept), GAP, len(kept), GAP)
    blocks[own, :, own] += pseudocount_weight / STATES * (np.eye(GAP) - 1 / STATES)
    invert_in_place(matrix, mirror=False)
    norms = np.zeros((length, length), np.float32)
    norms[np.ix_(kept, kept)] = zero_sum_norms(matrix)
    return as_map(alignment, subtract_average_product(norms))
