"""Couplings of shallow alignments, from systems as large as the depth and not the 21 L states."""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import STATES

Floats = NDArray[np.float32]

_STRIP_COLUMNS = 16
_SOLVED_ROWS = 128


def centred_rows(states: NDArray[np.uint8], frequencies: Floats) -> Floats:
    """Return one-hot rows less the (length, 21) `frequencies`, with shape (depth, length, 21)."""
    rows: Floats = np.eye(STATES, dtype=np.float32).take(states, axis=0)
    rows -= frequencies
    return rows


def inverse_norms(rows: Floats, ridge: float) -> Floats:
    """Return the norms of the 21 x 21 blocks of (X'X + ridge I)^-1, with a zero diagonal.

    X is `rows`, with shape (depth, length, 21). Off the diagonal, that inverse equals
    -X' (X X' + ridge I)^-1 X / ridge, which is made in strips and never held whole.
    """
    depth, length, _ = rows.shape
    flat = rows.reshape(depth, -1)
    gram = flat @ flat.T
    gram[np.diag_indices(depth)] += ridge
    _whiten(flat, np.linalg.cholesky(gram))
    squares = np.zeros((length, length), np.float32)
    room = np.empty(_STRIP_COLUMNS * STATES * length * STATES, np.float32)
    for top in range(0, length, _STRIP_COLUMNS):
        later = flat[:, top * STATES :]
        own = later[:, : _STRIP_COLUMNS * STATES].T
        strip = np.matmul(own, later, out=room[: len(own) * later.shape[1]].reshape(len(own), -1))
        by_column = strip.reshape(-1, STATES, later.shape[1])
        sums = np.einsum("iak,iak->ik", by_column, by_column).reshape(len(by_column), -1, STATES)
        squares[top : top + _STRIP_COLUMNS, top:] = sums @ np.ones(STATES, np.float32)
    norms: Floats = np.divide(np.sqrt(np.triu(squares, 1)), ridge, dtype=np.float32)
    return norms + norms.T


def _whiten(rows: Floats, factor: Floats) -> None:
    """Replace `rows` by factor^-1 rows, for a lower triangular `factor`.

    SciPy can do this, but its BLAS has threads of its own, which would then compete with numpy's.
    """
    for top in range(0, len(rows), _SOLVED_ROWS):
        own = slice(top, top + _SOLVED_ROWS)
        rest = rows[own] - factor[own, :top] @ rows[:top] if top else rows[own]
        rows[own] = np.linalg.inv(factor[own, own]) @ rest
