"""What the formats with a line for each pair of residues share."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.fields import require
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import Lines
from protcontact.formats.pair_scores import Scores
from protcontact.formats.streams import quoted
from protcontact.kernels.distances import DISTANCE_BINS
from protcontact.kernels.ranking import Pairs
from protcontact.memory import require_memory

_PAIRS_PER_CHUNK = 20_000
_ALWAYS_BELIEVED = 3000
_RESIDUES_PER_PAIR = 10


def residue_numbers(lines: Lines, columns: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return the (lines, 2) residue numbers as integers."""
    is_wrong = (columns < 1) | (columns > LONGEST) | (columns != np.floor(columns))
    require(lines, is_wrong, f"residues must be whole numbers from 1 to {LONGEST:,}")
    return columns.astype(np.int64)


def require_support(lines: Lines, length: int) -> None:
    """Refuse a long map that only a few numbers speak for: one typo would cost gigabytes."""
    if length > max(_ALWAYS_BELIEVED, _RESIDUES_PER_PAIR * len(lines)):
        cause = f"the map would have {length:,} residues and only {len(lines):,} known pairs"
        raise FormatError(lines.source, f"{cause}; if that is right, give the target's sequence")


def as_scores(
    lines: Lines,
    numbers: NDArray[np.int64],
    values: NDArray[np.float64],
    sequence: str | None,
    positions: NDArray[np.int64],
    bins: NDArray[np.float64] | None = None,
) -> Scores:
    """Put each line's score, and its distance bins, in a map of `positions`."""
    length = len(positions)
    if len(outside := np.argwhere(~np.isin(numbers, positions))):
        cause = f"the pair {quoted(lines[outside[0, 0]])} lies outside the sequence"
        raise lines.error(outside[0, 0], f"{cause} of {length} residues")
    job = f"a contact map of {length:,} residues from {lines.source}"
    require_memory(16 * length**2 * (1 if bins is None else 1 + DISTANCE_BINS), job)
    rows = np.searchsorted(positions, numbers).T
    pairs, scores = (rows.min(axis=0), rows.max(axis=0)), values.astype(np.float32)
    matrix = _symmetric(length, pairs, scores)
    if len(clashes := np.flatnonzero(~np.isclose(matrix[pairs], scores, equal_nan=True))):
        cause = f"the pair {quoted(lines[clashes[0]])} is listed again with another score"
        raise lines.error(clashes[0], cause)
    distances = None if bins is None else _symmetric(length, pairs, bins.astype(np.float32))
    return Scores(matrix, sequence, positions, distances)


def render_lines(layout: bytes, columns: Sequence[NDArray[np.generic]]) -> Iterator[bytes]:
    """Yield, in pieces, `layout` filled in with each row of the columns."""
    for start in range(0, len(columns[0]), _PAIRS_PER_CHUNK):
        chunk = (column[start : start + _PAIRS_PER_CHUNK].tolist() for column in columns)
        yield b"".join(map(layout.__mod__, zip(*chunk, strict=True)))


def _symmetric(length: int, pairs: Pairs, values: NDArray[np.float32]) -> NDArray[np.float32]:
    array = np.full((length, length, *values.shape[1:]), np.nan, np.float32)
    array[pairs] = array[pairs[::-1]] = values
    return array
