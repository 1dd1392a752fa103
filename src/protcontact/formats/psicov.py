"""PSICOV alignments: one row a line, without names."""

from collections.abc import Iterator

from protcontact.errors import FormatError
from protcontact.formats.letters import RowText, encode
from protcontact.formats.lines import Lines
from protcontact.formats.rows import Rows


def parse(lines: Lines) -> Rows:
    """Read each line as a row. As in PSICOV and CCMpred, a gap in the first keeps its column."""
    _, lines = lines.split_comments()
    if not len(lines):
        raise FormatError(lines.source, "the file holds comments and no sequence")
    text = RowText(lines.text, lines.spans, ("",) * len(lines), lines.error_at)
    return encode(text, if_ambiguous="residues", every_column=True)


def render(rows: Rows) -> Iterator[bytes]:
    """Yield the lines."""
    return (letters + b"\n" for letters in rows.letters())
