"""A feature stack as an HDF5 file: its alignment, and its given and computed channels."""

from collections.abc import Callable, Mapping

import h5py
import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import LETTERS
from protcontact.errors import InputError
from protcontact.files import FilePath
from protcontact.formats import hdf5
from protcontact.formats.arrays import as_positions
from protcontact.formats.rows import Rows

Channels = Mapping[str, NDArray[np.float32]]

_KIND = "feature stack"
_VERSION = 1


def write_stack(path: FilePath, rows: Rows, given: Channels, computed: Channels) -> None:
    """Replace a file whole or not at all."""
    with hdf5.creating(path, _KIND, _VERSION) as file:
        alignment = file.create_group("alignment")
        hdf5.write_array(alignment, "codes", rows.codes)
        alignment["codes"].attrs["letters"] = LETTERS
        hdf5.write_array(alignment, "positions", rows.positions)
        hdf5.write_array(alignment, "chain_lengths", np.array(rows.chain_lengths, np.int64))
        hdf5.write_texts(alignment, "names", list(rows.names))
        for title, channels in ("given", given), ("computed", computed):
            group = file.create_group(title, track_order=True)
            for name, array in channels.items():
                hdf5.write_array(group, name, array)


def read_stack[Stack](path: FilePath, build: Callable[[Rows, Channels, Channels], Stack]) -> Stack:
    """Return `build(rows, given, computed)`, whose errors are reported as the file's."""
    with hdf5.reading(path, _KIND, _VERSION) as file:
        given, computed = (
            {name: hdf5.read_array(group, name, np.float32) for name in group}
            for group in (file["given"], file["computed"])
        )
        return build(_read_rows(file["alignment"]), given, computed)


def _read_rows(group: h5py.Group) -> Rows:
    codes = hdf5.read_array(group, "codes", np.uint8, 2)
    if not codes.size or codes.max() >= len(LETTERS):
        raise InputError(f"the alignment must hold codes from 0 to {len(LETTERS) - 1}")
    depth, length = codes.shape
    chain_lengths = tuple(hdf5.read_array(group, "chain_lengths", np.int64, 1).tolist())
    if sum(chain_lengths) != length or min(chain_lengths) < 1:
        raise InputError(f"the chain lengths do not add up to {length}")
    positions = as_positions(hdf5.read_array(group, "positions", np.int64, 1), length)
    return Rows(codes, hdf5.read_texts(group, "names", depth), positions, chain_lengths)
