"""What all our HDF5 files share: a kind, a format version, atomic writes and clear errors.

One damaged byte in a part without a checksum can crash or hang the HDF5 library. So files take the
layout of HDF5 1.10, whose headers have checksums, and the strings that we read have a fixed length,
which keeps them out of the heap, which has none.
"""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import DTypeLike, NDArray

from protcontact.errors import FormatError, InputError, ProtContactError
from protcontact.files import FilePath, replacing
from protcontact.memory import require_memory

LAYOUT = "v110"

_KIND = "protcontact_kind"
_FIXED_KIND = "protcontact_fixed_kind"  # the same at a fixed length, which h5py gives as bytes
_VERSION = "format_version"
_MOST_PADDING = 64 << 20


@contextmanager
def creating(path: FilePath, kind: str, version: int) -> Iterator[h5py.File]:
    """Yield a new file of this `kind`, which replaces `path` if the block succeeds."""
    with replacing(_checked(path)) as temporary, h5py.File(temporary, "w", libver=LAYOUT) as file:
        file.attrs.update({_KIND: kind, _FIXED_KIND: np.bytes_(kind), _VERSION: version})
        yield file


@contextmanager
def reading(path: FilePath, kind: str, version: int) -> Iterator[h5py.File]:
    """Yield a file that `creating` made, of this `kind` and of no later `version`.

    What fails in the block is reported as a fault of the file.
    """
    name = _checked(path)
    Path(name).open("rb").close()  # for the usual errors about missing and forbidden files
    with explaining(name, kind), h5py.File(name) as file:
        facts = file.attrs
        # Files from the first release have only the kind of variable length.
        found = facts[_FIXED_KIND].decode() if _FIXED_KIND in facts else facts.get(_KIND)
        if found is None:
            raise FormatError(name, f"this HDF5 file is not a protcontact {kind}")
        if found != kind:
            raise FormatError(name, f"this is a {found}, not a {kind}")
        if (written := int(facts[_VERSION])) > version:
            cause = f"format version {written} is newer than {version}; upgrade protcontact"
            raise FormatError(name, cause)
        yield file


@contextmanager
def explaining(name: str, kind: str) -> Iterator[None]:
    """Turn the errors that damaged or incomplete content causes into a `FormatError`."""
    try:
        yield
    except FormatError, BlockingIOError, PermissionError:
        raise
    except (AttributeError, KeyError, OSError, RuntimeError, TypeError, ValueError) as error:
        cause = error if isinstance(error, ProtContactError) else f"HDF5: {error}"
        raise FormatError(name, f"not a whole protcontact {kind} file ({cause})") from error


def write_array(group: h5py.Group, name: str, array: NDArray[Any]) -> None:
    """Store an array of numbers with checksums, so that damage is noticed."""
    group.create_dataset(name, data=array, fletcher32=array.size > 0)


def read_array(
    group: h5py.Group, name: str, dtype: DTypeLike, axes: int | None = None
) -> NDArray[Any]:
    """Read an array that must have this type, and so many `axes` if given, and fit in memory."""
    dataset = _dataset(group, name)
    if dataset.dtype != dtype:
        raise InputError(f"{dataset.name} must be {np.dtype(dtype)}, not {dataset.dtype}")
    if axes not in (None, dataset.ndim):
        raise InputError(f"{dataset.name} must have {axes} axes, not {dataset.ndim}")
    require_memory(math.prod(dataset.shape) * dataset.dtype.itemsize, f"reading {dataset.name}")
    array: NDArray[Any] = dataset[()]
    return array


def write_texts(group: h5py.Group, name: str, texts: list[str]) -> None:
    """Store a list of strings as UTF-8. HDF5 ends a string at a NUL, so these become spaces."""
    encoded = [text.replace("\0", " ").encode(errors="replace") for text in texts]
    width = max(map(len, encoded), default=0) or 1
    if width * len(encoded) > _MOST_PADDING + 4 * sum(map(len, encoded)):
        group.create_dataset(name, data=np.array(encoded, h5py.string_dtype()))
    else:
        fixed = np.array(encoded, h5py.string_dtype(length=width))
        group.create_dataset(name, data=fixed, compression="gzip", compression_opts=1)


def read_texts(group: h5py.Group, name: str, count: int) -> tuple[str, ...]:
    """Read a list of `count` strings."""
    dataset = _dataset(group, name)
    if dataset.shape != (count,):
        raise InputError(f"{dataset.name} must hold {count} strings")
    require_memory(count * (100 + 2 * dataset.dtype.itemsize), f"reading {dataset.name}")
    return tuple(dataset.asstr()[()])


def _dataset(group: h5py.Group, name: str) -> h5py.Dataset:
    if not isinstance(dataset := group.get(name), h5py.Dataset):
        raise InputError(f"it has no array {name!r} in {group.name}")
    if dataset.file != group.file or dataset.external or dataset.is_virtual:
        raise InputError(f"{name!r} is stored in another file")
    return dataset


def _checked(path: FilePath) -> str:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected a path, not {type(path).__name__}")
    return os.fspath(path)
