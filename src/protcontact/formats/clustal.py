"""Clustal alignments, which MUSCLE, MAFFT, T-Coffee and others write too."""

import re

from protcontact.formats.blocks import Piece, join_blocks
from protcontact.formats.lines import Lines
from protcontact.formats.rows import Rows
from protcontact.formats.streams import quoted

TITLE = re.compile(
    rb"CLUSTAL[WXO]?\b|(MUSCLE|PROBCONS|MSAPROBS|KALIGN)\s.*\d|.*\bmultiple sequence alignment",
    re.IGNORECASE,
)


def parse(lines: Lines) -> Rows:
    """Read the blocks, without residue counts and lines of conservation marks."""
    pieces = []
    _, lines = lines.split_comments()
    for index, line in enumerate(lines):
        if (index == 0 and TITLE.match(line)) or not line.strip(b"*:. \t"):
            continue
        name, *letters = line.split()
        if len(letters) == 2 and letters[1].isdigit():
            letters.pop()
        if len(letters) != 1:
            raise lines.error(index, f"expected a name and its residues, not {quoted(line)}")
        pieces.append(Piece(index, name, letters[0]))
    return join_blocks(lines, pieces)
