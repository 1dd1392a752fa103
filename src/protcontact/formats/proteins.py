"""FASTA files of unaligned proteins."""

import re
import warnings
from typing import NamedTuple

from protcontact.errors import OddLetterWarning
from protcontact.formats.lines import Lines
from protcontact.formats.streams import Source, quoted

_NO_RESIDUE = re.compile(r"[\s.\-\x00\x1a]")
_NO_LETTER = re.compile("[^A-Za-z]")


class Protein(NamedTuple):
    """A FASTA record: its header without the ``>``, and its residues in upper case."""

    name: str
    sequence: str


def read_proteins(source: Source) -> list[Protein]:
    r"""Read every record of a FASTA file, plain or compressed.

    Gaps and a closing ``*`` are dropped. Any other character that is no letter becomes X, with an
    `OddLetterWarning`.

    Parameters
    ----------
    source : path or stream

    Raises
    ------
    FormatError
        If the file does not start with a header, or a record has no residues.

    Examples
    --------
    >>> import io
    >>> read_proteins(io.StringIO(">p53 human\nmeepq\nSDPSV*\n"))
    [Protein(name='p53 human', sequence='MEEPQSDPSV')]
    """
    comments, lines = Lines.read(source).split_comments()
    if not len(lines):
        raise comments.error(0, "the file holds comments and no sequence")
    lines.require_memory(per_byte=3, per_line=200)
    texts = [line.decode(errors="replace") for line in lines]
    headers = [index for index, text in enumerate(texts) if text.startswith(">")]
    if headers[:1] != [0]:
        raise lines.error(0, f"expected a header that starts with '>', not {quoted(lines[0])}")
    proteins = []
    for header, end in zip(headers, [*headers[1:], len(texts)], strict=True):
        name, body = texts[header][1:].strip(), "".join(texts[header + 1 : end])
        if ">" in body:
            row = next(row for row in range(header + 1, end) if ">" in texts[row])
            raise lines.error(row, "a '>' lies within a sequence; a header must start its line")
        if not (sequence := tolerant_sequence(body, f"{lines.source}, record {quoted(name)}")):
            raise lines.error(header, f"the sequence of {quoted(name)} is empty")
        proteins.append(Protein(name, sequence))
    return proteins


def tolerant_sequence(text: str, place: str) -> str:
    """Return the residues in upper case, with a warning about `place` if any had to become X."""
    letters = _NO_RESIDUE.sub("", text).removesuffix("*")
    if odd := _NO_LETTER.search(letters):
        message = f"{place}: {odd[0]!r} at position {odd.end()} is not a residue, and is read as X"
        warnings.warn(message, OddLetterWarning, stacklevel=3)
    return _NO_LETTER.sub("X", letters).upper()
