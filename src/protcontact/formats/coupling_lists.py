"""Pairs that carry their residues' letters: FreeContact's and plmc's lists, EVcouplings' CSV."""

import re

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.fields import read_fields, require, require_finite
from protcontact.formats.lines import Lines
from protcontact.formats.pair_lists import as_scores, require_support, residue_numbers
from protcontact.formats.pair_scores import Scores
from protcontact.formats.streams import quoted

_LIST_LINE = re.compile(rb"\d+\s+[A-Za-z*.-]\s+\d+\s+[A-Za-z*.-]\s")
_DELIMITER = re.compile("[,;\t]")
_SPREADSHEET_ERROR = re.compile(rb"#(N/A|[A-Z/0]+[!?])[,;\t]")
_MOST_COLUMNS = 1000
_SCORE_TITLES = ("cn", "score", "probability")
_UNKNOWN = ord("X")


def is_list(first_line: bytes) -> bool:
    """Whether a line starts as ``1 G 2 F``."""
    return bool(_LIST_LINE.match(first_line))


def is_table(first_line: bytes) -> bool:
    """Whether a line is a header with the columns i and j."""
    return {"i", "j"} <= set(_titles(first_line))


def parse_list(lines: Lines, target_length: int | None) -> Scores:
    """Read ``i A_i j A_j ... score``. The last column is the one corrected by APC."""
    width = max(6, len(lines[0].split()))
    titles = ["i", "a_i", "j", "a_j", *[""] * (width - 5), "cn"]
    return _parse(lines, titles, "cn", None, target_length)


def parse_table(lines: Lines, comments: Lines, target_length: int | None) -> Scores:
    """Read the columns i, j, A_i, A_j and cn of a table with a header."""
    for index, comment in enumerate(comments):
        if _SPREADSHEET_ERROR.match(comment):
            raise comments.error(index, f"{quoted(comment)} starts with a spreadsheet's error")
    titles = _titles(lines[0])
    score = next((title for title in _SCORE_TITLES if title in titles), None)
    if score is None or not is_table(lines[0]):
        cause = f"expected the columns i, j and cn, score or probability, not {quoted(lines[0])}"
        raise lines.error(0, cause)
    delimiter = _DELIMITER.findall(lines[0].decode("latin1"))[0]
    # A spreadsheet saves an empty row as bare delimiters.
    filled = np.array([bool(line.strip(b',; "')) for line in lines])
    filled[0] = False
    if not filled.any():
        raise FormatError(lines.source, "the file lists no pairs of residues")
    return _parse(lines.select(filled), titles, score, delimiter, target_length)


def _titles(line: bytes) -> list[str]:
    titles = _DELIMITER.split(line.decode("latin1").lower())
    return [title.strip(' "').replace(" ", "_") for title in titles]


def _parse(
    lines: Lines, titles: list[str], score: str, delimiter: str | None, target_length: int | None
) -> Scores:
    if len(titles) > _MOST_COLUMNS:
        raise lines.error(0, f"{len(titles):,} columns are too many for a list of couplings")
    kinds = {"i": "f8", "j": "f8", score: "f8", "segment_i": "S16", "segment_j": "S16"}
    dtype = [(f"f{index}", kinds.get(title, "S4")) for index, title in enumerate(titles)]
    records = read_fields(lines, dtype, len(titles), delimiter)
    columns = {title: records[f"f{index}"] for index, title in enumerate(titles)}
    for segments in (columns[title] for title in ("segment_i", "segment_j") if title in columns):
        rule = "all pairs must lie in one segment, since each numbers its own residues"
        require(lines, segments != columns.get("segment_i", segments)[0], rule)
    require_finite(lines, columns[score])
    numbers = residue_numbers(lines, np.column_stack([columns["i"], columns["j"]]))
    positions = np.arange(numbers.min(), numbers.max() + 1)
    if len(positions) > (target_length or 0):
        require_support(lines, len(positions))
    sequence = None
    if "a_i" in columns and "a_j" in columns:
        labels = np.column_stack([columns["a_i"], columns["a_j"]])
        sequence = _sequence(lines, labels, numbers - positions[0])
    return as_scores(lines, numbers, columns[score], sequence, positions)


def _sequence(lines: Lines, labels: NDArray[np.bytes_], rows: NDArray[np.int64]) -> str | None:
    """Return the letters that the pairs spell, with X for residues that no pair has."""
    labels = np.strings.strip(labels)
    require(lines, np.strings.str_len(labels) > 1, "a residue must be one letter")
    codes = labels.astype("S1").view(np.uint8) & ~np.uint8(0x20)
    codes[(codes < ord("A")) | (codes > ord("Z"))] = _UNKNOWN
    letters = np.full(rows.max() + 1, _UNKNOWN, np.uint8)
    listed, first_mentions = np.unique(rows, return_index=True)
    letters[listed] = codes.ravel()[first_mentions]
    require(lines, letters[rows] != codes, "a residue must keep its letter")
    return letters.tobytes().decode() if (letters != _UNKNOWN).any() else None
