"""HH-suite's profiles: -1000 log2 of each probability, and 1000 times each Neff."""

import re
import textwrap
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import AMINO_ACIDS
from protcontact.formats import columns
from protcontact.formats.columns import ALPHABETICAL, Columns
from protcontact.formats.lines import Lines
from protcontact.formats.positions import format_positions, parse_positions

STRUCTURE_ROWS = ("ss_dssp", "sa_dssp", "ss_pred", "ss_conf")

_ZERO = 65535
_OWN_COMMENT = re.compile(rb"COM\s+protcontact positions=([\d,-]+) unknown=(\S*)")
# The background frequencies that the format's NULL line always holds.
_NULL = "3706 5728 4211 4064 4839 3729 4763 4308 4069 3323 5509 4640 4464 4937 4285 4423 3815 3783 6325 4665"  # noqa: E501
_TRANSITIONS = "M->M M->I M->D I->M I->I D->M D->D Neff Neff_I Neff_D"


def decode(sequence: str, scores: NDArray[np.number]) -> Columns:
    """Convert the file's (length, 30) integers, in which ``*`` is 65535 or more."""
    values = scores.astype(np.float64)
    probabilities = np.where(values < _ZERO, np.exp2(values.clip(max=_ZERO) / -1000), 0)
    neff = np.where(values[:, 27:] < _ZERO, values[:, 27:] / 1000, 0)
    return Columns(
        sequence=sequence,
        probabilities=columns.in_standard_order(probabilities, ALPHABETICAL),
        transitions=probabilities[:, 20:27],
        neff=neff[:, 0],
        gap_neff=neff[:, 1:],
    )


def parse(lines: Lines) -> Columns:
    """Read the one profile of a file."""
    length = columns.whole_number(lines, columns.find_line(lines, b"LENG"), 1)
    heading = columns.find_line(lines, b"HMM", b"A", b"C")
    end = columns.check_body(lines, heading + 3, 2, length)
    upper, lower = range(heading + 3, end, 2), range(heading + 4, end, 2)
    fields = columns.split_rows(lines, upper)
    emissions = columns.numbers(lines, upper, fields, slice(1, 22), range(23, 24))
    others = columns.numbers(
        lines, lower, columns.split_rows(lines, lower), slice(10), range(10, 11)
    )
    columns.check_numbering(lines, upper, emissions[:, 0])
    for rows, values in ((upper, emissions), (lower, others)):
        columns.reject(lines, rows, ~(values >= 0), "scores must be 0 or more")
    sequence = columns.residues(lines, upper, [row[0] for row in fields])
    profile = decode(sequence, np.hstack([emissions[:, 1:], others]))
    columns.check_sums(lines, upper, profile["probabilities"])
    _add_header(profile, lines, heading)
    return profile


def render(profile: Columns) -> Iterator[bytes]:
    """Yield the file. What the profile lacks is written as for a single sequence."""
    sequence, length = profile["sequence"], len(profile["sequence"])
    name = " ".join(profile["name"].split()) or "query"
    unknown = ",".join(key for key, value in profile.items() if value is None)
    transitions, neff = _or(profile["transitions"], np.eye(1, 7)), _or(profile["neff"], np.ones(1))
    positions = format_positions(np.asarray(profile["positions"]))
    header = [
        "HHsearch 1.5",
        f"NAME  {name}",
        f"COM   protcontact positions={positions} unknown={unknown}",
        f"LENG  {length} match states, {length} columns in multiple alignment",
        f"NEFF  {neff.mean():.1f}",
        "SEQ",
    ]
    for title, row in [*profile["secondary_structure"].items(), (name, sequence)]:
        header += [f">{title}", *textwrap.wrap(row, 100, break_on_hyphens=False)]
    header += [
        "#",
        "NULL   " + _NULL.replace(" ", "\t"),
        "HMM    " + "\t".join(ALPHABETICAL),
        "       " + _TRANSITIONS.replace(" ", "\t"),
        "       0\t*\t*\t0\t*\t0\t*\t*\t*\t*",
    ]
    yield "\n".join([*header, ""]).encode(errors="replace")

    order = [AMINO_ACIDS.index(letter) for letter in ALPHABETICAL]
    scores = np.empty((length, 30))
    with np.errstate(divide="ignore"):
        scores[:, :20] = -np.log2(profile["probabilities"][:, order])
        scores[:, 20:27] = -np.log2(transitions)
    scores[:, 27], scores[:, 28:] = neff, _or(profile["gap_neff"], np.zeros(2))
    integers = np.rint(1000 * scores).clip(0, _ZERO).astype(np.int64).tolist()
    for number, (letter, row_of) in enumerate(zip(sequence, integers, strict=True), 1):
        cells = ["*" if score == _ZERO else str(score) for score in row_of]
        upper, lower = "\t".join(cells[:20]), "\t".join(cells[20:])
        yield f"{letter} {number:<4} {upper}\t{number}\n       {lower}\t\n\n".encode()
    yield b"//\n"


def _or(values: NDArray[np.floating] | None, default: NDArray[np.floating]) -> NDArray[np.floating]:
    return default if values is None else values


def _add_header(profile: Columns, lines: Lines, heading: int) -> None:
    """Add the name, the secondary structure, and what `render` noted."""
    length = len(profile["sequence"])
    rows: dict[str, tuple[int, list[bytes]]] = {}
    row: list[bytes] = []
    for index, line in zip(range(heading), lines, strict=False):
        if line.startswith((b">", b"#")):
            row = []
            title = line[1:].decode(errors="replace").lower().split()[:1]
            if title and title[0] in STRUCTURE_ROWS:
                rows.setdefault(title[0], (index, row))
        elif line.upper().split()[0] == b"NAME" and "name" not in profile:
            profile["name"] = line[4:].strip().decode(errors="replace")
        elif own := _OWN_COMMENT.fullmatch(line):
            profile["positions"] = positions = parse_positions(own[1].decode(), length)
            if positions is None or len(positions) != length:
                raise lines.error(index, f"expected {length} rising residue numbers")
            for key in ("transitions", "neff", "gap_neff"):
                if key.encode() in own[2].split(b","):
                    profile[key] = None
        else:
            row.append(line)
    structure = {}
    for name, (index, parts) in rows.items():
        structure[name] = _match_columns(b"".join(parts), length)
        if len(structure[name]) != length:
            raise lines.error(index, f"{name} has {len(structure[name])} positions, not {length}")
    profile["secondary_structure"] = structure


def _match_columns(row: bytes, length: int) -> str:
    """Drop insertions (lower case and dots), which rows taken from an A3M file may have."""
    kept = row if len(row) == length else re.sub(rb"[a-z.\s]", b"", row)
    return kept.decode(errors="replace").upper()
