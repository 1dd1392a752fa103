"""A Potts model's couplings, as a combination of the alignment's rows.

Every gradient has the form J_ij = sum over rows of x_i c_j' + c_i x_j', with x a centred one-hot
row. So the coefficients c stand for the couplings: 21 depth length numbers, not 220 length². Each
is kept with the logits that it gives, whose product with other coefficients is the inner product
of their couplings.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import STATES
from protcontact.kernels.row_space import centred_rows

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_STRIP_COLUMNS = 8


class RowCouplings:
    """The `potts.Couplings` of a shallow alignment, whose Hessian is mostly the penalty's."""

    def __init__(
        self,
        states: NDArray[np.uint8],
        weights: Floats,
        frequencies: Floats,
        spreads: Floats,
        stiffness: np.float32,
    ) -> None:
        self._rows = centred_rows(states, frequencies)
        flat = self._rows.reshape(len(states), -1)
        self._gram = flat @ flat.T
        self._observed = np.arange(0, states.size * STATES, STATES).reshape(states.shape) + states
        self._weights, self._frequencies, self._stiffness = weights, frequencies, stiffness
        self._scale = np.float32(1 / (stiffness + (frequencies * spreads).sum(axis=1).mean() ** 2))
        # Each is the coefficients, then their logits. The last also serves as spare room.
        self._position, self._step, self._gradient, self._last_gradient = np.zeros(
            (4, 2, *self._rows.shape), np.float32
        )

    @staticmethod
    def bytes_needed(depth: int, length: int) -> int:
        strips = 8 * (_STRIP_COLUMNS + 2) * STATES**2 * length
        return 44 * STATES * depth * length + 8 * depth**2 + strips

    def evaluate(self, fields: Doubles) -> tuple[float, Doubles, Doubles]:
        self._gradient, self._last_gradient = g, y = self._last_gradient, self._gradient
        residuals, weights = g[0], self._weights[:, None]
        np.add(self._position[1], fields.astype(np.float32), out=residuals)
        np.exp(residuals.clip(-60, 60, out=residuals), out=residuals)
        totals = residuals @ np.ones(STATES, np.float32)
        likelihoods = np.maximum(residuals.take(self._observed) / totals, 1e-30)
        loss = -np.sum(weights * np.log(likelihoods), dtype=np.float64)
        residuals *= (weights / totals)[..., None]
        residuals.reshape(-1)[self._observed] -= weights
        of_fields = residuals.sum(axis=0).astype(np.float64)
        g[0] += self._stiffness * self._position[0]
        self._logits(g[0], out=g[1])
        np.subtract(g, y, out=y)
        x, s = self._position, self._step
        pairs = (x, x), (g, g), (g, y), (y, y), (s, g), (s, y)
        products = np.array([np.vdot(one[0], other[1]) for one, other in pairs], np.float64)
        products[1:4] *= self._scale
        return float(loss), of_fields, products

    def move(self, downhill: np.float32, onward: np.float32) -> None:
        self._step *= onward
        self._step -= np.multiply(self._gradient, downhill * self._scale, out=self._last_gradient)
        self._position += self._step

    def mean_effects(self) -> Floats:
        effects = np.zeros_like(self._frequencies)
        for one, other in (self._rows, self._position[0]), (self._position[0], self._rows):
            overlaps = np.einsum("nia,ia->ni", one, self._frequencies)
            of_others = overlaps.sum(axis=1, keepdims=True) - overlaps
            effects += np.einsum("ni,nia->ia", of_others, other)
        return effects

    def blocks(self) -> Iterator[Floats]:
        depth, length, _ = self._rows.shape
        x, c = self._rows.reshape(depth, -1), self._position[0].reshape(depth, -1)
        both = np.concatenate([c, x], out=self._last_gradient.reshape(2 * depth, -1))
        for top in range(0, length, _STRIP_COLUMNS):
            own = slice(top * STATES, (top + _STRIP_COLUMNS) * STATES)
            strip = np.concatenate([x[:, own], c[:, own]]).T @ both[:, own.start :]
            for k, row in enumerate(strip.reshape(-1, STATES, length - top, STATES)):
                yield np.ascontiguousarray(row[:, k + 1 :].transpose(1, 0, 2))

    def _logits(self, coefficients: Floats, out: Floats) -> None:
        """Apply these coefficients' couplings to each row, without a column's effect on itself."""
        x, c, flat = (each.reshape(len(out), -1) for each in (self._rows, coefficients, out))
        np.matmul(self._gram, c, out=flat)
        flat += (x @ c.T) @ x
        own = self._rows.transpose(1, 2, 0) @ coefficients.transpose(1, 0, 2)
        out -= (self._rows.transpose(1, 0, 2) @ (own + own.transpose(0, 2, 1))).transpose(1, 0, 2)
