"""Stockholm alignments, as HMMER and Pfam write them."""

import numpy as np

from protcontact.formats.blocks import join_blocks
from protcontact.formats.lines import Lines
from protcontact.formats.rows import Rows


def parse(lines: Lines) -> Rows:
    """Read the first alignment, without its annotations."""
    slashed = np.flatnonzero(lines.starting_with(b"/")).tolist()
    if (end := next((index for index in slashed if lines[index] == b"//"), None)) is None:
        raise lines.error(-1, "the alignment does not end in '//'; the file may be cut short")
    lines = lines.select(slice(end))
    return join_blocks(lines.select(~lines.starting_with(b"#")))
