"""Bytes from and to a path or a stream, compressed or not."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray
from xopen import xopen

from protcontact.errors import FormatError, InputError, ProtContactError
from protcontact.files import FilePath, replacing
from protcontact.formats.limits import LARGEST_FILE
from protcontact.memory import keep_freed_memory, require_memory

Source = FilePath | IO[bytes] | IO[str] | io.IOBase
"""A path, or a binary or text stream that is open for reading."""
Destination = Source
"""A path, or a binary or text stream that is open for writing."""

_COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")
_CHUNK = 1 << 20
_LARGEST_STEP = 512 << 20


def name_of(file: Source) -> str:
    """Return what messages call a path or a stream."""
    name = file if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    return os.fsdecode(name) if name and isinstance(name, str | os.PathLike) else "<stream>"


def suffix_of(name: str) -> str:
    """Return the suffix in lower case, looking past that of a compression."""
    path = Path(name.lower())
    return Path(path.stem).suffix if path.suffix in _COMPRESSED_SUFFIXES else path.suffix


def read_bytes(source: Source, *, limit: int = LARGEST_FILE) -> NDArray[np.uint8]:
    """Return the decompressed content without a byte-order mark, as a new writable array."""
    name = name_of(source)
    if isinstance(source, str | os.PathLike):
        size = Path(source).stat().st_size
        opened = unpacked_file(source)
    elif hasattr(source, "read"):
        copy = _copy_stream(cast(IO[Any], source), name, limit)
        size, opened = len(copy), _unpacked(io.BytesIO(copy), name)
    else:
        raise InputError(f"expected a path or an open stream, not {type(source).__name__}")
    _require_size(size, name, limit)
    keep_freed_memory()
    with opened as stream:
        content = _read_all(stream, size, name, limit)
    return content[3:] if content[:3].tobytes() == codecs.BOM_UTF8 else content


@contextmanager
def unpacked_file(path: FilePath) -> Iterator[io.BufferedIOBase]:
    """Yield the decompressed content as a stream, and report what fails as a fault of the file."""
    with (
        Path(path).open("rb") as file,
        # Without a name, xopen goes by content: browsers unpack files and keep their suffix.
        open(file.fileno(), "rb", closefd=False) as unnamed,
        _unpacked(unnamed, name_of(path)) as stream,
    ):
        yield stream


def write_bytes(chunks: Iterable[bytes], destination: Destination) -> None:
    """Write to a stream, which stays open, or replace a file, compressed as its suffix says."""
    if isinstance(destination, str | os.PathLike):
        suffix = Path(destination).suffix.lower()
        codec = suffix[1:] if suffix in _COMPRESSED_SUFFIXES else None
        with replacing(destination) as path, xopen(path, "wb", threads=0, format=codec) as file:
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
    copy = io.BytesIO()
    with _blaming(name, "the stream cannot be read"):
        while chunk := stream.read(_CHUNK):
            copy.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
            _require_size(copy.tell(), name, limit)
            require_memory(copy.tell(), f"reading {name}")
    return copy.getvalue()


@contextmanager
def _unpacked(file: BinaryIO, name: str) -> Iterator[io.BufferedIOBase]:
    with _blaming(name, "the file is damaged or cut short"), xopen(file, "rb", threads=0) as stream:
        yield cast(io.BufferedIOBase, stream)


@contextmanager
def _blaming(name: str, cause: str) -> Iterator[None]:
    try:
        yield
    except ProtContactError, MemoryError:
        raise
    except Exception as error:  # each codec, and each kind of stream, has its own errors
        raise FormatError(name, f"{cause} ({error})") from error


def _read_all(stream: io.BufferedIOBase, expected: int, name: str, limit: int) -> NDArray[np.uint8]:
    # numpy asks for huge pages, which makes this several times faster than reading into bytes.
    buffer, size = np.empty(0, np.uint8), 0
    while size == len(buffer):
        _require_size(size, name, limit)
        room = 1 + min(max(expected, size + min(3 * size, _LARGEST_STEP)), limit)
        require_memory(room, f"reading {name}")
        buffer, full = np.empty(room, np.uint8), buffer
        buffer[:size] = full
        del full
        while size < room and (count := stream.readinto(buffer[size : size + 16 * _CHUNK].data)):
            size += count
    return buffer[:size]


def _require_size(size: int, name: str, limit: int) -> None:
    if size > limit:
        raise FormatError(name, f"the content is larger than the limit of {limit:,} bytes")
