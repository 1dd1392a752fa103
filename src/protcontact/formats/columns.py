"""What every profile format is read to, and the tables of numbers that they share."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import AMINO_ACIDS
from protcontact.errors import FormatError
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import Lines
from protcontact.formats.streams import quoted

ALPHABETICAL = "".join(sorted(AMINO_ACIDS))
SUM_TOLERANCE = 0.02
"""How far from 1 the probabilities at a position may sum, as files round them."""


class Columns(TypedDict):
    """A profile as plain values: the arguments of `Profile`."""

    sequence: str
    probabilities: NDArray[np.floating]
    name: NotRequired[str]
    transitions: NotRequired[NDArray[np.floating] | None]
    neff: NotRequired[NDArray[np.floating] | None]
    gap_neff: NotRequired[NDArray[np.floating] | None]
    secondary_structure: NotRequired[Mapping[str, str]]
    positions: NotRequired[NDArray[np.int64] | None]


def in_standard_order(values: NDArray[np.floating], letters: str) -> NDArray[np.floating]:
    """Pick the 20 amino acids from columns that `letters` name."""
    return values[:, [letters.index(letter) for letter in AMINO_ACIDS]]


def find_line(lines: Lines, *words: bytes) -> int:
    """Return the first line that starts with these words."""
    for index, line in enumerate(lines):
        if tuple(line.upper().split(maxsplit=len(words))[: len(words)]) == words:
            return index
    start = b" ".join(words).decode()
    raise FormatError(lines.source, f"no line starts with {start!r}; the file may be cut short")


def whole_number(lines: Lines, index: int, field: int) -> int:
    """Return a count of positions from a header line."""
    words = lines[index].split()
    if len(words) <= field or not words[field].isdigit() or not 0 < float(words[field]) <= LONGEST:
        cause = f"expected a length from 1 to {LONGEST:,}, not {quoted(lines[index])}"
        raise lines.error(index, cause)
    return int(float(words[field]))  # int alone refuses thousands of leading zeros


def check_body(lines: Lines, first: int, lines_each: int, length: int) -> int:
    """Check that `length` positions and a closing ``//`` follow line `first`; return its place."""
    is_end = lines.starting_with(b"/")[first:]
    if not is_end.any():
        found = max(0, len(lines) - first) // lines_each
        cause = f"the file is cut short: it ends without '//', after {found} of {length} positions"
        raise lines.error(len(lines) - 1, cause)
    end = first + int(is_end.argmax())
    if (end - first) % lines_each:
        raise lines.error(end, f"a line is missing or extra: each position takes {lines_each}")
    if (found := (end - first) // lines_each) != length:
        raise lines.error(
            end, f"the header gives a length of {length}, but {found} positions follow"
        )
    if end + 1 < len(lines):
        raise lines.error(end + 1, "more follows the end of the profile; put one in each file")
    return end


def split_rows(lines: Lines, rows: range) -> list[list[bytes]]:
    """Return the fields of some lines. ``*`` becomes infinity, the cost of probability 0."""
    part = lines.select(slice(rows.start, rows.stop, rows.step))
    # Narrow columns let negative numbers touch.
    return [line.replace(b"*", b"inf").replace(b"-", b" -").split() for line in part]


def numbers(
    lines: Lines, rows: range, fields: Sequence[list[bytes]], wanted: slice, counts: range
) -> NDArray[np.floating]:
    """Return the `wanted` fields of each row, which has one of `counts` fields in all."""
    for row, found in zip(rows, map(len, fields), strict=True):
        if found not in counts:
            raise lines.error(row, f"expected {counts[0]} fields, not {found}")
    try:
        cells = chain.from_iterable(row[wanted] for row in fields)
        return np.fromiter(map(float, cells), np.float64).reshape(len(rows), -1)
    except ValueError:
        for row, words in zip(rows, fields, strict=True):
            for word in words[wanted]:
                try:
                    float(word)
                except ValueError:
                    raise lines.error(row, f"{quoted(word)} is not a number") from None
        raise


def residues(lines: Lines, rows: range, letters: Sequence[bytes]) -> str:
    """Join the letter of each row. A gap or a stop in its place is an unknown residue."""
    for row, letter in zip(rows, letters, strict=True):
        if len(letter) != 1 or not (letter.isalpha() or letter in b"-."):
            raise lines.error(row, f"{quoted(letter)} is not a residue")
    return b"".join(letters).decode().upper().replace("-", "X").replace(".", "X")


def check_numbering(lines: Lines, rows: range, found: NDArray[np.floating]) -> None:
    """Check that the rows count up from 1."""
    wrong = found != np.arange(1, len(found) + 1)
    reject(lines, rows, wrong, f"expected position {np.argmax(wrong) + 1}")


def check_sums(lines: Lines, rows: range, probabilities: NDArray[np.floating]) -> None:
    """Check that each row is a distribution, or all zeros."""
    reject(lines, rows, improper(probabilities), "the probabilities do not sum to 1")


def improper(probabilities: NDArray[np.floating]) -> NDArray[np.bool_]:
    """Mark the rows that sum neither to 1 nor, as where no residue is known, to 0."""
    sums = probabilities.sum(axis=1)
    return np.asarray(~(np.abs(sums - 1) <= SUM_TOLERANCE) & (sums != 0))


def reject(lines: Lines, rows: range, wrong: NDArray[np.bool_], cause: str) -> None:
    """Raise an error about the first row that is `wrong`, if any is."""
    if wrong.any():
        raise lines.error(rows[int(np.nonzero(wrong)[0][0])], cause)
