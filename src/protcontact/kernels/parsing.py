"""Byte kernels behind the alignment readers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from protcontact.kernels.runtime import in_parallel, kernel

SKIP = 64
"""In a translation table: the byte takes no column."""
INVALID = 128
"""In a translation table: the byte may not occur in a row."""

_BLOCK = 32
_LINES_AT_ONCE = 1 << 20
_LINE_FEED, _RETURN, _SPACE, _STOP = b"\n\r *"


@intrinsic  # type: ignore[untyped-decorator]
def _bytes_before_break(typing_context: Any, text: Any, at: Any) -> Any:
    """Count the bytes from `at` to the next line break, looking at one block in one vector step."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), _BLOCK)
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        block = builder.load(address, align=1, typ=vector)
        breaks = builder.or_(
            builder.icmp_unsigned("==", block, vector([_LINE_FEED] * _BLOCK)),
            builder.icmp_unsigned("==", block, vector([_RETURN] * _BLOCK)),
        )
        first = builder.cttz(builder.bitcast(breaks, ir.IntType(_BLOCK)), ir.IntType(1)(0))
        return builder.zext(first, ir.IntType(64))

    return types.int64(text, types.int64), generate


@kernel
def _fill_lines(text: NDArray[np.uint8], at: int, spans: NDArray[np.int64]) -> tuple[int, int]:
    size, count = len(text), 0
    while count < len(spans):
        while at < size and text[at] <= _SPACE:
            at += 1
        if at == size:
            break
        spans[count, 0] = at
        step = _BLOCK
        while step == _BLOCK and at + _BLOCK <= size:
            step = _bytes_before_break(text, at)
            at += step
        while at < size and text[at] != _LINE_FEED and text[at] != _RETURN:
            at += 1
        end = at
        while text[end - 1] <= _SPACE:
            end -= 1
        spans[count, 1] = end
        count += 1
    return at, count


def find_lines(text: NDArray[np.uint8]) -> Iterator[NDArray[np.int64]]:
    """Yield, in batches, the start and end of each line that is not blank, without its margins."""
    at = -1
    while at < len(text):
        spans = np.empty((min(len(text) // 32 + 64, _LINES_AT_ONCE), 2), np.int64)
        at, count = _fill_lines(text, max(at, 0), spans)
        yield spans[:count]


@kernel
def take_word(text: NDArray[np.uint8], rest: NDArray[np.int64], words: NDArray[np.int64]) -> None:
    """Move the first word of each span of `rest`, and the spaces after it, out into `words`."""
    for row in range(len(rest)):
        line = text[rest[row, 0] : rest[row, 1]]
        at = 0
        while at < len(line) and line[at] > _SPACE:
            at += 1
        words[row, 0], words[row, 1] = rest[row, 0], rest[row, 0] + at
        while at < len(line) and line[at] <= _SPACE:
            at += 1
        rest[row, 0] += at


@kernel
def compare_spans(
    text: NDArray[np.uint8], spans: NDArray[np.int64], period: int, same: NDArray[np.bool_]
) -> None:
    """Mark in `same` the spans whose bytes equal those of the span at their index mod `period`."""
    for row in range(len(spans)):
        own = text[spans[row, 0] : spans[row, 1]]
        other = text[spans[row % period, 0] : spans[row % period, 1]]
        same[row] = len(own) == len(other)
        for index in range(min(len(own), len(other))):
            same[row] &= own[index] == other[index]


@kernel
def _translate(
    text: NDArray[np.uint8],
    spans: NDArray[np.int64],
    table: NDArray[np.uint8],
    longest: int,
    codes: NDArray[np.uint8],
    widths: NDArray[np.int64],
    part: int,
    parts: int,
) -> None:
    scratch = np.empty(longest + 1, np.uint8)
    for row in range(len(spans) * part // parts, len(spans) * (part + 1) // parts):
        start, end = spans[row, 0], spans[row, 1]
        if end > start and text[end - 1] == _STOP:
            end -= 1
        letters = text[start:end]
        width, seen = np.uint64(0), np.uint8(0)
        # Insertions fall at random, so a branch on them would be mispredicted.
        for index in range(len(letters)):
            code = table[letters[index]]
            scratch[width] = code
            width += np.uint64(code < SKIP)
            seen |= code
        widths[row] = -1 if seen & INVALID else np.int64(width)
        if widths[row] == codes.shape[1]:
            target = codes[row]
            for index in range(len(target)):
                target[index] = scratch[index]


def translate_rows(
    text: NDArray[np.uint8], spans: NDArray[np.int64], table: NDArray[np.uint8], width: int
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Translate each span of `text` through the 256 entries of `table`, less a final ``*``.

    Returns the (rows, width) codes and each row's own width, -1 where it holds an invalid byte.
    Rows of another width than `width` are left unset.
    """
    sizes = spans[:, 1] - spans[:, 0]
    total = int(sizes.sum())
    # Too few bytes for every row to fit: the widths are all that the caller can use.
    codes = np.empty((len(spans), width if len(spans) * width <= total else 0), np.uint8)
    widths = np.empty(len(spans), np.int64)
    in_parallel(_translate, text, spans, table, int(sizes.max()), codes, widths, work=total // 4)
    return codes, widths


@kernel
def join_spans(
    text: NDArray[np.uint8], spans: NDArray[np.int64], joined: NDArray[np.uint8]
) -> None:
    """Copy the spans of `text` one after another into `joined`, which has room for them."""
    at = 0
    for row in range(len(spans)):
        piece, target = text[spans[row, 0] : spans[row, 1]], joined[at:]
        for index in range(len(piece)):
            target[index] = piece[index]
        at += len(piece)
