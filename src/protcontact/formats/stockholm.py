"""Stockholm alignments, as HMMER and Pfam write them."""

from protcontact.formats.blocks import Piece, join_blocks
from protcontact.formats.lines import Lines
from protcontact.formats.rows import Rows
from protcontact.formats.streams import quoted


def parse(lines: Lines) -> Rows:
    """Read the first alignment, without its annotations."""
    pieces: list[Piece] = []
    for index, line in enumerate(lines):
        if line == b"//":
            return join_blocks(lines, pieces)
        if not line.startswith(b"#"):
            name, *letters = line.split()
            if len(letters) != 1:
                raise lines.error(index, f"expected a name and its residues, not {quoted(line)}")
            pieces.append(Piece(index, name, letters[0]))
    raise lines.error(-1, "the alignment does not end in '//'; the file may be cut short")
