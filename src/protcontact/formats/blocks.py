"""Interleaved blocks of named pieces, as Stockholm and Clustal lay out their rows."""

import re

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.letters import RowText, encode
from protcontact.formats.lines import Lines
from protcontact.formats.rows import PackedNames, Rows
from protcontact.formats.streams import quoted
from protcontact.kernels.parsing import compare_spans, join_spans, take_word

_BLANK_LINE = re.compile(rb"(?>\r\n|\r|\n)[ \t\0]*[\r\n]")


def join_blocks(lines: Lines, *, with_counts: bool = False) -> Rows:
    """Join each row's pieces, a line each. Lower case is a residue like any other.

    A line holds a name and letters. `with_counts`, a number may follow.
    """
    if not len(lines):
        raise FormatError(lines.source, "the alignment has no rows")
    lines.require_memory(per_byte=1, per_line=128)
    names, pieces = _split(lines, with_counts)
    depth = _depth(lines, names)
    _check_names(names, depth)
    _check_widths(names, pieces, depth)

    by_row = pieces.spans.reshape(-1, depth, 2).swapaxes(0, 1).reshape(-1, 2)
    ends = np.cumsum(by_row[:, 1] - by_row[:, 0])
    joined = np.empty(ends[-1], np.uint8)
    join_spans(lines.text, np.ascontiguousarray(by_row), joined)
    row_ends = ends.reshape(depth, -1)[:, -1]

    def error_at(offset: int, cause: str) -> FormatError:
        return lines.error_at(by_row[np.searchsorted(ends, offset, side="right"), 0], cause)

    spans = np.column_stack([np.append(0, row_ends[:-1]), row_ends])
    text = RowText(joined, spans, PackedNames(lines.text, names.spans[:depth]), error_at)
    return encode(text, lower_case="residues")


def _split(lines: Lines, with_counts: bool) -> tuple[Lines, Lines]:
    """Return the name and the letters of each line."""
    rest = lines.spans.copy()
    names, pieces, counts = (Lines(lines.source, lines.text, rest.copy()) for _ in range(3))
    take_word(lines.text, rest, names.spans)
    take_word(lines.text, rest, pieces.spans)
    is_wrong = _sizes(pieces.spans) == 0
    if with_counts:
        take_word(lines.text, rest, counts.spans)
        counted = _sizes(counts.spans) > 0
        is_wrong[counted] |= ~counts.select(counted).starting_with(b"0123456789")
    if (index := _first(is_wrong | (_sizes(rest) > 0))) is not None:
        raise lines.error(index, f"expected a name and its residues, not {quoted(lines[index])}")
    return names, pieces


def _depth(lines: Lines, names: Lines) -> int:
    """Count the rows of the first block, in which names may repeat."""
    repeats = np.flatnonzero(_repeated(names, 1))[1:]
    for index in repeats:
        between = lines.text[lines.spans[index - 1, 1] : lines.spans[index, 0]].tobytes()
        if _BLANK_LINE.search(between):
            return int(index)
    # No blank line parts the blocks, so they show only as a list of names that starts again.
    period = int(repeats[0]) if len(repeats) else 0
    return period if 1 < period <= len(names) / 2 and _repeated(names, period).all() else len(names)


def _check_names(names: Lines, depth: int) -> None:
    if (index := _first(~_repeated(names, depth))) is not None:
        row = index % depth
        cause = f"expected row {row + 1} ({quoted(names[row])}), not {quoted(names[index])}"
        raise names.error(index, cause)
    if row := len(names) % depth:
        cause = f"the last block ends before row {row + 1} ({quoted(names[row])})"
        raise names.error(-1, f"{cause}; the file may be cut short")


def _check_widths(names: Lines, pieces: Lines, depth: int) -> None:
    ends_in_stop = pieces.text[pieces.spans[:, 1] - 1] == ord("*")
    widths = (_sizes(pieces.spans) - ends_in_stop).reshape(-1, depth)
    if (index := _first((widths != widths[:, :1]).ravel())) is not None:
        block, row = divmod(index, depth)
        raise names.error(
            index,
            f"row {row + 1} ({quoted(names[index])}) has {widths[block, row]} columns in this "
            f"block where the query has {widths[block, 0]}",
        )


def _repeated(names: Lines, period: int) -> NDArray[np.bool_]:
    """Mark the names that are what they would be if the first `period` went round and round."""
    same = np.empty(len(names), np.bool_)
    compare_spans(names.text, names.spans, period, same)
    return same


def _sizes(spans: NDArray[np.int64]) -> NDArray[np.int64]:
    return spans[:, 1] - spans[:, 0]


def _first(marks: NDArray[np.bool_]) -> int | None:
    return int(marks.argmax()) if marks.any() else None
