"""Mean-field direct coupling analysis."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.alignment import Alignment
from protcontact.alphabet import GAP, STATES
from protcontact.contact_map import ContactMap
from protcontact.couplings.inputs import as_map, row_weights, too_shallow
from protcontact.errors import InputError
from protcontact.kernels.correction import subtract_average_product
from protcontact.memory import require_memory

_IDENTITY_PERCENT = 70
_MOST_GAPS = 0.9
# Up to this depth, a system of the rows is solved faster than one of the states.
_ROWS_A_COLUMN = 7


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
        Scores, not probabilities. The job takes about 1,600 length² bytes, and less if shallow.

    Examples
    --------
    >>> rows = ["KAE", "EAK", "KCE", "ECK", "KAE", "RAD", "DCR"]
    >>> mean_field(Alignment.from_sequences(rows)).top(1, separation=1)[0][:2]
    (0, 2)
    """
    from protcontact.kernels.counts import column_counts

    if not 0 < pseudocount_weight < 1:
        raise InputError(f"pseudocount_weight must lie in (0, 1), not {pseudocount_weight!r}")
    if too_shallow(alignment):
        return as_map(alignment)
    depth, length = alignment.depth, alignment.length
    require_memory(_bytes_needed(depth, length), f"mean-field DCA of {depth:,} x {length:,}")
    states = np.minimum(alignment.states, GAP)
    weights = row_weights(states, weights, (100 - _IDENTITY_PERCENT) * length // 100 + 1)
    frequencies = column_counts(states, weights) / weights.sum()
    kept = np.flatnonzero(frequencies[:, GAP] <= _MOST_GAPS)
    if len(kept) < 2:
        return as_map(alignment)
    states, norms = states.take(kept, axis=1), np.zeros((length, length), np.float32)
    norms[np.ix_(kept, kept)] = (
        _norms_by_rows(states, weights, frequencies[kept], pseudocount_weight)
        if depth <= _ROWS_A_COLUMN * length
        else _norms_by_inversion(states, weights, pseudocount_weight)
    )
    return as_map(alignment, subtract_average_product(norms))


def _bytes_needed(depth: int, length: int) -> int:
    from protcontact.kernels.counts import bytes_needed

    if depth <= _ROWS_A_COLUMN * length:
        solving = 4 * STATES * length * (depth + 600) + 24 * depth**2 + 10 * depth * length
    else:
        solving = 4 * (GAP * length) ** 2 + bytes_needed(depth, length) + depth * length
    return solving + 36 * length**2


def _norms_by_inversion(
    states: NDArray[np.uint8], weights: NDArray[np.float64], share: float
) -> NDArray[np.float32]:
    from protcontact.kernels.counts import covariance_matrix
    from protcontact.kernels.inverse import invert_in_place
    from protcontact.kernels.norms import zero_sum_norms

    length, pseudocount = states.shape[1], weights.sum() * share / (1 - share)
    matrix = covariance_matrix(states, weights, pseudocount=pseudocount, kept=GAP, mirror=False)
    # A column has one state at a time, so its own block takes pseudocounts on the diagonal alone.
    own = np.arange(length)
    blocks = matrix.reshape(length, GAP, length, GAP)
    blocks[own, :, own] += share / STATES * (np.eye(GAP) - 1 / STATES)
    invert_in_place(matrix, mirror=False)
    return zero_sum_norms(matrix)


def _norms_by_rows(
    states: NDArray[np.uint8],
    weights: NDArray[np.float64],
    frequencies: NDArray[np.float64],
    share: float,
) -> NDArray[np.float32]:
    """Give the same norms: in the zero-sum gauge, pseudocounts are a ridge and one more row."""
    from protcontact.kernels.row_space import centred_rows, inverse_norms

    rows = centred_rows(np.vstack([states, states[:1]]), frequencies.astype(np.float32))
    rows[-1] = frequencies - 1 / STATES
    row_shares = (1 - share) * np.append(weights / weights.sum(), share)
    rows *= np.sqrt(row_shares, dtype=np.float32)[:, None, None]
    return inverse_norms(rows, share / STATES)
