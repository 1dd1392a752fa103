"""The graphical lasso (Friedman et al., 2008), with the precision held at zero within groups.

That constraint makes a group's regressions independent of each other, so they run on several
threads with the same result as on one. Interchangeable copies of a variable have equal entries at
the optimum, so one variable, their mean, stands for them exactly.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.lasso import regress
from protcontact.kernels.packed import Packed, entry, set_row
from protcontact.kernels.runtime import in_parallel, kernel
from protcontact.kernels.shrinkage import Floats, Integers, Variables

# The error allowed in a regression's gradient, as a share of rho: in the first sweeps, and after.
_SLACKS = (0.2, 0.05, 0.02)
# Rho may fall to this share of its first value without a fresh start.
_SCREENING_MARGIN = 0.7


class GraphicalLasso:
    """A fit that improves with each sweep, and whose penalty rho may change between sweeps.

    A variable with no covariance above rho has no partner at the optimum, so it is left out.
    `kept` lists the others, and `sweeps` counts the sweeps since they were chosen.
    """

    def __init__(self, variables: Variables, rho: float) -> None:
        self._all = variables
        self._peaks = np.maximum(variables.covariance.max(1), -variables.covariance.min(1))
        self._start(rho)

    def _start(self, rho: float) -> None:
        wanted = self._peaks > _SCREENING_MARGIN * rho
        self._largest_left_out = self._peaks[~wanted].max(initial=0)
        self.kept, self.sweeps, self.rho = np.flatnonzero(wanted), 0, rho
        # The last fit is freed before the next one is allocated.
        self._slopes: Floats = np.empty(0, np.float32)
        self._fitted = Packed.zeros(self._slopes)
        self._variables = covariance, variances, groups, copies = self._all.subset(self.kept)
        self._slopes = np.zeros(covariance.shape, np.float32)
        self._residuals = variances + np.float32(rho)
        self._fitted = Packed.zeros(self._residuals)
        _pull_in(self._fitted, covariance, np.float32(0))
        self._fitted.diagonal[:] = self._residuals / copies
        self._edges = np.flatnonzero(np.diff(groups, prepend=-1, append=-1)).tolist()

    def set_rho(self, rho: float) -> None:
        """Change the penalty, keeping the fit so far as a start where possible."""
        if rho < self._largest_left_out:
            self._start(rho)
        elif rho < self.rho:
            # Sweeps converge only from a definite matrix that lies within rho of the sample.
            covariance, variances, _, copies = self._variables
            factor, diagonal = np.float32(rho / self.rho), self._fitted.diagonal
            _pull_in(self._fitted, covariance, factor)
            diagonal[:] = factor * diagonal + (1 - factor) * variances / copies
        self.rho = rho

    def sweep(self) -> tuple[int, float]:
        """Refit every group. Return the non-zeros off the diagonal, and the relative change."""
        covariance, variances, groups, copies = self._variables
        size, rho = len(covariance), np.float32(self.rho)
        slack = rho * np.float32(_SLACKS[min(self.sweeps, len(_SLACKS) - 1)])
        moved, norms, partners = np.zeros(size), np.zeros(size), np.zeros(size, np.int64)
        fitted, diagonal = self._fitted, self._fitted.diagonal.copy()
        # Variables of like variance take like time, so dealing them out keeps threads even.
        order = np.lexsort((-variances, groups))
        products = np.empty((max(np.diff(self._edges), default=0), size), np.float32)
        for group in pairwise(self._edges):
            state, work = (self._slopes, products, group, rho), (group[1] - group[0]) * size**2
            in_parallel(regress, covariance, fitted, *state, slack, order, moved, work=work // 128)
            _tally(covariance, *state, diagonal, copies, norms, partners)
            _close_group(fitted, *state, variances, copies, self._residuals)
        self.sweeps += 1
        return int(partners @ copies), float(moved @ copies) / max(float(norms @ copies), 1e-30)

    def precision(self) -> Floats:
        """Return the kept variables' precision, summed over copies and with a zero diagonal."""
        scales: Floats = (-self._variables.copies / self._residuals).astype(np.float32)
        return self._slopes * scales[:, None]


@kernel
def _pull_in(fitted: Packed, sample: Floats, factor: np.float32) -> None:
    """Shrink the differences from `sample` off the diagonal."""
    values = np.empty(len(sample), np.float32)
    for row in range(len(sample)):
        for u in range(len(sample)):
            values[u] = sample[row, u] + factor * (entry(fitted, row, u) - sample[row, u])
        set_row(fitted, row, values)


@kernel
def _tally(
    sample: Floats,
    slopes: Floats,
    products: Floats,
    group: tuple[int, int],
    rho: np.float32,
    diagonal: Floats,
    copies: Integers,
    norms: NDArray[np.float64],
    partners: Integers,
) -> None:
    """Record each regression's L1 norm, and the slopes that would be non-zero without slack."""
    for row in range(group[0], group[1]):
        product, norm, count = products[row - group[0]], np.float32(0), 0
        for u in range(group[0], group[1]):
            product[u] = 0
        for u in range(len(sample)):
            pull = sample[row, u] - product[u] + diagonal[u] * slopes[row, u]
            norm, count = norm + abs(slopes[row, u]), count + copies[u] * (abs(pull) > rho)
        norms[row], partners[row] = norm, count


@kernel
def _close_group(
    fitted: Packed,
    slopes: Floats,
    products: Floats,
    group: tuple[int, int],
    rho: np.float32,
    variances: Floats,
    copies: Integers,
    residuals: Floats,
) -> None:
    """Fill the group's own block of `products`, and make them its rows and columns of `fitted`."""
    first, last = group
    for row in range(first, last):
        for other in range(first, row + 1):
            explained = np.float32(0)
            for u in range(len(slopes)):
                explained += slopes[row, u] * products[other - first, u]
            products[row - first, other] = products[other - first, row] = explained
        explained = products[row - first, row]
        # Inexact regressions must not leave the matrix indefinite.
        residuals[row] = max(variances[row] + rho - explained, rho)
        fitted.diagonal[row] = explained + residuals[row] / copies[row]
    for row in range(first, last):
        set_row(fitted, row, products[row - first])
    multiples = fitted.multiples
    for u in range(len(slopes)):
        for row in range(np.uint64(first), np.uint64(last)):
            multiples[u, row] = multiples[row, u]
