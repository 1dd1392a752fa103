"""Aligned FASTA, A2M and A3M: rows that follow ``>`` headers."""

import re
from collections.abc import Iterator

import numpy as np
from attrs import evolve
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.letters import LowerCase, RowText, encode
from protcontact.formats.lines import Lines
from protcontact.formats.positions import format_positions, parse_positions
from protcontact.formats.rows import PackedNames, Rows
from protcontact.formats.streams import quoted, suffix_of
from protcontact.formats.suffixes import OF_ALIGNMENTS

_ANNOTATION = re.compile(rb">(ss|sa|aa)_(pred|conf|dssp|cons)\b", re.IGNORECASE)
_CHAINS = re.compile(rb"#(\d{1,9}(?:,\d{1,9})*)\s+\d+(?:,\d+)*")
_POSITIONS = re.compile(rb"[ >](positions=(\d[\d,-]*))$")
_LOWER_CASE_BY_SUFFIX: dict[str, LowerCase] = {
    **dict.fromkeys([".a3m", ".a2m"], "insertions"),
    **dict.fromkeys(OF_ALIGNMENTS["fasta"], "residues"),
}


def parse(lines: Lines, lower_case: LowerCase | None = None) -> Rows:
    """Read the records, leaving out HH-suite's annotation rows."""
    lines.require_memory(per_byte=0, per_line=64)
    comments, lines = lines.split_comments()
    chains = _CHAINS.fullmatch(comments[0]) if len(comments) else None
    for start, end in comments.spans:
        lines.text[start:end] = ord(" ")  # a comment may lie within a wrapped row

    headers, bodies = _records(lines)
    first_header = lines.text[headers[0, 0] : headers[0, 1]].tobytes()
    if numbering := _POSITIONS.search(first_header):
        headers[0, 1] -= len(numbering[1])
    headers[:, 0] += 1
    text = RowText(lines.text, bodies, PackedNames(lines.text, headers), lines.error_at)
    by_suffix = _LOWER_CASE_BY_SUFFIX.get(suffix_of(lines.source))
    rows = encode(text, lower_case=lower_case, if_ambiguous=by_suffix)

    length = len(rows.positions)
    if numbering:
        positions = parse_positions(numbering[2].decode(), length)
        if positions is None or len(positions) != length:
            cause = f"{quoted(numbering[1])} does not list {length} rising residue numbers"
            raise text.error_at(headers[0, 0], cause)
        rows = evolve(rows, positions=positions)
    if chains:
        rows = evolve(rows, chain_lengths=tuple(map(int, chains[1].split(b","))))
        if sum(rows.chain_lengths) != length or 0 in rows.chain_lengths:
            cause = f"the chain lengths are {chains[1].decode()} but the query has {length} columns"
            raise comments.error(0, cause)
    return rows


def render_fasta(rows: Rows) -> Iterator[bytes]:
    """Yield the records, with the query's residue numbers in its header unless they are plain."""
    headers = (" ".join(name.splitlines()).encode(errors="replace") for name in rows.names)
    records = zip(headers, rows.letters(), strict=True)
    header, _ = next(records)
    if rows.positions[-1] != len(rows.positions):
        header = (header + b" positions=" + format_positions(rows.positions).encode()).lstrip()
    yield b">%b\n%b\n" % (header, rows.query)
    yield from map(b">%b\n%b\n".__mod__, records)


def render_a3m(rows: Rows) -> Iterator[bytes]:
    """Yield the records, after ColabFold's line of chain lengths if there are several chains."""
    if len(rows.chain_lengths) > 1:
        copies = ",".join("1" * len(rows.chain_lengths))
        yield f"#{','.join(map(str, rows.chain_lengths))}\t{copies}\n".encode()
    yield from render_fasta(rows)


def _records(lines: Lines) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the spans of the headers and of the rows that follow them."""
    if not len(lines):
        raise FormatError(lines.source, "the file holds comments and no sequence")
    if not lines[0].startswith(b">"):
        raise lines.error(0, f"expected a header that starts with '>', not {quoted(lines[0])}")
    starts, ends = lines.spans.T
    first = np.flatnonzero(lines.starting_with(b">"))
    last = np.append(first[1:], len(lines)) - 1

    maybe_annotation = np.flatnonzero(lines.text.take(starts[first] + 3, mode="clip") == ord("_"))
    if annotations := [row for row in maybe_annotation if _ANNOTATION.match(lines[first[row]])]:
        first, last = np.delete(first, annotations), np.delete(last, annotations)
    if not len(first):
        raise lines.error(0, "the file holds annotation rows and no sequence")

    row_starts = np.where(last > first, starts.take(first + 1, mode="clip"), ends[first])
    return lines.spans.take(first, axis=0), np.column_stack([row_starts, ends[last]])
