"""One target's result as a store holds it: compact arrays in an HDF5 group."""

from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from protcontact.errors import InputError
from protcontact.formats import hdf5
from protcontact.formats.pair_scores import Scores
from protcontact.memory import require_memory

_STEPS = 1000
_CHUNK = 1 << 18


class Entry(NamedTuple):
    """A prediction.

    Attributes
    ----------
    sequence : str
    positions : (length,)
    scores : (length,) for residues, or (pairs,) for the pairs i <= j, row by row
    distances : (bins, pairs), in thousandths
    confidence : float or None
    """

    sequence: str
    positions: NDArray[np.int64]
    scores: NDArray[np.float32]
    distances: NDArray[np.uint16] | None = None
    confidence: float | None = None


def packed(contacts: Scores) -> Entry:
    """Keep the upper triangle, and round the distances."""
    upper = np.triu_indices(len(contacts.matrix))
    distances = None
    if contacts.distances is not None:
        # Rounding the running sums keeps each pair's total.
        running = np.rint(_STEPS * contacts.distances[upper].cumsum(1, np.float64))
        distances = np.diff(running, axis=1, prepend=0).T.astype(np.uint16, order="C")
    scores = contacts.matrix[upper]
    return Entry(
        contacts.sequence or "", contacts.positions, scores, distances, contacts.confidence
    )


def unpacked(entry: Entry) -> Scores:
    """Undo `packed`, but for its rounding."""
    length = len(entry.positions)
    if len(entry.scores) != length * (length + 1) // 2:
        raise InputError(f"{len(entry.scores):,} scores do not fit {length:,} residues")
    planes = 1 if entry.distances is None else 1 + len(entry.distances)
    require_memory((8 + 12 * planes) * length**2, f"a contact map of {length:,} residues")
    rows, columns = np.triu_indices(length)

    def square(pairs: NDArray[Any]) -> NDArray[np.float32]:
        full = np.empty((length, length, *pairs.shape[1:]), np.float32)
        full[rows, columns] = full[columns, rows] = pairs
        return full

    distances = None if entry.distances is None else square(entry.distances.T / np.float32(_STEPS))
    return Scores(
        square(entry.scores), entry.sequence, entry.positions, distances, entry.confidence
    )


def write_entry(group: h5py.Group, entry: Entry) -> None:
    """Fill an empty group."""
    group.attrs["sequence"] = np.bytes_(entry.sequence)
    if entry.confidence is not None:
        group.attrs["confidence"] = entry.confidence
    for name in "positions", "scores", "distances":
        if (array := getattr(entry, name)) is not None:
            group.create_dataset(
                name,
                data=array,
                chunks=(*array.shape[:-1], min(array.shape[-1], _CHUNK)),
                shuffle=True,
                compression="gzip",
                compression_opts=1,
                fletcher32=True,
            )


def read_entry(group: h5py.Group) -> Entry:
    """Read what `write_entry` wrote."""
    confidence = group.attrs.get("confidence")
    return Entry(
        group.attrs["sequence"].decode(),
        hdf5.read_array(group, "positions", np.int64, 1),
        hdf5.read_array(group, "scores", np.float32, 1),
        hdf5.read_array(group, "distances", np.uint16, 2) if "distances" in group else None,
        None if confidence is None else float(confidence),
    )
