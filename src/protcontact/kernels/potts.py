"""Fitting a Potts model by penalised pseudo-likelihood.

Each step minimises a quadratic model in the plane of the preconditioned gradient and the last step
(Yuan and Stoer, 1995), which needs no line search and no history.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import STATES
from protcontact.kernels.counts import column_counts
from protcontact.kernels.gauge import centred_norms, field_shares
from protcontact.kernels.potts_rows import RowCouplings
from protcontact.kernels.potts_table import TableCouplings

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_FIELD_PENALTY = 0.01
# The curvature along the gradient is a guess, and too large a guess is the safer error.
_CAUTION = 1.2
# Up to this depth, the couplings are handled faster as a combination of the rows.
_ROWS_A_COLUMN = 2


class Couplings(Protocol):
    """The couplings of centred variables, with their last gradient g and their last step s."""

    def __init__(
        self,
        states: NDArray[np.uint8],
        weights: Floats,
        frequencies: Floats,
        spreads: Floats,
        stiffness: np.float32,
    ) -> None:
        """Start at zero. The Hessian's diagonal is about a product of `spreads` + `stiffness`."""

    @staticmethod
    def bytes_needed(depth: int, length: int) -> int:
        """Return about how much memory a fit takes."""

    def evaluate(self, fields: Doubles) -> tuple[float, Doubles, Doubles]:
        """Update g. Return the unpenalised loss, its gradient in the fields, and six products.

        Those are the couplings' sum of squares, then g P g, g P y, y P y, s g and s y, where P is
        the preconditioner and y the change in g.
        """

    def move(self, downhill: np.float32, onward: np.float32) -> None:
        """Take the step ``onward s - downhill P g``."""

    def mean_effects(self) -> Floats:
        """Return the logits that the couplings give to a row of the frequencies, not centred."""

    def blocks(self) -> Iterator[Floats]:
        """Yield each column's couplings to the later ones, with shape (later, 21, 21)."""


class Fit(NamedTuple):
    """A fitted model. `moved` is how far the fields went from their start."""

    couplings: Couplings
    frequencies: Floats
    moved: Doubles
    iterations: int

    def norms(self) -> Floats:
        """Return each pair's norm, once the couplings have taken over what the fields learned.

        That is where plain gradient descent has them if it is stopped early.
        """
        shares = field_shares(self.moved - self.couplings.mean_effects(), self.frequencies)
        return centred_norms(self.couplings.blocks(), self.frequencies, shares)


def _form(depth: int, length: int) -> type[Couplings]:
    return RowCouplings if depth <= _ROWS_A_COLUMN * length else TableCouplings


def bytes_needed(depth: int, length: int) -> int:
    """Return about how much memory `fit_couplings` takes."""
    return _form(depth, length).bytes_needed(depth, length) + 28 * length**2


def fit_couplings(
    states: NDArray[np.uint8],
    weights: NDArray[np.float64],
    *,
    penalty: float,
    tolerance: float,
    max_iterations: int,
) -> Fit:
    """Fit the model whose loss holds `penalty` times the couplings' sum of squares.

    The fit ends when two iterations lower the loss by less than `tolerance` times what all have.
    """
    (depth, length), total = states.shape, weights.sum()
    counts = column_counts(states, weights)
    frequencies = (counts / total).astype(np.float32)
    smoothed = (counts + 0.1) / (total + 0.1 * STATES)
    variances = smoothed * (1 - smoothed)
    field_scales = 1 / (total * variances + 2 * _FIELD_PENALTY)
    couplings = _form(depth, length)(
        states,
        weights.astype(np.float32),
        frequencies,
        (variances * np.sqrt(2 * total)).astype(np.float32),
        np.float32(2 * penalty),
    )
    start = np.log(smoothed) - np.log(smoothed).mean(axis=1, keepdims=True)
    fields, field_step, field_gradient = start.copy(), np.zeros_like(start), np.zeros_like(start)

    losses: list[float] = []
    for iteration in range(max_iterations):
        loss, of_likelihood, products = couplings.evaluate(fields)
        gradient = of_likelihood + 2 * _FIELD_PENALTY * fields
        change, field_gradient = gradient - field_gradient, gradient
        loss += penalty * products[0] + _FIELD_PENALTY * (fields**2).sum()
        descent = field_scales * gradient
        products[1:] += np.einsum(
            "kia,kia->k",
            [gradient, change, change, field_step, field_step],
            [descent, descent, field_scales * change, gradient, change],
        )
        if not losses:
            downhill, onward = 1 / np.sqrt(length), 0.0
        else:
            downhill, onward = _step_sizes(*products[1:], overshot=loss > losses[0])
        field_step = onward * field_step - downhill * descent
        fields += field_step
        couplings.move(np.float32(downhill), np.float32(onward))
        losses.append(loss)
        if iteration > 2 and np.ptp(losses[-3:]) <= tolerance * (losses[0] - loss):
            break
    return Fit(couplings, frequencies, fields - start, len(losses))


def _step_sizes(
    gg: float, gy: float, yy: float, sg: float, sy: float, *, overshot: bool
) -> tuple[float, float]:
    """Return the multiples of the descent direction and of the last step to move by.

    The arguments are inner products of the gradient g, its change y and the last step s.
    After a step that `overshot`, the way is back along it.
    """
    if min(gg, yy, sy) <= 0:  # the loss is convex, so only rounding at the minimum gives this
        return 0.0, 0.0
    if overshot:
        return 0.0, -sg / sy
    curvature = _CAUTION * gg * yy / sy
    determinant = curvature * sy - gy * gy
    return (gg * sy - gy * sg) / determinant, (gy * gg - curvature * sg) / determinant
