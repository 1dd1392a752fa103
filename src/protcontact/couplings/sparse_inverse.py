"""Couplings from a sparse inverse of the covariance matrix."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.alignment import Alignment
from protcontact.alphabet import GAP, STATES
from protcontact.contact_map import ContactMap
from protcontact.couplings.inputs import as_map, row_weights, too_shallow
from protcontact.errors import InputError
from protcontact.kernels.correction import subtract_average_product
from protcontact.memory import require_memory

_MOST_GAPS = 0.9
_LEAST_SEPARATION = 5
# For each pair of variables: two covariances, the slopes, the precision and the packed fit.
_BYTES_A_PAIR = 4 * 4 + 2


def psicov(
    alignment: Alignment, *, weights: ArrayLike | None = None, density: float = 0.03
) -> ContactMap:
    """Score pairs by sparse inverse covariance, as ``psicov -o -d 0.03`` (Jones et al., 2012).

    The score is the L1 norm of a pair's 20 x 20 block of the precision matrix, less the average
    product correction. It is zero if that block is, if the columns are under 5 apart, or if one
    of them has over 90% gaps.

    Parameters
    ----------
    alignment : Alignment
        With fewer than 5 rows, all scores are zero and a warning says so.
    weights : array_like, shape (depth,), optional
        By default 1 / (the rows that differ in under 0.38 x 0.32 / (mean identity) of the columns,
        or 60% at most). Their sum counts as the amount of data, against 21 pseudocounts.
    density : float in (0, 1)
        The share of the precision matrix that is to be non-zero. Time grows faster than this.

    Returns
    -------
    ContactMap
        Scores, not probabilities. The job takes up to 8,000 length² bytes, and less if shallow.

    Examples
    --------
    >>> rows = ["KAAAAAE", "EAAAAAK", "KACAAAE", "EACAAAK", "RAAAAAD", "DAAACAR"]
    >>> psicov(Alignment.from_sequences(rows), weights=[9] * 6).top(1, separation=5)[0][:2]
    (0, 6)
    """
    from protcontact.kernels.counts import column_counts
    from protcontact.kernels.density import fit_density
    from protcontact.kernels.norms import absolute_sums
    from protcontact.kernels.shrinkage import shrink, state_variables

    if not 0 < density < 1:
        raise InputError(f"density must lie in (0, 1), not {density!r}")
    if too_shallow(alignment):
        return as_map(alignment)
    states, depth, length = alignment.states, alignment.depth, alignment.length
    unweighted = column_counts(states, np.ones(depth))
    require_memory(_bytes_needed(depth, unweighted), f"PSICOV of {depth:,} x {length:,}")
    weights = row_weights(states, weights, _mismatch_limit(depth, unweighted))
    counts = column_counts(states, weights)
    variables, is_gap = state_variables(states, weights, counts)
    shrink(variables)
    gappy = ((1 + counts[:, GAP]) / (STATES + weights.sum()) > _MOST_GAPS)[variables.groups]
    variables.covariance[gappy] = variables.covariance[:, gappy] = 0
    fit = fit_density(variables, density)

    # Gap states are summed into an extra row and column, which are dropped.
    labels = np.where(is_gap, length, variables.groups)[fit.kept]
    norms = absolute_sums(fit.precision(), labels, length + 1)[:length, :length]
    norms = (norms + norms.T) / 2
    columns = np.arange(length)
    scored = (norms > 0) & (abs(columns - columns[:, None]) >= _LEAST_SEPARATION)
    return as_map(alignment, np.where(scored, subtract_average_product(norms), np.float32(0)))


def _bytes_needed(depth: int, counts: NDArray[np.float64]) -> int:
    """The whole covariance comes first; the fit needs only the states that occur, and two more."""
    from protcontact.kernels.counts import bytes_needed

    length = len(counts)
    size = int(np.minimum(np.count_nonzero(counts[:, :GAP], axis=1) + 2, STATES).sum())
    counting = 4 * (STATES * length) ** 2 + max(4 * size**2, bytes_needed(depth, length))
    return max(counting, (_BYTES_A_PAIR * size + 4 * length) * size + 40 * length**2)


def _mismatch_limit(depth: int, counts: NDArray[np.float64]) -> int:
    """Return the mismatches below which rows are neighbours: fewer in a conserved family."""
    length = len(counts)
    identity = (counts * (counts - 1)).sum() / (length * depth * (depth - 1))
    return int(length * min(0.6, 0.38 * 0.32 / max(identity, 1e-9)))
