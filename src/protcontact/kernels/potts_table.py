"""A Potts model's couplings, written out.

There are 220 length² of them, so passes over memory cost as much as the gradient itself. Each
iteration makes two.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import STATES
from protcontact.kernels.pseudolikelihood import LANES, TILE, Design, loss_and_gradient
from protcontact.kernels.runtime import in_parallel, inlined, kernel, thread_count
from protcontact.kernels.simd import aligned_zeros

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]

_BLOCK = STATES * STATES


class TableCouplings:
    """The `potts.Couplings` of a deep alignment, preconditioned by the Hessian's diagonal."""

    def __init__(
        self,
        states: NDArray[np.uint8],
        weights: Floats,
        frequencies: Floats,
        spreads: Floats,
        stiffness: np.float32,
    ) -> None:
        length = states.shape[1]
        self._design = Design.of(states, weights, frequencies)
        self._table = aligned_zeros((-(-length // TILE), length * STATES, LANES), np.float32)
        # The couplings, their last step and their gradient.
        self._state = np.zeros((3, length * (length - 1) // 2, _BLOCK), np.float32)
        self._passes = (self._table, self._state, spreads, stiffness)

    @staticmethod
    def bytes_needed(depth: int, length: int) -> int:
        each_thread = 4 * LANES * (STATES * length + min(depth, 2048))
        return 10 * _BLOCK * length**2 + depth * (10 * length + 32) + thread_count() * each_thread

    def evaluate(self, fields: Doubles) -> tuple[float, Doubles, Doubles]:
        lanes = np.arange(fields.size).reshape(fields.shape)
        lanes += lanes // (TILE * STATES)
        field_table = np.zeros(len(self._table) * LANES, np.float32)
        field_table[lanes] = fields
        loss = loss_and_gradient(self._design, self._table, field_table)
        products = in_parallel(_gather_gradient, *self._passes, work=self._state.size)
        return loss, field_table[lanes].astype(np.float64), np.sum(products, axis=0)

    def move(self, downhill: np.float32, onward: np.float32) -> None:
        in_parallel(_take_step, *self._passes, downhill, onward, work=self._state.size)

    def mean_effects(self) -> Floats:
        return _mean_effects(self._state[0].reshape(-1, STATES, STATES), self._design.frequencies)

    def blocks(self) -> Iterator[Floats]:
        ends = np.cumsum(np.arange(len(self._design.frequencies) - 1, 0, -1))
        return iter(np.split(self._state[0].reshape(-1, STATES, STATES), ends))


@kernel
def _mean_effects(blocks: Floats, frequencies: Floats) -> Floats:
    effects, pair = np.zeros_like(frequencies), 0
    for i in range(len(frequencies)):
        for j in range(i + 1, len(frequencies)):
            for a in range(STATES):
                own, effect = frequencies[i, a], np.float32(0)
                for b in range(STATES):
                    effect += blocks[pair, a, b] * frequencies[j, b]
                    effects[j, b] += blocks[pair, a, b] * own
                effects[i, a] += effect
            pair += 1
    return effects


@inlined
def _block_start(table: Floats, source: int, target: int) -> int:
    """Return where in the flat table the effect of column `source` on `target` starts."""
    _, variables, lanes = table.shape
    return int((target // TILE * variables + source * STATES) * lanes + target % TILE * STATES)


@inlined
def _fill_scales(scales: Floats, spreads: Floats, i: int, j: int, stiffness: np.float32) -> None:
    for a in range(STATES):
        spread = spreads[i, a]
        for b in range(STATES):
            scales[a * STATES + b] = spread * spreads[j, b]
    for k in range(_BLOCK):
        scales[k] = np.float32(1) / (scales[k] + stiffness)


@kernel
def _gather_gradient(
    table: Floats, state: Floats, spreads: Floats, stiffness: np.float32, part: int, parts: int
) -> NDArray[np.float64]:
    """Sum the table's halves and the penalty into the gradient, and return inner products."""
    length, lanes, flat = len(spreads), table.shape[2], table.reshape(-1)
    summed, scales = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    products = np.zeros(6)
    for top in range(part * TILE, length, parts * TILE):
        for j in range(top + 1, length):
            for i in range(top, min(top + TILE, j)):
                pair = i * (2 * length - i - 3) // 2 + j - 1
                forth, back = _block_start(table, i, j), _block_start(table, j, i)
                for a in range(STATES):
                    for b in range(STATES):
                        mirrored = flat[np.uint64(back + b * lanes + a)]
                        summed[a * STATES + b] = flat[np.uint64(forth + a * lanes + b)] + mirrored
                _fill_scales(scales, spreads, i, j, stiffness)
                xx = gg = gy = yy = sg = sy = np.float32(0)
                for k in range(_BLOCK):
                    x, s = state[0, pair, k], state[1, pair, k]
                    g = summed[k] + stiffness * x
                    y, state[2, pair, k] = g - state[2, pair, k], g
                    xx, sg, sy = xx + x * x, sg + s * g, sy + s * y
                    gg, gy = gg + g * scales[k] * g, gy + g * scales[k] * y
                    yy += y * scales[k] * y
                for k, product in enumerate((xx, gg, gy, yy, sg, sy)):
                    products[k] += product
    return products


@kernel
def _take_step(
    table: Floats,
    state: Floats,
    spreads: Floats,
    stiffness: np.float32,
    downhill: np.float32,
    onward: np.float32,
    part: int,
    parts: int,
) -> None:
    """Move the couplings and write them to both halves of the table."""
    length, lanes, flat = len(spreads), table.shape[2], table.reshape(-1)
    moved, scales = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for top in range(part * TILE, length, parts * TILE):
        for j in range(top, length):
            for i in range(top, min(top + TILE, j + 1)):
                pair = i * (2 * length - i - 3) // 2 + j - 1
                _fill_scales(scales, spreads, i, j, stiffness)
                for k in range(_BLOCK if i == j else 0):
                    moved[k] = 0
                for k in range(0 if i == j else _BLOCK):
                    step = onward * state[1, pair, k] - downhill * scales[k] * state[2, pair, k]
                    state[1, pair, k] = step
                    moved[k] = state[0, pair, k] = state[0, pair, k] + step
                forth, back = _block_start(table, i, j), _block_start(table, j, i)
                for a in range(STATES):
                    for b in range(STATES):
                        flat[np.uint64(forth + a * lanes + b)] = moved[a * STATES + b]
                for b in range(STATES):
                    for a in range(STATES):
                        flat[np.uint64(back + b * lanes + a)] = moved[a * STATES + b]
