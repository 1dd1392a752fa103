"""The lasso regression of one group of variables on all others: a step of the graphical lasso.

Coordinate descent runs on the few predictors that are or should be non-zero. Most move only once or
twice, and each step then adds a whole row of the matrix to the gradient. Where descent is slower,
their covariances are copied together, and whole rows are touched once a round.
"""

import numpy as np
from numpy.typing import NDArray

from protcontact.kernels.runtime import inlined, kernel

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

_MOST_ROUNDS = 8
_MOST_PASSES = 30
_PADDING = 32
_STREAMS = 4
# Descent is slow once a pass takes more than this share of the last one's steps, unless
# they are few beside the predictors.
_FAST_DESCENT = 0.6
_FEW_STEPS = 0.1


@kernel
def regress(
    sample: Floats,
    fitted: Floats,
    slopes: Floats,
    group: tuple[int, int],
    rho: np.float32,
    slack: np.float32,
    moved: NDArray[np.float64],
    part: int,
    parts: int,
) -> None:
    """Refit the rows `group[0]:group[1]` of `slopes`, and of `fitted` outside the group's columns.

    A row of `slopes` minimises b' fitted b / 2 - b' sample + rho |b|, to within `slack` in the
    gradient, and its row of `fitted` becomes fitted b. `moved` gets the L1 norm of its change.
    """
    # Rows are copied by loops, since slice assignments would double the time to compile this.
    size = len(sample)
    chosen, steps = np.zeros(size + _PADDING, np.uint32), np.empty(size, np.float32)
    before = np.empty(size, np.float32)
    for row in range(group[0] + part, group[1], parts):
        target, product, slope = sample[row], fitted[row], slopes[row]
        count = 0
        for u in range(size):
            chosen[count], steps[count] = u, slope[u]
            count += slope[u] != 0
        product[:] = 0
        _add_rows(fitted, chosen, steps, count, product)
        moved[row] = 0
        for _ in range(_MOST_ROUNDS):
            # The group's own variables are no predictors, so they must show no gradient.
            for u in range(group[0], group[1]):
                product[u] = target[u]
            count = _choose(target, product, slope, rho, slack, chosen)
            if count == 0:
                break
            for u in range(size):
                before[u] = slope[u]
            if not _descend_by_rows(fitted, target, product, slope, rho, slack, chosen, count):
                count = _descend(fitted, target, product, slope, rho, slack, chosen, steps, count)
                _add_rows(fitted, chosen, steps, count, product)
            change = np.float32(0)
            for u in range(size):
                change += abs(slope[u] - before[u])
            moved[row] += change


@inlined
def _add_rows(matrix: Floats, rows: Indices, factors: Floats, count: int, total: Floats) -> None:
    """Add multiples of the first `count` of `rows` to `total`."""
    for k in range(0, count - 3, 4):
        a, b, c, d = matrix[rows[k]], matrix[rows[k + 1]], matrix[rows[k + 2]], matrix[rows[k + 3]]
        p, q, r, s = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for u in range(len(total)):
            total[u] += p * a[u] + q * b[u] + r * c[u] + s * d[u]
    for k in range(count // 4 * 4, count):
        a, p = matrix[rows[k]], factors[k]
        for u in range(len(total)):
            total[u] += p * a[u]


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


@inlined
def _descend_by_rows(
    fitted: Floats,
    target: Floats,
    product: Floats,
    slope: Floats,
    rho: np.float32,
    slack: np.float32,
    chosen: Indices,
    count: int,
) -> bool:
    """Optimise `slope` and `product` for as long as descent is fast. Return whether it ended."""
    # Several rows stream from memory faster than one, so steps wait to be added together.
    rows, steps = np.empty(_STREAMS, np.uint32), np.empty(_STREAMS, np.float32)
    most_steps = np.inf
    for _ in range(_MOST_PASSES):
        taken = 0
        for place in range(count):
            u = chosen[place]
            waiting, pull = taken % _STREAMS, target[u] - product[u]
            for k in range(waiting):
                pull -= steps[k] * fitted[rows[k], u]
            value = _stepped(slope[u], pull, fitted[u, u], rho, slack)
            if value != slope[u]:
                rows[waiting], steps[waiting], slope[u] = u, value - slope[u], value
                taken += 1
                if waiting + 1 == _STREAMS:
                    _add_rows(fitted, rows, steps, waiting + 1, product)
        _add_rows(fitted, rows, steps, taken % _STREAMS, product)
        if taken == 0 or taken > most_steps:
            break
        most_steps = max(_FAST_DESCENT * taken, _FEW_STEPS * count)
    return taken == 0


@inlined
def _descend(
    fitted: Floats,
    target: Floats,
    product: Floats,
    slope: Floats,
    rho: np.float32,
    slack: np.float32,
    chosen: Indices,
    steps: Floats,
    count: int,
) -> int:
    """Optimise `slope` over the chosen predictors, then list those that moved, and how far."""
    width = -(-count // _PADDING) * _PADDING
    gram, copied = np.empty((count, width), np.float32), np.zeros(count, np.bool_)
    pulls, values, variances = np.zeros((3, width), np.float32)
    for k in range(count):
        u = chosen[k]
        pulls[k], values[k], variances[k] = target[u] - product[u], slope[u], fitted[u, u]
    for _ in range(_MOST_PASSES):
        settled = True
        for k in range(count):
            value = _stepped(values[k], pulls[k], variances[k], rho, slack)
            if value == values[k]:
                continue
            if not copied[k]:
                copied[k] = True
                for m in range(width):
                    gram[k, m] = fitted[chosen[k], chosen[m]]
            step, values[k], settled = value - values[k], value, False
            for m in range(width):
                pulls[m] -= step * gram[k, m]
        if settled:
            break
    changed = 0
    for k in range(count):
        u = chosen[k]
        chosen[changed], steps[changed] = u, values[k] - slope[u]
        changed += values[k] != slope[u]
        slope[u] = values[k]
    return changed
