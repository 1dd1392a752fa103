"""A diverse subset of an alignment's rows, after the filter in HH-suite's user guide."""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP
from protcontact.kernels.runtime import kernel
from protcontact.memory import require_memory

_WANTED = 100
_BLOCK = 51
_PERCENT_IDENTITIES = range(20, 91, 2)


def extents(states: NDArray[np.uint8]) -> NDArray[np.int64]:
    """Return each row's first residue and one past its last, shape (depth, 2); 0, 0 for none."""
    present = states < GAP
    bounds = [present.argmax(axis=1), states.shape[1] - present[:, ::-1].argmax(axis=1)]
    return np.stack(bounds, axis=1).astype(np.int64) * present.any(axis=1, keepdims=True)


def diverse_rows(states: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Choose rows under 90% identity, and fewer where 100 more distant ones cover a block.

    The allowed identity rises from 20%, in each block of columns until it has enough rows. The
    query is always chosen, and longer rows come before shorter ones.
    """
    depth, length = states.shape
    require_memory(depth * (3 * length + 64), f"a profile of {depth:,} x {length:,}")
    sizes = np.count_nonzero(states < GAP, axis=1)
    sizes[0] = length + 1
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    states = states[order]
    spans = extents(states)
    chosen, closest = np.arange(len(order)) == 0, np.zeros(len(order))
    for percent in _PERCENT_IDENTITIES:
        starts, stops = (np.bincount(ends, minlength=length + 1) for ends in spans[chosen].T)
        enough = np.cumsum(starts - stops)[:-1] >= _WANTED
        lacking = np.convolve(enough, np.ones(_BLOCK))[_BLOCK // 2 :][:length] == 0
        before = np.concatenate([[0], np.cumsum(lacking)])
        useful = before[spans[:, 1]] > before[spans[:, 0]]
        _admit(states, spans, useful & (closest <= percent / 100), percent / 100, chosen, closest)
    kept: NDArray[np.intp] = order[chosen]
    return np.sort(kept)


@kernel
def _admit(
    states: NDArray[np.uint8],
    spans: NDArray[np.int64],
    candidates: NDArray[np.bool_],
    limit: float,
    chosen: NDArray[np.bool_],
    closest: NDArray[np.float64],
) -> None:
    """Choose each candidate that no chosen row before it is too like, or note how like one is."""
    earlier = np.empty(len(states), np.int64)
    count = 0
    for row in range(len(states)):
        if candidates[row] and not chosen[row]:
            for other in earlier[:count]:
                start = max(spans[row, 0], spans[other, 0])
                stop = min(spans[row, 1], spans[other, 1])
                own, theirs = states[row, start:stop], states[other, start:stop]
                shared = same = np.int32(0)
                for k in range(len(own)):
                    both = (own[k] < GAP) & (theirs[k] < GAP)
                    shared = np.int32(shared + both)
                    same = np.int32(same + (both & (own[k] == theirs[k])))
                if same > limit * shared:
                    closest[row] = same / shared
                    break
            else:
                chosen[row] = True
        if chosen[row]:
            earlier[count] = row
            count += 1
