"""Residue letters and the integer codes that stand for them."""

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
LETTERS = AMINO_ACIDS + "-XBZJOU"
"""A letter's code is its index here, so an alignment keeps its odd letters when written."""

GAP = 20
STATES = 21
"""The amino acids and the gap: what frequencies are counted over."""
UNKNOWN = 21
"""The state of J, O, U and X: it counts in sequence identity and in no frequency."""

STATE_OF_CODE: NDArray[np.uint8] = np.array(
    [*range(STATES), UNKNOWN, LETTERS.index("D"), LETTERS.index("E"), UNKNOWN, UNKNOWN, UNKNOWN],
    dtype=np.uint8,
)
"""Maps codes to the 22 states of the statistics: B counts as D and Z as E."""
