"""Protein FASTA files of any size, read a piece at a time."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.limits import LONGEST
from protcontact.formats.lines import count_breaks, line_after
from protcontact.formats.rows import PackedNames
from protcontact.formats.streams import quoted, unpacked_file
from protcontact.formats.text import cleaned
from protcontact.kernels import records

SYMBOLS = "ACDEFGHIKLMNPQRSTVWY-BJZOUX"
"""A residue's code is its index here, which is HMMER's order."""
PIECE_BYTES = 8 << 20

_LONGEST_RECORD_BYTES = 64 << 20
_SYMBOL_OF_CODE = SYMBOLS.encode().ljust(256, b"?")
_UNKNOWN = SYMBOLS.index("X")
_NUCLEOTIDES = [SYMBOLS.index(letter) for letter in "ACGTUN"]
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")

_TABLE = np.full(256, _UNKNOWN, np.uint8)
_TABLE[list(SYMBOLS.encode())] = _TABLE[list(SYMBOLS.lower().encode())] = range(len(SYMBOLS))
_TABLE[list(b" \t\v\f\0\x1a-.")] = records.BLANK
_TABLE[list(b"\r\n")] = records.BREAK
_TABLE[list(b"#;")] = records.COMMENT
_TABLE[ord("*")] = records.STOP
_TABLE[ord(">")] = records.HEADER


@frozen(eq=False)
class Piece:
    """Consecutive records of a file.

    Attributes
    ----------
    residues : ndarray of uint8
        Every record's codes, end to end.
    bounds : ndarray of int64, shape (records + 1,)
        Where each record starts in `residues`.
    nbytes : int
        The memory that the piece takes.
    """

    residues: NDArray[np.uint8]
    bounds: NDArray[np.int64]
    _headers: PackedNames
    nbytes: int

    def __len__(self) -> int:
        return len(self._headers)

    def name(self, record: int) -> str:
        """Return a header, with spaces for tabs and other control characters."""
        return _CONTROL.sub(" ", self._headers[record]).strip()

    def sequence(self, record: int) -> str:
        """Return a record's residues in upper case."""
        codes = self.residues[self.bounds[record] : self.bounds[record + 1]]
        return codes.tobytes().translate(_SYMBOL_OF_CODE).decode()


def encoded(sequence: str) -> NDArray[np.uint8]:
    """Return the codes of a sequence of letters."""
    return _TABLE[np.frombuffer(sequence.encode(), np.uint8)]


def read_pieces(path: Path, piece_bytes: int = PIECE_BYTES) -> Iterator[Piece]:
    """Yield the records that have residues.

    Gaps and a closing ``*`` are dropped, and any other character that is no letter becomes X.
    """
    offset, count = 0, 0
    for text in _whole_records(path, piece_bytes):
        piece = _parse(cleaned(text, str(path)), path, offset)
        offset += len(text)
        if len(piece):
            if not count:
                _require_proteins(piece, path)
            count += len(piece)
            yield piece
    if not count:
        raise FormatError(str(path), "the file holds no sequence")


def _blocks(path: Path, size: int, most: int = sys.maxsize) -> Iterator[bytes]:
    with unpacked_file(path) as stream:
        while block := stream.read(min(size, most)):
            most -= len(block)
            yield block


def _whole_records(path: Path, size: int) -> Iterator[bytes]:
    rest = b""
    for block in _blocks(path, size):
        is_last = len(block) < size
        cut = 0 if is_last else block.rfind(b"\n>") + 1 or block.rfind(b"\r>") + 1
        if cut:
            yield b"".join([rest, memoryview(block)[:cut]])
            rest = b""
        rest += block[cut:]
        if len(rest) > _LONGEST_RECORD_BYTES:
            break  # no protein is this long, and parsing will say what is wrong
    yield rest
    if len(rest) > _LONGEST_RECORD_BYTES:
        raise FormatError(str(path), f"a record takes over {_LONGEST_RECORD_BYTES:,} bytes")


def _parse(text: bytes, path: Path, offset: int) -> Piece:
    def error_at(place: int, cause: str) -> FormatError:
        # The file is read again to number the line, so that sound files do not pay for counting.
        line = line_after(_blocks(path, PIECE_BYTES, offset)) + count_breaks(text[:place])
        return FormatError(str(path), cause, line)

    array = np.frombuffer(text, np.uint8)
    residues = np.empty(len(text), np.uint8)
    spans = np.empty((np.count_nonzero(array == ord(">")), 3), np.int64)
    count, size, misplaced = records.split_records(array, _TABLE, _UNKNOWN, residues, spans)
    if misplaced >= 0 and count:
        raise error_at(misplaced, "a '>' lies within a sequence; a header must start its line")
    if misplaced >= 0:
        line = quoted(text[misplaced : misplaced + 240].splitlines()[0])
        raise error_at(misplaced, f"expected a FASTA header that starts with '>', not {line}")
    lengths = np.diff(spans[:count, 2], append=size)
    if count and lengths.max() > LONGEST:
        cause = f"the sequence has {lengths.max():,} residues, over the limit of {LONGEST:,}"
        raise error_at(spans[lengths.argmax(), 0], f"{cause}; remove or split it")
    spans = spans[:count][lengths > 0]
    headers = PackedNames(array, np.ascontiguousarray(spans[:, :2]))
    nbytes = size + 16 * len(spans) + int((spans[:, 1] - spans[:, 0]).sum())
    return Piece(residues[:size].copy(), np.append(spans[:, 2], size), headers, nbytes)


def _require_proteins(piece: Piece, path: Path) -> None:
    sample = piece.residues[:LONGEST]
    if len(sample) >= 200 and np.isin(sample, _NUCLEOTIDES).mean() > 0.95:
        raise FormatError(str(path), "the sequences are nucleotides; translate them to proteins")
