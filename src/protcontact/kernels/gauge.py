"""Moving what a Potts model's fields have learned into its couplings, and the norms of those."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP, STATES
from protcontact.kernels.runtime import kernel

Floats = NDArray[np.float32]

_BLOCK = STATES * STATES
_IS_AMINO_PAIR = np.pad(np.ones((GAP, GAP), np.float32), (0, 1)).ravel()


def field_shares(shift: NDArray[np.float64], frequencies: Floats) -> Floats:
    """Return the s for which couplings s_i f_j' + f_i s_j' add `shift` to the mean row's logits.

    All have shape (length, 21). A column's field can be carried by its couplings to the others'
    mean states f. That is nearly exact, since in a long row the others' overlap with their means
    hardly varies, and these couplings are the smallest that do it.
    """
    shift = shift - shift.mean(axis=1, keepdims=True)
    overlap = np.square(frequencies).sum()
    # Each addition acts on both of its columns, so the part along the means would count twice.
    shift -= frequencies * (shift * frequencies).sum() / (2 * overlap)
    shares: Floats = (shift / overlap).astype(np.float32)
    return shares


def centred_norms(blocks: Iterable[Floats], frequencies: Floats, shares: Floats) -> Floats:
    """Return the norms of the couplings, with the fields' `shares`, as a symmetric (L, L) map.

    `blocks` yields each column's couplings to the later ones, with shape (later, 21, 21). Each
    block's mean is subtracted first, and its gap row and column are left out.
    """
    norms = np.zeros((len(shares), len(shares)), np.float32)
    for i, later in enumerate(blocks):
        _norms(later.reshape(-1, _BLOCK), frequencies[i:], shares[i:], norms[i, i + 1 :])
    return norms + norms.T


@kernel
def _norms(blocks: Floats, frequencies: Floats, shares: Floats, norms: Floats) -> None:
    whole = np.empty(_BLOCK, np.float32)
    for j in range(len(blocks)):
        for a in range(STATES):
            share, own = shares[0, a], frequencies[0, a]
            for b in range(STATES):
                whole[a * STATES + b] = share * frequencies[j + 1, b] + own * shares[j + 1, b]
        total = squares = np.float32(0)
        for k in range(_BLOCK):
            whole[k] += blocks[j, k]
            total += whole[k]
        for k in range(_BLOCK):
            centred = whole[k] - total / np.float32(_BLOCK)
            squares += _IS_AMINO_PAIR[k] * centred * centred
        norms[j] = np.sqrt(squares)
