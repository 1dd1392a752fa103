"""Interleaved blocks of named pieces, as Stockholm and Clustal lay out their rows."""

from typing import NamedTuple

import numpy as np

from protcontact.errors import FormatError
from protcontact.formats.letters import RowText, encode
from protcontact.formats.lines import Lines, count_breaks
from protcontact.formats.rows import Rows
from protcontact.formats.streams import quoted


class Piece(NamedTuple):
    """One block's part of a row, and the index of its line."""

    line: int
    name: bytes
    letters: bytes


def join_blocks(lines: Lines, pieces: list[Piece]) -> Rows:
    """Join each row's pieces. Lower case is a residue like any other."""
    if not pieces:
        raise FormatError(lines.source, "the alignment has no rows")
    depth = _depth(lines, pieces)
    _check_blocks(lines, pieces, depth)
    by_row = [piece for row in range(depth) for piece in pieces[row::depth]]
    ends = np.cumsum([len(piece.letters) for piece in by_row], dtype=np.int64)
    row_ends = ends.reshape(depth, -1)[:, -1]

    def error_at(offset: int, cause: str) -> FormatError:
        return lines.error(by_row[np.searchsorted(ends, offset, side="right")].line, cause)

    text = RowText(
        np.frombuffer(bytearray().join(piece.letters for piece in by_row), np.uint8),
        np.column_stack([np.append(0, row_ends[:-1]), row_ends]),
        tuple(piece.name.decode(errors="replace") for piece in pieces[:depth]),
        error_at,
    )
    return encode(text, lower_case="residues")


def _depth(lines: Lines, pieces: list[Piece]) -> int:
    """Count the rows of the first block, in which names may repeat."""
    names = [piece.name for piece in pieces]
    repeats = [index for index, name in enumerate(names) if index and name == names[0]]
    for index in repeats:
        line = pieces[index].line
        before = lines.text[lines.spans[line - 1, 1] : lines.spans[line, 0]]
        if count_breaks(before.tobytes()) > 1:
            return index
    # No blank line parts the blocks, so they show only as a list of names that starts again.
    if repeats and repeats[0] > 1 and names[repeats[0] :] == names[: -repeats[0]]:
        return repeats[0] if len(names) >= 2 * repeats[0] else len(names)
    return len(names)


def _check_blocks(lines: Lines, pieces: list[Piece], depth: int) -> None:
    for index, piece in enumerate(pieces):
        row = index % depth
        if piece.name != pieces[row].name:
            cause = f"expected row {row + 1} ({quoted(pieces[row].name)}), not {quoted(piece.name)}"
            raise lines.error(piece.line, cause)
        found, expected = len(piece.letters.rstrip(b"*")), pieces[index - row].letters.rstrip(b"*")
        if found != len(expected):
            raise lines.error(
                piece.line,
                f"row {row + 1} ({quoted(piece.name)}) has {found} columns in this block "
                f"where the query has {len(expected)}",
            )
    if missing := len(pieces) % depth:
        cause = f"the last block ends before row {missing + 1} ({quoted(pieces[missing].name)})"
        raise lines.error(pieces[-1].line, f"{cause}; the file may be cut short")
