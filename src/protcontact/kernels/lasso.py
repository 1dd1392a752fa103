"""The lasso regression of one group of variables on all others: a step of the graphical lasso.

Coordinate descent runs on the few predictors that are or should be non-zero. Each step adds a whole
row of the matrix to a gradient, so memory limits the speed. A group's regressions share many
predictors and pass over them side by side, so that one finds in the cache what another has read.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.packed import STREAMS, Floats, Indices, Packed, add_rows, entry
from protcontact.kernels.runtime import inlined, kernel

_MOST_PASSES = 240
_PASSES_A_CHOICE = 30
_STRIDE = 64
# A regression's progress: its chosen predictors, those that this pass has visited, and its steps.
_CHOSEN, _VISITED, _TAKEN = range(3)


@kernel
def regress(
    sample: Floats,
    fitted: Packed,
    slopes: Floats,
    products: Floats,
    group: tuple[int, int],
    rho: np.float32,
    slack: np.float32,
    order: NDArray[np.int64],
    moved: NDArray[np.float64],
    part: int,
    parts: int,
) -> None:
    """Refit the rows `group[0]:group[1]` of `slopes`, which threads take in turn from `order`.

    Each minimises b' fitted b / 2 - b' sample + rho |b|, to within `slack` in the gradient. The
    first rows of `products` become fitted b outside the group's columns, and `moved` gets the L1
    norm of each row's change.
    """
    size, (first, last) = len(sample), group
    own = order[first + part : last : parts]
    before, chosen = np.empty((len(own), size), np.float32), np.empty((len(own), size), np.uint32)
    rows = np.empty((len(own), STREAMS), np.uint32)
    steps, progress = np.empty(rows.shape, np.float32), np.empty((len(own), 3), np.int64)
    # Rows are copied by loops, since slice assignments would double the time to compile this.
    for k in range(len(own)):
        slope, count = slopes[own[k]], 0
        for u in range(size):
            chosen[k, count], before[k, u], products[own[k] - first, u] = u, slope[u], 0
            count += slope[u] != 0
        progress[k, _CHOSEN], progress[k, _VISITED], progress[k, _TAKEN] = count, 0, 0
    for turn in range(_MOST_PASSES):
        for end in range(_STRIDE, size + _STRIDE, _STRIDE):
            for k in range(len(own)):
                regression = sample[own[k]], products[own[k] - first], slopes[own[k]]
                queue = rows[k], steps[k]
                _advance(fitted, regression, rho, slack, chosen[k], queue, progress[k], turn, end)
        unsettled = 0
        for k in range(len(own)):
            target, product, slope = sample[own[k]], products[own[k] - first], slopes[own[k]]
            count, taken = progress[k, _CHOSEN], progress[k, _TAKEN]
            add_rows(fitted, rows[k], steps[k], taken % STREAMS, product)
            if turn % _PASSES_A_CHOICE == 0 or (count and not taken):
                # The group's own variables are no predictors, so they must show no gradient.
                for u in range(first, last):
                    product[u] = target[u]
                count = _choose(target, product, slope, rho, slack, chosen[k])
            progress[k, _CHOSEN], progress[k, _VISITED], progress[k, _TAKEN] = count, 0, 0
            unsettled += count
        if not unsettled:
            break
    for k in range(len(own)):
        change = np.float32(0)
        for u in range(size):
            change += abs(slopes[own[k], u] - before[k, u])
        moved[own[k]] = change


@inlined
def _advance(
    fitted: Packed,
    regression: tuple[Floats, Floats, Floats],
    rho: np.float32,
    slack: np.float32,
    chosen: Indices,
    queue: tuple[Indices, Floats],
    progress: NDArray[np.int64],
    turn: int,
    end: int,
) -> None:
    """Take a pass on to the predictor `end`. Steps wait in `queue`, to be added together.

    The first turn changes no slope: it steps to them from zero, which makes their product.
    """
    (target, product, slope), (rows, steps) = regression, queue
    visited, taken = progress[_VISITED], progress[_TAKEN]
    while visited < progress[_CHOSEN] and chosen[visited] < end:
        u, waiting = chosen[visited], taken % STREAMS
        step = slope[u]
        visited += 1
        if turn:
            pull = target[u] - product[u]
            for k in range(waiting):
                pull -= steps[k] * entry(fitted, rows[k], u)
            value = _stepped(slope[u], pull, fitted.diagonal[u], rho, slack)
            step, slope[u] = value - slope[u], value
        if step:
            rows[waiting], steps[waiting] = u, step
            taken += 1
            if waiting + 1 == STREAMS:
                add_rows(fitted, rows, steps, waiting + 1, product)
    progress[_VISITED], progress[_TAKEN] = visited, taken


@inlined
def _choose(
    target: Floats,
    product: Floats,
    slope: Floats,
    rho: np.float32,
    slack: np.float32,
    chosen: Indices,
) -> int:
    """List the predictors that are or should be non-zero, or none if `slope` is optimal."""
    faults = 0
    for u in range(len(slope)):
        pull = target[u] - product[u]
        excess = abs(pull) - rho if slope[u] == 0 else abs(pull - np.copysign(rho, slope[u]))
        faults += excess > np.float32(2) * slack
    count = 0
    for u in range(len(slope) if faults else 0):
        chosen[count] = u
        count += (slope[u] != 0) | (abs(target[u] - product[u]) > rho)
    return count


@inlined
def _stepped(
    value: np.float32, pull: np.float32, variance: np.float32, rho: np.float32, slack: np.float32
) -> np.float32:
    """Return the best slope given the others, or `value` itself if that is near enough."""
    held = variance * value
    free = pull + held
    shrunk = free - min(max(free, -rho), rho)
    if abs(shrunk - held) <= slack and (shrunk != 0 or held == 0):
        return value
    return shrunk / variance
