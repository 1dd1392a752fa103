"""CASP's RR format, and the bare lists of pairs that PSICOV and others write in its style."""

import re
import textwrap
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError, InputError
from protcontact.formats.fields import read_numbers, require
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import Lines
from protcontact.formats.pair_lists import (
    as_scores,
    render_lines,
    require_support,
    residue_numbers,
)
from protcontact.formats.pair_scores import Scores
from protcontact.formats.positions import format_positions, parse_positions
from protcontact.formats.streams import quoted
from protcontact.kernels.distances import CONTACT_BINS, DISTANCE_BINS
from protcontact.kernels.ranking import Pairs

SCORE_COLUMN = {3: 2, 5: 4, 3 + DISTANCE_BINS: 2}
"""Where the score is, by the number of fields in a pair's line."""

_CLASSIC_LINE = b"%d %d 0 8 %.*f\n"
_KEYWORDS = {b"PFRMAT", b"TARGET", b"AUTHOR", b"METHOD", b"REMARK", b"RMODE", b"MODEL", b"PARENT"}
_ENDS = (b"END", b"ENDMDL")
_REMARK = re.compile(rb"REMARK\s+(?:SEQ\s+(?P<sequence>[A-Z]+)|POSITIONS\s+(?P<ranges>[\d,-]+))")


def parse(lines: Lines, target_length: int | None) -> tuple[Scores, bool]:
    """Read the first model, and say whether the file allows for a longer target.

    A file that does not say which residues it covers ends at `target_length`, or failing that at
    the last residue listed.
    """
    is_pair = lines.starting_with(b"0123456789")
    start = int(is_pair.argmax()) if is_pair.any() else len(lines)
    own, ranges = _header(lines, start)
    listed = _pair_lines(lines, is_pair, start)
    width = len(listed[0].split()) if len(listed) else 3
    if width not in SCORE_COLUMN:
        layouts = "'i j 0 8 p', 'i j p' or 'i j p0 p1 ... p10'"
        raise listed.error(0, f"expected {layouts}, not {quoted(listed[0])}")
    table = read_numbers(listed, width)
    numbers, bins = residue_numbers(listed, table[:, :2]), table[:, 3:] if width > 5 else None
    if bins is not None:
        rule = "the probabilities of distances must lie between 0 and 1"
        require(listed, (bins < 0) | (bins > 1), rule)
    length = target_length or int(numbers.max(initial=0))
    sequence, positions = _residues(lines, own, ranges, length)
    if not (own or target_length):
        require_support(listed, len(positions))
    scores = as_scores(listed, numbers, table[:, SCORE_COLUMN[width]], sequence, positions, bins)
    return scores, bool(ranges)


def render(
    scores: Scores, pairs: Pairs, rmode: int | None, header: dict[str, str]
) -> Iterator[bytes]:
    """Yield the file of some ranked pairs. `header` holds TARGET, AUTHOR and METHOD."""
    lines = _header_lines(scores, None if rmode is None else int(rmode), header)
    yield "".join(f"{line}\n" for line in lines).encode(errors="replace")
    if rmode == 2 and scores.distances is not None:
        thousandths = _thousandths(scores.distances[pairs])
        order = np.argsort(-thousandths[:, 0], kind="stable")
        numbers = [scores.positions[rows[order]] for rows in pairs]
        layout = b"%d %d" + b" %.3f" * (1 + DISTANCE_BINS) + b"\n"
        yield from render_lines(layout, [*numbers, *(thousandths[order].T / 1000)])
    else:
        yield from _exact_lines(b"%d %d %.*f\n" if rmode else _CLASSIC_LINE, scores, pairs)
    yield b"END\n"


def render_bare(scores: Scores, pairs: Pairs) -> Iterator[bytes]:
    """Yield DeepMetaPSICOV's layout: classic pair lines alone, in the order of i, then j."""
    order = np.argsort(pairs[0] * len(scores.matrix) + pairs[1])
    return _exact_lines(_CLASSIC_LINE, scores, (pairs[0][order], pairs[1][order]))


def _exact_lines(layout: bytes, scores: Scores, pairs: Pairs) -> Iterator[bytes]:
    values, numbers = scores.matrix[pairs], [scores.positions[rows] for rows in pairs]
    return render_lines(layout, [*numbers, _decimals(values), values])


def _header(lines: Lines, start: int) -> tuple[str, str]:
    """Return the sequence and the ranges of residue numbers, each empty if the file has none."""
    found = {"sequence": bytearray(), "ranges": bytearray()}
    residues, in_model = bytearray(), False
    for index, text in enumerate(lines.select(slice(start))):
        words = text.upper().split()
        if start == len(lines) and index == start - 1 and words[0] in _ENDS:
            break
        if remark := _REMARK.fullmatch(text):
            found[str(remark.lastgroup)] += remark[str(remark.lastgroup)]
        # The last line of a sequence can spell a keyword.
        elif words[0] in _KEYWORDS and not (in_model and len(words) == 1):
            if words[0] == b"PFRMAT" and words[1:] != [b"RR"]:
                raise lines.error(index, f"expected 'PFRMAT RR', not {quoted(text)}")
            in_model |= words[0] == b"MODEL"
        elif (letters := b"".join(words)).isalpha() and (len(words) == 1 or text.isupper()):
            residues += letters
        else:
            cause = f"{quoted(text)} is not a header line, a sequence or a pair of CASP's RR format"
            others = ", nor the start of a CCMpred, FreeContact, plmc or EVcouplings file"
            raise lines.error(index, cause + others * (index == 0))
    return (residues or found["sequence"]).decode(), found["ranges"].decode()


def _pair_lines(lines: Lines, is_pair: NDArray[np.bool_], start: int) -> Lines:
    """Return the first model's lines of pairs, which start at `start`."""
    for index in (start + np.flatnonzero(~is_pair[start:])).tolist():
        if (word := lines[index].upper().split()[0]) in (*_ENDS, b"MODEL"):
            return lines.select(is_pair & (np.arange(len(lines)) < index))
        if word != b"REMARK":
            raise lines.error(index, f"expected a pair of residues, not {quoted(lines[index])}")
    if start == len(lines) and lines[-1].upper() not in _ENDS:
        raise FormatError(lines.source, "the file lists no pairs of residues")
    if start < len(lines) and lines[0].upper().startswith(b"PFRMAT"):
        raise lines.error(-1, "the last line is not END; the file may be cut short")
    return lines.select(is_pair)


def _residues(
    lines: Lines, own: str, ranges: str, last: int
) -> tuple[str | None, NDArray[np.int64]]:
    """Return the sequence and the residue numbers that the map covers."""
    if not (own or ranges or last):
        raise FormatError(lines.source, "the file has neither pairs of residues nor a sequence")
    if len(own) > LONGEST:
        cause = f"the sequence has {len(own):,} residues, over the limit of {LONGEST:,}"
        raise FormatError(lines.source, cause)
    if not ranges:
        return own or None, np.arange(1, (len(own) or last) + 1, dtype=np.int64)
    listed = parse_positions(ranges, len(own) or LONGEST)
    if listed is None or listed[-1] > (len(own) or LONGEST):
        cause = f"REMARK POSITIONS {quoted(ranges)} does not list rising residues of the target"
        raise FormatError(lines.source, cause)
    return "".join(own[position - 1] for position in listed) if own else None, listed


def _header_lines(scores: Scores, rmode: int | None, header: dict[str, str]) -> Iterator[str]:
    yield "PFRMAT RR"
    for keyword, text in header.items():
        printable = "".join(sign if sign.isprintable() else " " for sign in text).split()
        if not printable:
            raise InputError(f"{keyword.lower()} must not be blank")
        joined = " ".join(printable)
        yield from (
            f"{keyword} {line}"
            for line in (textwrap.wrap(joined, 72) if keyword == "METHOD" else [joined])
        )
    positions = scores.positions
    if scores.sequence is None or positions[-1] != len(positions):
        yield from (f"REMARK POSITIONS {line}" for line in _cut(format_positions(positions)))
    # Indices count along the whole target, so residues that the map leaves out are written as X.
    target = ""
    if scores.sequence is not None:
        letters = dict(zip(positions.tolist(), scores.sequence, strict=True))
        target = "".join(letters.get(position, "X") for position in range(1, positions[-1] + 1))
    if rmode is None:
        yield from ("MODEL 1", *_cut(target))
    else:
        yield from (*(f"REMARK SEQ {line}" for line in _cut(target)), f"RMODE {rmode}", "MODEL 1")


def _cut(text: str) -> list[str]:
    return [text[start : start + 50] for start in range(0, len(text), 50)]


def _decimals(values: NDArray[np.float32]) -> NDArray[np.int64]:
    """Return the fewest decimals, from 3 on, with which each value reads back exactly."""
    decimals = np.full(len(values), 3)
    inexact = np.arange(len(values))
    while len(inexact):
        rounded = values[inexact].astype(np.float64).round(decimals[inexact[0]])
        inexact = inexact[rounded.astype(np.float32) != values[inexact]]
        decimals[inexact] += 1
    return decimals


def _thousandths(distances: NDArray[np.float32]) -> NDArray[np.int64]:
    """Return p0 and the ten bins. Rounding running sums keeps p0 = p1 + p2 + p3, and the total."""
    running = np.rint(1000 * distances.cumsum(axis=1, dtype=np.float64).clip(0, 1)).astype(np.int64)
    return np.column_stack([running[:, CONTACT_BINS - 1], np.diff(running, axis=1, prepend=0)])
