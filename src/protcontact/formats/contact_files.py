"""Reading and writing a contact map in whichever format."""

import os
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from protcontact.errors import FormatError, InputError
from protcontact.formats import casp_rr, ccmpred, contact_npz, coupling_lists, restraints
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import Lines
from protcontact.formats.matching import is_numbered_from_one, onto_native
from protcontact.formats.pair_scores import Scores, checked_scores
from protcontact.formats.sequences import checked_sequence, first_difference
from protcontact.formats.streams import (
    Destination,
    Source,
    name_of,
    read_bytes,
    suffix_of,
    write_bytes,
)
from protcontact.formats.suffixes import OF_CONTACTS, format_of
from protcontact.kernels.ranking import Count, Separation, best_pairs, pair_count, pairs_within
from protcontact.memory import require_memory

_READABLE = ("rr", "ccmpred", "freecontact", "plmc", "evcouplings", "npz")
# The pairs that each format of lines lists by default: how many, and the least separation.
_LISTED = {"rr": (None, 1), "deepmetapsicov": (None, 2), "rosetta": ("L", 6), "pymol": ("L", 6)}


class Writing(NamedTuple):
    """The options of `ContactMap.write`."""

    format: str | None
    rmode: int | None
    header: dict[str, str]
    max_pairs: Count | None
    separation: Separation | None
    chain: str | None


def read_contacts(source: Source, sequence: str | None, format: str | None) -> Scores:
    """Read a path or a stream, along `sequence` if given; without a `format`, content decides."""
    if format in ("deepmetapsicov", "psicov"):
        format = "rr"
    if format is not None and format not in _READABLE:
        raise InputError(f"cannot read the format {format!r}; choose from {', '.join(_READABLE)}")
    given = None if sequence is None else checked_sequence(sequence)
    name, content = name_of(source), read_bytes(source)
    if format == "npz" or (format is None and contact_npz.is_archive(content)):
        found, may_be_part = contact_npz.parse(content, name), False
    else:
        found, may_be_part = _parse_text(Lines.of(name, content), given, format)
    try:
        found = checked_scores(*found)
    except InputError as error:
        raise FormatError(name, str(error)) from error
    if given is None:
        return found
    return _along(found, given, name, may_be_part or not is_numbered_from_one(found))


def write_contacts(scores: Scores, destination: Destination, options: Writing) -> None:
    """Write to a path or a stream. Without a format the suffix decides, and RR is the default."""
    format = options.format
    if format is None:
        suffix = suffix_of(name_of(destination)) if options.rmode is None else ".rr"
        format = format_of(suffix, OF_CONTACTS) or "rr"
    if format not in OF_CONTACTS:
        raise InputError(
            f"cannot write the format {format!r}; choose from {', '.join(OF_CONTACTS)}"
        )
    for option, applies in (
        ("rmode", format == "rr"),
        ("chain", format == "pymol"),
        ("max_pairs", format in _LISTED),
        ("separation", format in _LISTED),
    ):
        if getattr(options, option) is not None and not applies:
            raise InputError(f"{option} does not apply to the format {format!r}")
    is_path = isinstance(destination, str | os.PathLike)
    if format == "npz" and not is_path and hasattr(destination, "encoding"):
        raise InputError("npz is binary; give a path, or a stream that is open in binary mode")
    write_bytes(_render(scores, format, options), destination)


def _render(scores: Scores, format: str, options: Writing) -> Iterable[bytes]:
    if format == "npz":
        return [contact_npz.render(scores)]
    if format == "ccmpred":
        return ccmpred.render(scores)
    if options.rmode not in (None, 1, 2):
        raise InputError(f"rmode must be None, 1 or 2, not {options.rmode!r}")
    if (last := scores.positions[-1]) > LONGEST:
        raise InputError(f"the residue number {last:,} is over the limit of {LONGEST:,}; use npz")
    require_memory(48 * scores.matrix.size, f"listing the pairs of {len(scores.matrix):,} residues")
    usual_count, usual_separation = _LISTED[format]
    count = usual_count if options.max_pairs is None else options.max_pairs
    separation = usual_separation if options.separation is None else options.separation
    known = pairs_within(scores.positions, separation) & ~np.isnan(scores.matrix)
    if options.rmode == 2:
        if scores.distances is None:
            raise InputError("RMODE 2 lists distances, and this map has none; use rmode=1")
        known &= ~np.isnan(scores.distances).any(axis=2)
    most = None if count is None else pair_count(count, len(scores.matrix))
    pairs = best_pairs(scores.matrix, known, most)
    if format == "rr":
        return casp_rr.render(scores, pairs, options.rmode, options.header)
    if not len(pairs[0]):
        raise InputError(f"the map has no known pair at separation={separation!r} to write")
    if format == "deepmetapsicov":
        return casp_rr.render_bare(scores, pairs)
    if format == "rosetta":
        return restraints.render_rosetta(scores, pairs)
    return restraints.render_pymol(scores, pairs, options.header["TARGET"], options.chain)


def _parse_text(everything: Lines, given: str | None, format: str | None) -> tuple[Scores, bool]:
    """Return the map, and whether the target may go on past its last residue."""
    comments, lines = everything.split_comments()
    if not len(lines):
        raise FormatError(lines.source, "the file lists no pairs of residues")
    format, length = format or _format_of(lines), None if given is None else len(given)
    if format == "rr":
        return casp_rr.parse(lines, length)
    if format == "ccmpred":
        return ccmpred.parse(lines, comments), False
    if format == "evcouplings":
        return coupling_lists.parse_table(lines, comments, length), True
    return coupling_lists.parse_list(lines, length), True


def _format_of(lines: Lines) -> str:
    first = lines[0]
    if coupling_lists.is_list(first):
        return "freecontact"
    try:
        numbers = [float(field) for field in first.split()]
    except ValueError:
        return "evcouplings" if coupling_lists.is_table(first) else "rr"
    is_square = len(numbers) == len(lines)
    names_residues = len(numbers) > 1 and all(n >= 1 and n.is_integer() for n in numbers[:2])
    if len(numbers) in casp_rr.SCORE_COLUMN:
        is_pair = names_residues and numbers[0] != numbers[1]
        return "ccmpred" if is_square and not is_pair and _is_symmetric(lines) else "rr"
    return "ccmpred" if is_square or not names_residues or len(numbers) > 20 else "rr"


def _is_symmetric(lines: Lines) -> bool:
    """Tell a small matrix from as many pairs, even if those are faulty, by its first two rows."""
    try:
        above, below = float(lines[0].split()[1]), float(lines[1].split()[0])
    except ValueError:
        return False
    return bool(np.isclose(above, below, rtol=1e-2, atol=1e-4, equal_nan=True))


def _along(found: Scores, given: str, name: str, may_be_part: bool) -> Scores:
    """Return the map with the given sequence, which is either its own residues or the target."""
    length, positions = len(found.positions), found.positions
    if len(given) == length:
        letters = given
    elif may_be_part and len(given) >= positions[-1]:
        letters = "".join(given[number - 1] for number in positions)
    else:
        span = "" if is_numbered_from_one(found) else f" (numbers {positions[0]}-{positions[-1]})"
        cause = f"it has {length} residues{span} and the given one has {len(given)}"
        raise FormatError(name, f"the file does not fit the sequence: {cause}")
    if (own := found.sequence) and (index := first_difference(own, letters)) is not None:
        cause = f"residue {positions[index]} is {own[index]}, but {letters[index]} was given"
        raise FormatError(name, cause)
    if len(given) == length:
        return found._replace(sequence=given)
    target = found._replace(sequence=given, positions=np.arange(1, len(given) + 1))
    return target._replace(
        matrix=onto_native(found.matrix, found, target)[0],
        distances=None
        if found.distances is None
        else onto_native(found.distances, found, target)[0],
    )
