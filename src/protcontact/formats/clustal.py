"""Clustal alignments, which MUSCLE, MAFFT, T-Coffee and others write too."""

import re

import numpy as np

from protcontact.formats.blocks import join_blocks
from protcontact.formats.lines import Lines
from protcontact.formats.rows import Rows

TITLE = re.compile(
    rb"CLUSTAL[WXO]?\b|(MUSCLE|PROBCONS|MSAPROBS|KALIGN)\s.*\d|.*\bmultiple sequence alignment",
    re.IGNORECASE,
)


def parse(lines: Lines) -> Rows:
    """Read the blocks, without residue counts and lines of conservation marks."""
    _, lines = lines.split_comments()
    if len(lines) and TITLE.match(lines[0]):
        lines = lines.select(slice(1, None))
    is_marks = lines.starting_with(b"*:.")
    is_marks[np.flatnonzero(is_marks)] = [
        not line.strip(b"*:. \t") for line in lines.select(is_marks)
    ]
    return join_blocks(lines.select(~is_marks), with_counts=True)
