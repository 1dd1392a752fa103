"""Bytes from and to a path or a stream, compressed or not."""

import codecs
import io
import os
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from protcontact.errors import FormatError, InputError
from protcontact.files import FilePath, replacing

Source = FilePath | IO[bytes] | IO[str] | io.IOBase
"""A path, or a binary or text stream that is open for reading."""
Destination = Source
"""A path, or a binary or text stream that is open for writing."""

SIZE_LIMIT = 2 << 30
"""The most bytes that a file may hold, after decompression."""

_COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")
_CHUNK = 1 << 20


def name_of(file: Source) -> str:
    """Return what messages call a path or a stream."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return os.fsdecode(name) if name and isinstance(name, str | os.PathLike) else "<stream>"


def suffix_of(name: str) -> str:
    """Return the suffix in lower case, looking past that of a compression."""
    path = Path(name.lower())
    return Path(path.stem).suffix if path.suffix in _COMPRESSED_SUFFIXES else path.suffix


def read_bytes(source: Source, *, limit: int = SIZE_LIMIT) -> NDArray[np.uint8]:
    """Return the decompressed content without a byte-order mark, as a new writable array."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            # Without a name, xopen goes by content: browsers unpack files and keep their suffix.
            with open(file.fileno(), "rb", closefd=False) as unnamed:
                content = _decompress(unnamed, size, name, limit)
    elif hasattr(source, "read"):
        copy = _copy_stream(cast(IO[Any], source), name, limit)
        content = _decompress(io.BytesIO(copy), len(copy), name, limit)
    else:
        raise InputError(f"expected a path or an open stream, not {type(source).__name__}")
    return content[3:] if content[:3].tobytes() == codecs.BOM_UTF8 else content


def write_bytes(chunks: Iterable[bytes], destination: Destination) -> None:
    """Write to a stream, which stays open, or replace a file, compressed as its suffix says."""
    if isinstance(destination, str | os.PathLike):
        with replacing(destination) as temporary, xopen(temporary, "wb", threads=0) as file:
            file.writelines(chunks)
    elif hasattr(destination, "write"):
        stream = cast(IO[Any], destination)
        is_text = hasattr(stream, "encoding")
        for chunk in chunks:
            stream.write(chunk.decode() if is_text else chunk)
    else:
        raise InputError(f"expected a path or an open stream, not {type(destination).__name__}")


def quoted(text: str | bytes) -> str:
    """Return the start of a line as an error message shows it."""
    shown = text[:240].decode(errors="replace") if isinstance(text, bytes) else text
    return repr(shown if len(shown) <= 60 else shown[:57] + "...")


def _copy_stream(stream: IO[Any], name: str, limit: int) -> bytes:
    chunks: list[bytes] = []
    size = 0
    try:
        while size <= limit and (chunk := stream.read(_CHUNK)):
            chunks.append(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
            size += len(chunks[-1])
    except Exception as error:  # the stream may decode or decompress, with errors of its own
        raise FormatError(name, f"the stream cannot be read ({error})") from error
    return b"".join(chunks)


def _decompress(file: BinaryIO, stored: int, name: str, limit: int) -> NDArray[np.uint8]:
    if stored <= limit:
        try:
            with xopen(file, "rb", threads=0) as stream:
                content = _read_at_most(cast(io.BufferedIOBase, stream), stored, limit + 1)
        except Exception as error:  # each codec has its own errors
            raise FormatError(name, f"the file is damaged or cut short ({error})") from error
        if len(content) <= limit:
            return content
    raise FormatError(name, f"the content is larger than the limit of {limit:,} bytes")


def _read_at_most(stream: io.BufferedIOBase, expected: int, most: int) -> NDArray[np.uint8]:
    # numpy asks for huge pages, which makes this several times faster than reading into bytes.
    buffer = np.empty(min(expected + 1, most), np.uint8)
    size = 0
    while size < most and (count := stream.readinto(buffer[size : size + 16 * _CHUNK].data)):
        size += count
        if size == len(buffer) < most:
            buffer, full = np.empty(min(4 * size + _CHUNK, most), np.uint8), buffer
            buffer[:size] = full
    return buffer[:size]
