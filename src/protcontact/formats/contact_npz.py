"""A whole contact map as a NumPy archive of plain arrays."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError, InputError, ProtContactError
from protcontact.formats.limits import LARGEST_FILE
from protcontact.formats.pair_scores import Scores
from protcontact.memory import require_memory

FORMAT_VERSION = 1

_KIND = "protcontact.ContactMap"


def is_archive(content: NDArray[np.uint8]) -> bool:
    """Whether the bytes start as a zip file does."""
    return content[:4].tobytes() == b"PK\x03\x04"


def parse(content: NDArray[np.uint8], name: str) -> Scores:
    """Return the stored fields, which are yet to be checked against each other."""
    try:
        with np.load(io.BytesIO(content.data), allow_pickle=False) as archive:
            size = sum(member.file_size for member in archive.zip.infolist())
            if size > LARGEST_FILE:
                cause = f"the content is larger than the limit of {LARGEST_FILE:,} bytes"
                raise FormatError(name, cause)
            require_memory(len(content) + 3 * size, f"the contact map in {name}")
            for member in archive.zip.infolist():
                archive.zip.open(member).close()  # so that a damaged name does not hide an array
            if "kind" not in archive or archive["kind"].item() != _KIND:
                cause = "the archive was not written by ContactMap.write; pass its array to"
                raise FormatError(name, f"{cause} ContactMap (it has {', '.join(archive)[:200]})")
            if (version := archive["format_version"].item()) != FORMAT_VERSION:
                cause = f"its format version is {version}, and this protcontact reads only"
                raise FormatError(name, f"{cause} {FORMAT_VERSION}; upgrade protcontact")
            return Scores(
                archive["matrix"],
                archive["sequence"].item() if "sequence" in archive else None,
                archive["positions"],
                archive.get("distances"),
                archive["confidence"].item() if "confidence" in archive else None,
            )
    except ProtContactError:
        raise
    except Exception as error:  # zipfile, zlib and numpy each have their own
        cause = f"the archive is damaged or cut short ({str(error)[:200]})"
        raise FormatError(name, cause) from error


def render(scores: Scores) -> bytes:
    """Return the archive. It is not compressed, which would save little on such floats."""
    arrays: dict[str, Any] = {"kind": _KIND, "format_version": FORMAT_VERSION}
    arrays |= {name: value for name, value in scores._asdict().items() if value is not None}
    if (size := sum(np.asarray(value).nbytes + 512 for value in arrays.values())) > LARGEST_FILE:
        raise InputError(f"the map takes {size:,} bytes, over the limit of {LARGEST_FILE:,}")
    require_memory(2 * size, f"writing a map of {len(scores.matrix):,} residues")
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()
