"""The negative log pseudo-likelihood of a Potts model, and its gradient.

A variable is one state of one column. The model is held as a table with the shape
(tiles, variables, 64): what each variable adds to the logits of a tile's three columns. Logits are
then sums of table rows, and the gradient is sums of residual rows, both in vector registers. Each
column's commonest state is left out of the sums and restored by subtraction.

Variables are centred on their frequencies. That shifts only the fields, and takes the largest
eigenvalue out of the Hessian.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import STATES
from protcontact.kernels.elementary import exp, log
from protcontact.kernels.runtime import in_parallel, inlined, kernel
from protcontact.kernels.simd import FLOATS, add, aligned_zeros, load, store

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

LANES = FLOATS
TILE = LANES // STATES
_BLOCK_ROWS = 2048  # so that a block's residuals stay in the second-level cache


class Design(NamedTuple):
    """A weighted alignment as sparse lists, without each column's commonest state."""

    columns: NDArray[np.uint8]
    weights: Floats
    frequencies: Floats
    commonest: NDArray[np.intp]
    row_starts: NDArray[np.int64]
    variables_of_rows: Indices
    variable_starts: NDArray[np.int64]
    rows_of_variables: Indices

    @classmethod
    def of(cls, states: NDArray[np.uint8], weights: Floats, frequencies: Floats) -> "Design":
        """Index (depth, length) states below 21, given their (length, 21) frequencies."""
        depth, length = states.shape
        commonest = frequencies.argmax(axis=1)
        entries = np.count_nonzero(states != commonest.astype(np.uint8))
        blocks = -(-depth // _BLOCK_ROWS)
        design = cls(
            np.ascontiguousarray(states.T),
            *(weights, frequencies, commonest),
            np.zeros(depth + 1, np.int64),
            np.empty(entries + 1, np.uint32),
            np.zeros(blocks * length * STATES + 2, np.int64),
            np.empty(entries, np.uint32),
        )
        _index(states, design)
        return design


def loss_and_gradient(design: Design, table: Floats, fields: Floats) -> float:
    """Return the loss, and replace `table` and the 64 `fields` of each tile by their gradients."""
    length, depth = design.columns.shape

    def some_tiles(part: int, parts: int) -> float:
        logits = aligned_zeros((min(depth, _BLOCK_ROWS), LANES), np.float32)
        scratch = aligned_zeros((length * STATES, LANES), np.float32)
        return _evaluate(design, table, fields, logits, scratch, part, parts)

    return sum(in_parallel(some_tiles, work=(depth + 500) * length**2))


@kernel
def _index(states: NDArray[np.uint8], design: Design) -> None:
    depth, length = states.shape
    starts, filled = design.variable_starts, 0
    for row in range(depth):
        for column in range(length):
            design.variables_of_rows[filled] = column * STATES + states[row, column]
            filled += int(states[row, column] != design.commonest[column])
        design.row_starts[row + 1] = filled
    # A counting sort, with each list's end moving one place to the left as it fills.
    for placing in range(2):
        for row in range(depth):
            block_start = row // _BLOCK_ROWS * length * STATES
            for k in range(design.row_starts[row], design.row_starts[row + 1]):
                at = block_start + design.variables_of_rows[k] + 2 - placing
                if placing:
                    design.rows_of_variables[starts[at]] = row % _BLOCK_ROWS
                starts[at] += 1
        for at in range(1, 0 if placing else len(starts)):
            starts[at] += starts[at - 1]


@inlined
def _add_listed_rows(
    target: Floats, source: Floats, starts: NDArray[np.int64], lists: Indices, count: int
) -> None:
    for row in range(count):
        total = load(target, row * LANES)
        for k in range(starts[row], starts[row + 1]):
            total = add(total, load(source, lists[np.uint64(k)] * LANES))
        store(target, row * LANES, total)


@inlined
def _to_residuals(logits: Floats, observed: NDArray[np.uint8], weights: Floats, at: int) -> float:
    """Turn one column's exponentiated logits, from lane `at` on, into weighted residuals."""
    loss = 0.0
    for row in range(len(weights)):
        total = np.float32(0)
        for b in range(STATES):
            total += logits[row, np.uint64(at + b)]
        own, share = np.uint64(at + observed[row]), np.float32(1) / total
        loss -= float(weights[row] * log(max(logits[row, own] * share, np.float32(1e-30))))
        for b in range(STATES):
            logits[row, np.uint64(at + b)] *= share * weights[row]
        logits[row, own] -= weights[row]
    return loss


@kernel
def _evaluate(
    design: Design,
    table: Floats,
    fields: Floats,
    logits: Floats,
    shifted: Floats,
    part: int,
    parts: int,
) -> float:
    length, depth = design.columns.shape
    variables, loss = length * STATES, 0.0
    flat_logits = logits.reshape(-1)
    base, total, pivot = np.zeros((3, LANES), np.float32)
    for tile in range(part, len(table), parts):
        rows = table[tile]
        store(base, 0, load(fields, tile * LANES))
        for column in range(length):
            store(pivot, 0, load(rows, (column * STATES + design.commonest[column]) * LANES))
            for a in range(STATES):
                variable, frequency = column * STATES + a, design.frequencies[column, a]
                for lane in range(LANES):
                    shifted[variable, lane] = rows[variable, lane] - pivot[lane]
                    base[lane] -= frequency * shifted[variable, lane]
                    rows[variable, lane] = 0
        for lane in range(LANES):
            total[lane] = 0
        for first in range(0, depth, _BLOCK_ROWS):
            count = min(_BLOCK_ROWS, depth - first)
            for row in range(count):
                store(logits, row * LANES, load(base, 0))
            starts = design.row_starts[first:]
            _add_listed_rows(logits, shifted, starts, design.variables_of_rows, count)
            for k in range(count * LANES):
                flat_logits[k] = exp(flat_logits[k])
            weights = design.weights[first : first + count]
            for column in range(tile * TILE, min(length, (tile + 1) * TILE)):
                observed = design.columns[column, first:]
                loss += _to_residuals(logits, observed, weights, column % TILE * STATES)
            for row in range(count):
                store(total, 0, add(load(total, 0), load(logits, row * LANES)))
            starts = design.variable_starts[first // _BLOCK_ROWS * variables :]
            _add_listed_rows(rows, logits, starts, design.rows_of_variables, variables)
        store(fields, tile * LANES, load(total, 0))
        for column in range(length):
            for lane in range(LANES):
                pivot[lane] = 0
            for a in range(STATES):
                variable, frequency = column * STATES + a, design.frequencies[column, a]
                for lane in range(LANES):
                    rows[variable, lane] -= frequency * total[lane]
                    pivot[lane] -= rows[variable, lane]
            commonest = (column * STATES + design.commonest[column]) * LANES
            store(rows, commonest, add(load(rows, commonest), load(pivot, 0)))
    return loss
