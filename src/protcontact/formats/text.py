"""Text without the invisible marks that web pages, terminals and joined files leave in it."""

import codecs
import re

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.memory import require_memory

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}".encode()
_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]{0,32}[mK]")
_BLOCK = 1 << 17  # small enough to stay in the cache


def cleaned(text: bytes, name: str) -> bytes:
    """Drop colour codes and byte-order marks, and turn no-break spaces into plain ones."""
    if _is_plain(text):
        return text
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise FormatError(name, "the text is in UTF-16; save it as UTF-8")
    return _COLOUR_CODE.sub(b"", text.replace(_NO_BREAK_SPACE, b" ").replace(codecs.BOM_UTF8, b""))


def cleaned_array(text: NDArray[np.uint8], name: str) -> NDArray[np.uint8]:
    """Do the same for a writable array, which is not copied if it is clean."""
    if all(_is_plain(text[at : at + _BLOCK].tobytes()) for at in range(0, len(text), _BLOCK)):
        return text
    require_memory(3 * len(text), f"reading {name}")
    clean = np.frombuffer(cleaned(text.tobytes(), name), np.uint8)
    text[: len(clean)] = clean
    return text[: len(clean)]


def _is_plain(text: bytes) -> bool:
    return text.isascii() and b"\x1b" not in text
