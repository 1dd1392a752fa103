"""Alignments in any format: which reader or writer a file needs.

The modules of the single formats load numba, so they are imported on first use.
"""

import re
from collections.abc import Iterable

import numpy as np

from protcontact.errors import InputError
from protcontact.formats.lines import Lines
from protcontact.formats.rows import Rows
from protcontact.formats.streams import Destination, Source, name_of, quoted, suffix_of, write_bytes
from protcontact.formats.suffixes import OF_ALIGNMENTS, format_of

_READABLE = ("a3m", "a2m", "fasta", "stockholm", "clustal", "psicov")
_STOCKHOLM = re.compile(rb"#\s*STOCKHOLM\s+\d", re.IGNORECASE)
_BARE_ROW = re.compile(rb"[A-Za-z.-][A-Za-z0-9.*?-]*")
_FILE_NAME = re.compile(r".+\.([a-z][a-z0-9]{1,8}|A[23]M|ALN|FASTA|STO|TXT)")


def read_alignment(source: Source, *, format: str | None = None) -> Rows:
    """Read a path or a stream; without a `format`, the content decides."""
    from protcontact.formats import clustal, fasta, psicov, stockholm

    chosen = None if format is None else _checked(format, _READABLE)
    lines = Lines.read(source, compiled=True)
    match chosen or _detect(lines):
        case "a3m" | "a2m":
            return fasta.parse(lines, "insertions")
        case "fasta":
            return fasta.parse(lines, "residues")
        case "stockholm":
            return stockholm.parse(lines)
        case "clustal":
            return clustal.parse(lines)
        case "psicov":
            return psicov.parse(lines)
        case _:
            return fasta.parse(lines)


def parse_sequences(sequences: Iterable[str], *, every_column: bool = False) -> Rows:
    """Turn aligned sequences, the query first, into rows by the same rules as a file's."""
    from protcontact.formats.letters import RowText, encode

    if isinstance(sequences, str | bytes) or not isinstance(sequences, Iterable):
        raise InputError(f"expected a list of sequences, not {type(sequences).__name__}")
    rows = [_row_bytes(sequence, row) for row, sequence in enumerate(sequences)]
    if not rows:
        raise InputError("there are no sequences; an alignment needs at least its query")
    # With dots as gaps, many file names would pass for a sequence.
    if len(rows) == 1 and _FILE_NAME.fullmatch(query := rows[0].decode()):
        raise InputError(
            f"{quoted(query)} looks like a file name, not a sequence; use Alignment.read for files"
        )
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int64)
    text = RowText(
        np.frombuffer(bytearray().join(rows), np.uint8),
        np.column_stack([bounds[:-1], bounds[1:]]),
        ("",) * len(rows),
        lambda offset, cause: InputError(cause),
    )
    return encode(text, if_ambiguous="residues", every_column=every_column)


def write_alignment(rows: Rows, destination: Destination, *, format: str | None = None) -> None:
    """Write to a path or a stream. Without a format the suffix decides, and a stream gets A3M."""
    from protcontact.formats import fasta, psicov

    renderers = {"a3m": fasta.render_a3m, "fasta": fasta.render_fasta, "psicov": psicov.render}
    if format is None:
        name = name_of(destination)
        format = format_of(suffix_of(name), OF_ALIGNMENTS)
        if format is None and not hasattr(destination, "write"):
            raise InputError(
                f"cannot tell which format to write from the name {name}; end it in "
                ".a3m, .fasta or .aln, or pass format='a3m', 'fasta' or 'psicov'"
            )
    write_bytes(renderers[_checked(format or "a3m", tuple(renderers))](rows), destination)


def _checked(format: str, known: tuple[str, ...]) -> str:
    if str(format).lower() not in known:
        raise InputError(f"format must be one of {', '.join(known)}, not {format!r}")
    return format.lower()


def _detect(lines: Lines) -> str | None:
    """Name the format, or return None for FASTA, A2M and A3M, which only their rows tell apart."""
    from protcontact.formats import clustal

    for index in range(len(lines)):
        line = lines[index]
        if _STOCKHOLM.match(line):
            return "stockholm"
        if line.startswith((b"#", b";")):
            continue
        if line.startswith(b">"):
            return None
        if clustal.TITLE.match(line):
            return "clustal"
        if _BARE_ROW.fullmatch(line):
            return "psicov"
        raise lines.error(
            index,
            f"{quoted(line)} does not start an alignment in a known format "
            "(A3M, A2M, aligned FASTA, Stockholm, Clustal, PSICOV)",
        )
    return None


def _row_bytes(sequence: str, row: int) -> bytes:
    if not isinstance(sequence, str):
        raise InputError(f"row {row + 1} must be a str, not {type(sequence).__name__}")
    letters = "".join(line.strip() for line in sequence.splitlines())
    # Blocks of ten in upper case are a common way to print a sequence; other words are prose.
    if " " in letters and not letters.isupper():
        raise InputError(f"row {row + 1} is text with spaces, not a sequence: {quoted(letters)}")
    return letters.encode(errors="replace")
