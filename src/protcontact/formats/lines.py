"""The lines of a text file, as spans of its bytes."""

from collections.abc import Iterator

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.limits import LARGEST_TABLE, LONGEST_LINE, MOST_LINES
from protcontact.formats.streams import Source, name_of, read_bytes
from protcontact.formats.text import cleaned_array
from protcontact.memory import require_memory

# Up to this many bytes, numpy finds the lines in less time than numba takes to load.
_SMALL_TEXT = 8 << 20
_BATCH = 4096


@frozen(eq=False)
class Lines:
    """The lines that are not blank, without the white space and NUL bytes around them.

    Attributes
    ----------
    source : str
        The file's name.
    text : ndarray of uint8
        The whole file, cleaned.
    spans : ndarray of int64, shape (lines, 2)
        Where each line starts and ends in `text`.
    """

    source: str
    text: NDArray[np.uint8]
    spans: NDArray[np.int64]

    @classmethod
    def read(cls, source: Source, *, compiled: bool = False) -> "Lines":
        """Read a path or a stream. Callers that load numba anyway ask for the `compiled` search."""
        return cls.of(name_of(source), read_bytes(source), compiled=compiled)

    @classmethod
    def read_table(cls, source: Source) -> "Lines":
        """Read a file whose every word will become a Python object."""
        lines = cls.of(name_of(source), read_bytes(source, limit=LARGEST_TABLE))
        lines.require_memory(per_byte=20, per_line=200)
        return lines

    @classmethod
    def of(cls, name: str, content: NDArray[np.uint8], *, compiled: bool = False) -> "Lines":
        """Split what `read_bytes` returned, which must hold at least one line."""
        text = cleaned_array(content, name)
        is_small = len(text) <= _SMALL_TEXT and not compiled
        lines = cls(name, text, (_spans_by_numpy if is_small else _spans_by_kernel)(text, name))
        if not len(lines):
            raise FormatError(name, "the file is empty")
        if len(text) > LONGEST_LINE and (sizes := np.diff(lines.spans)).max() > LONGEST_LINE:
            cause = f"the line is longer than the limit of {LONGEST_LINE:,} bytes"
            raise lines.error(int(sizes.argmax()), cause)
        return lines

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: int) -> bytes:
        start, end = self.spans[index]
        return self.text[start:end].tobytes()

    def __iter__(self) -> Iterator[bytes]:
        text = self.text.data
        for first in range(0, len(self), _BATCH):
            starts, ends = self.spans[first : first + _BATCH].T.tolist()
            yield from [text[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]

    def select(self, chosen: slice | NDArray[np.bool_]) -> "Lines":
        """Return some of the lines, whose errors still give their places in the file."""
        if isinstance(chosen, slice):
            return Lines(self.source, self.text, self.spans[chosen])
        return Lines(self.source, self.text, self.spans.compress(chosen, axis=0))

    def starting_with(self, signs: bytes) -> NDArray[np.bool_]:
        """Mark the lines whose first byte is one of `signs`."""
        wanted = np.zeros(256, np.bool_)
        wanted[list(signs)] = True
        return wanted.take(self.text.take(self.spans[:, 0]))

    def split_comments(self) -> tuple["Lines", "Lines"]:
        """Return the lines that start with ``#`` or ``;``, and the others."""
        is_comment = self.starting_with(b"#;")
        return self.select(is_comment), self.select(~is_comment) if is_comment.any() else self

    def require_memory(self, *, per_byte: int, per_line: int) -> None:
        """Refuse to go on unless a parser that takes so many bytes has room."""
        require_memory(per_byte * len(self.text) + per_line * len(self), f"reading {self.source}")

    def error_at(self, offset: int, cause: str) -> FormatError:
        """Return an error about the line that holds a byte."""
        before = self.text[:offset]
        blocks = (before[at : at + _SMALL_TEXT].tobytes() for at in range(0, offset, _SMALL_TEXT))
        return FormatError(self.source, cause, line_after(blocks))

    def error(self, index: int, cause: str) -> FormatError:
        """Return an error about one of the lines."""
        return self.error_at(self.spans[index, 0], cause)


def count_breaks(text: bytes) -> int:
    """Count line breaks in the style of any operating system."""
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def line_after(blocks: Iterator[bytes]) -> int:
    """Return the number of the line in which these consecutive pieces of a text end."""
    line, last = 1, b""
    for block in blocks:
        line += count_breaks(block) - (last + block[:1] == b"\r\n")
        last = block[-1:]
    return line


def _spans_by_numpy(text: NDArray[np.uint8], name: str) -> NDArray[np.int64]:
    require_memory(40 * len(text), f"reading {name}")
    words = np.flatnonzero(np.diff(text > ord(" "), prepend=False, append=False)).reshape(-1, 2)
    breaks = np.flatnonzero((text == ord("\n")) | (text == ord("\r")))
    bounds = np.concatenate([[0], np.searchsorted(words[:, 0], breaks), [len(words)]])
    filled = np.flatnonzero(np.diff(bounds))
    spans = np.column_stack([words[bounds[filled], 0], words[bounds[filled + 1] - 1, 1]])
    return spans.astype(np.int64, copy=False)


def _spans_by_kernel(text: NDArray[np.uint8], name: str) -> NDArray[np.int64]:
    from protcontact.kernels.parsing import find_lines

    batches, count = [], 0
    for spans in find_lines(text):
        batches.append(spans)
        if (count := count + len(spans)) > MOST_LINES:
            raise FormatError(name, f"the file has more lines than the limit of {MOST_LINES:,}")
        require_memory(32 * count, f"reading {name}")
    return batches[0] if len(batches) == 1 else np.concatenate(batches)
