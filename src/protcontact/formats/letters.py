"""From the letters of rows to codes, deciding on the way what lower case means."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from protcontact.alphabet import GAP, LETTERS
from protcontact.errors import InputError
from protcontact.formats.limits import DEEPEST, LONGEST
from protcontact.formats.rows import Rows
from protcontact.formats.streams import quoted
from protcontact.kernels.parsing import INVALID, SKIP, translate_rows
from protcontact.memory import require_memory

LowerCase = Literal["insertions", "residues"]
"""Lower case and dots lie between the columns (A3M, A2M), or are residues and gaps like others."""

_UPPER = LETTERS.encode()
_LOWER = _UPPER.lower().replace(b"-", b".")
_BLANK = b" \t\r\n\v\f\0\x1a"


def _table(upper: Sequence[int] | int, lower: Sequence[int] | int) -> NDArray[np.uint8]:
    table = np.full(256, INVALID, np.uint8)
    table[list(_BLANK)], table[list(_UPPER)], table[list(_LOWER)] = SKIP, upper, lower
    return table


_CODES = range(len(LETTERS))
_TABLES = {"insertions": _table(_CODES, SKIP), "residues": _table(_CODES, _CODES)}
_IS_INSERTION = _table(0, 1)


@frozen(eq=False)
class RowText:
    """Rows whose place in a text is known, and whose letters are still unchecked.

    Attributes
    ----------
    text : ndarray of uint8
        The bytes that hold the rows.
    spans : ndarray of int64, shape (depth, 2)
        Where each row starts and ends.
    names : sequence of str
        Each row's header.
    error_at : callable
        Makes the error for an offset in `text` and a cause.
    """

    text: NDArray[np.uint8]
    spans: NDArray[np.int64]
    names: Sequence[str]
    error_at: Callable[[int, str], InputError]

    def letters(self, row: int) -> bytes:
        """Return a row as it was written."""
        start, end = self.spans[row]
        return self.text[start:end].tobytes()

    def error(self, row: int, cause: str, offset: int = 0) -> InputError:
        """Return an error that names a row."""
        name = f" ({quoted(self.names[row])})" if self.names[row] else ""
        return self.error_at(int(self.spans[row, 0]) + offset, f"row {row + 1}{name} {cause}")


@frozen(eq=False)
class _Reading:
    lower_case: LowerCase
    codes: NDArray[np.uint8]
    widths: NDArray[np.int64]
    misfits: NDArray[np.intp]


def encode(
    rows: RowText,
    *,
    lower_case: LowerCase | None = None,
    if_ambiguous: LowerCase | None = None,
    every_column: bool = False,
) -> Rows:
    """Check and translate the rows, and keep the columns of the query's residues or `every_column`.

    Unless `lower_case` says what lower case means, the meaning under which the rows line up is
    taken, and `if_ambiguous` where they line up differently under both.
    """
    if len(rows.spans) > DEEPEST:
        raise rows.error(DEEPEST, f"is over the limit of {DEEPEST:,} rows; filter the alignment")
    query = rows.letters(0).translate(None, _BLANK).removesuffix(b"*")
    if query.translate(None, _UPPER + _LOWER):
        raise _invalid_character(rows, 0)
    if not query.strip(b"-."):
        raise rows.error(0, "is the query and has no residues")
    if (length := len(query if every_column else query.translate(None, b"-."))) > LONGEST:
        raise rows.error(0, f"has {length:,} residues, over the limit of {LONGEST:,}")
    if lower_case == "insertions" and query.islower():
        raise rows.error(0, "is all insertions (lower case); pass format='fasta' for residues")

    if lower_case is None and not query.islower():
        reading = _best_reading(rows, query, if_ambiguous)
    else:
        reading = _read(rows, query, lower_case or "residues")
    if len(reading.misfits):
        raise _misfit(rows, reading)

    codes = reading.codes
    if not every_column and not (has_residue := codes[0] != GAP).all():
        require_memory(len(codes) * int(has_residue.sum()), _job(rows))
        codes = codes.compress(has_residue, axis=1)
    dropped = b"-." if not every_column else b"." * (reading.lower_case == "insertions")
    residues = np.frombuffer(query.translate(None, dropped), np.uint8)
    positions = 1 + np.flatnonzero(_TABLES[reading.lower_case][residues] != SKIP)
    return Rows(codes, rows.names, positions.astype(np.int64), (len(positions),))


def _read(rows: RowText, query: bytes, lower_case: LowerCase) -> _Reading:
    width = len(query if lower_case == "residues" else query.translate(None, _LOWER))
    codes, widths = _translated(rows, _TABLES[lower_case], width)
    return _Reading(lower_case, codes, widths, np.flatnonzero(widths != width))


def _translated(
    rows: RowText, table: NDArray[np.uint8], width: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    depth = len(rows.spans)
    require_memory(min(depth * width, len(rows.text)) + 32 * depth, _job(rows))
    return translate_rows(rows.text, rows.spans, table, width)


def _job(rows: RowText) -> str:
    return f"reading an alignment of {len(rows.spans):,} rows"


def _best_reading(rows: RowText, query: bytes, if_ambiguous: LowerCase | None) -> _Reading:
    first = _read(rows, query, "residues" if b"." in query else "insertions")
    if query.isupper() and not len(first.misfits):
        return first
    second = _read(rows, query, "insertions" if b"." in query else "residues")
    if len(first.misfits) or len(second.misfits):
        return min(first, second, key=lambda reading: len(reading.misfits))
    meaning = _settle_tie(rows, len(query), if_ambiguous)
    return first if first.lower_case == meaning else second


def _settle_tie(rows: RowText, width: int, if_ambiguous: LowerCase | None) -> LowerCase:
    """Choose for a query in mixed case when the rows line up under both meanings."""
    is_insertion, _ = _translated(rows, _IS_INSERTION, width)
    in_whole_columns = len(is_insertion) > 1 and not np.ptp(is_insertion, axis=0).any()
    # Dots pad the insertion columns of A2M, are plain gaps in FASTA, and are absent from A3M.
    if any(b"." in rows.letters(row) for row in range(len(rows.spans))):
        return "insertions" if in_whole_columns or len(is_insertion) == 1 else "residues"
    if if_ambiguous is not None:
        return if_ambiguous
    if in_whole_columns:
        return "insertions"
    raise rows.error(
        0,
        "mixes upper and lower case, and the rows line up whether lower case means insertions "
        "or residues; pass format='a3m' for insertions or format='fasta' for residues",
    )


def _misfit(rows: RowText, reading: _Reading) -> InputError:
    row = int(reading.misfits[0])
    if reading.widths[row] < 0:
        return _invalid_character(rows, row)
    cause = f"has {reading.widths[row]} columns where the query has {reading.widths[0]}"
    if reading.lower_case == "insertions" and rows.letters(row).translate(None, _UPPER + _BLANK):
        cause += ", not counting insertions (lower case and dots)"
    if row == len(rows.spans) - 1 and reading.widths[row] < reading.widths[0]:
        return rows.error(row, f"{cause}; the input may be cut short, or not aligned")
    return rows.error(row, f"{cause}; the sequences must be aligned")


def _invalid_character(rows: RowText, row: int) -> InputError:
    letters = rows.letters(row)
    offset = int(np.argmax(_IS_INSERTION[np.frombuffer(letters, np.uint8)] == INVALID))
    character = letters[offset : offset + 4].decode(errors="replace")[0]
    place = len(letters[:offset].translate(None, _BLANK)) + 1
    cause = f"has {character!r} at position {place}, which is neither a residue nor a gap"
    return rows.error(row, cause, offset)
