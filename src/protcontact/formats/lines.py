"""The lines of a text file, as spans of its bytes."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.streams import Source, name_of, read_bytes


@frozen(eq=False)
class Lines:
    """The lines that are not blank, without the white space and NUL bytes around them.

    Attributes
    ----------
    source : str
        The file's name.
    text : ndarray of uint8
        The whole file.
    spans : ndarray of int64, shape (lines, 2)
        Where each line starts and ends in `text`.
    """

    source: str
    text: NDArray[np.uint8]
    spans: NDArray[np.int64]

    @classmethod
    def read(cls, source: Source) -> "Lines":
        """Read a path or a stream that holds at least one line."""
        from protcontact.kernels.parsing import find_lines

        text = read_bytes(source)
        lines = cls(name_of(source), text, find_lines(text))
        if not len(lines):
            raise FormatError(lines.source, "the file is empty")
        return lines

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: int) -> bytes:
        start, end = self.spans[index]
        return self.text[start:end].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        text = self.text.data
        return (bytes(text[start:end]) for start, end in zip(*self.spans.T.tolist(), strict=True))

    def split_comments(self) -> tuple["Lines", "Lines"]:
        """Return the lines that start with ``#`` or ``;``, and the others."""
        first = self.text[self.spans[:, 0]]
        is_comment = (first == ord("#")) | (first == ord(";"))
        if not is_comment.any():
            return Lines(self.source, self.text, self.spans[:0]), self
        return (
            Lines(self.source, self.text, self.spans[is_comment]),
            Lines(self.source, self.text, self.spans.compress(~is_comment, axis=0)),
        )

    def error_at(self, offset: int, cause: str) -> FormatError:
        """Return an error about the line that holds a byte."""
        return FormatError(self.source, cause, 1 + count_breaks(self.text[:offset].tobytes()))

    def error(self, index: int, cause: str) -> FormatError:
        """Return an error about one of the lines."""
        return self.error_at(self.spans[index, 0], cause)


def count_breaks(text: bytes) -> int:
    """Count line breaks in the style of any operating system."""
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")
