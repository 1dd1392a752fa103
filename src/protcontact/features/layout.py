"""DeepMetaPSICOV's 501 channels: their order, their names, and how strips of them are laid out."""

from collections.abc import Iterator, Mapping
from itertools import product
from types import EllipsisType
from typing import Literal, NamedTuple

import numpy as np

from protcontact.alignment import Alignment
from protcontact.alphabet import AMINO_ACIDS, STATES
from protcontact.features.channels import Floats

_STATE_NAMES = (*AMINO_ACIDS, "gap")
_BLOCK = STATES * STATES
_BLOCK_BYTES = 4 * _BLOCK
_BAND_BYTES = 1 << 29


class Plane(NamedTuple):
    """One of the 501: `source[..., *entry]`, which varies with i, with j, or with both."""

    source: str | None
    entry: tuple[int, ...]
    axes: Literal["i", "j", "ij"]


def _both_ways(name: str, source: str, *entry: int) -> dict[str, Plane]:
    return {f"{name}_i": Plane(source, entry, "i"), f"{name}_j": Plane(source, entry, "j")}


PLANES = {
    **{f"frequency_{a}_i": Plane("frequencies", (k,), "i") for k, a in enumerate(_STATE_NAMES)},
    **{f"frequency_{a}_j": Plane("frequencies", (k,), "j") for k, a in enumerate(_STATE_NAMES)},
    **{name: Plane(name, (), "ij") for name in ("mi", "mip", "potential")},
    **{name: Plane(name, (), "ij") for name in ("psicov", "mean_field", "plm")},
    **_both_ways("coil", "secondary_structure", 0),
    **_both_ways("helix", "secondary_structure", 1),
    **_both_ways("strand", "secondary_structure", 2),
    **_both_ways("entropy", "entropy"),
    **_both_ways("accessibility", "accessibility"),
    "separation": Plane("separation", (), "ij"),
    "ones": Plane(None, (), "i"),
    **{
        f"covariance_{_STATE_NAMES[a]}_{_STATE_NAMES[b]}": Plane("covariance", (a, b), "ij")
        for a, b in product(range(STATES), repeat=2)
    },
}
_BEFORE_COVARIANCE = list(PLANES.values())[:-_BLOCK]


def plane(name: str, channels: Mapping[str, Floats], length: int) -> Floats:
    """Return one of the 501 as a read-only view, with shape (length, length)."""
    values = _values(PLANES[name], channels)
    spread = values[..., None] if PLANES[name].axes == "i" else values
    return np.broadcast_to(spread, (length, length))


def _values(plane: Plane, channels: Mapping[str, Floats]) -> Floats:
    if plane.source is None:
        return np.ones((), np.float32)
    index: tuple[EllipsisType | int, ...] = (..., *plane.entry)
    return channels[plane.source][index]


def working_bytes(length: int, rows: int) -> int:
    """Return the most memory that `strips` needs, while its caller still holds the last strip."""
    band = _band_rows(length)
    counted = band * length + (0 if band == length else 4 * band**2)
    return _BLOCK_BYTES * counted + 8 * len(PLANES) * min(rows, length) * length + 64 * length**2


def _band_rows(length: int) -> int:
    if _BLOCK_BYTES * length**2 <= _BAND_BYTES:
        return length
    return max(1, _BAND_BYTES // (4 * _BLOCK_BYTES * length))


def covariance_rows(alignment: Alignment) -> Iterator[Floats]:
    """Return the rows of the covariance, each (length, 21, 21), holding only a band if it is large.

    A small one is counted at once, which gives the alignment its MI and potential too.
    """
    band = _band_rows(alignment.length)
    return iter(alignment.covariance()) if band == alignment.length else _banded(alignment, band)


def _banded(alignment: Alignment, size: int) -> Iterator[Floats]:
    from protcontact.kernels.counts import covariance_matrix

    length = alignment.length
    groups = np.array_split(np.arange(length), -(-length // size))
    band = np.empty((size, length, STATES, STATES), np.float32)
    for own in groups:
        for others in groups:
            states = alignment.states[:, np.concatenate([own, others])]
            corner = covariance_matrix(
                states, alignment.weights(), pseudocount=STATES, mirror=False
            ).reshape(-1, STATES, states.shape[1], STATES)[: len(own), :, len(own) :]
            band[: len(own), others[0] : others[-1] + 1] = corner.transpose(0, 2, 1, 3)
            del corner  # or two would be held at once
        yield from band[: len(own)]


def strips(
    channels: Mapping[str, Floats], covariance: Iterator[Floats], length: int, rows: int
) -> Iterator[Floats]:
    """Yield new arrays of shape (up to rows, length, 501), from the top down."""
    first = len(_BEFORE_COVARIANCE)
    by_residue = {axis: np.zeros((length, first), np.float32) for axis in "ij"}
    by_pair = {}
    for place, each in enumerate(_BEFORE_COVARIANCE):
        if each.axes == "ij":
            by_pair[place] = _values(each, channels)
        else:
            by_residue[each.axes][:, place] = _values(each, channels)
    for top in range(0, length, rows):
        own = slice(top, min(top + rows, length))
        strip = np.empty((own.stop - top, length, len(PLANES)), np.float32)
        np.add(by_residue["i"][own, None], by_residue["j"], out=strip[..., :first])
        for place, values in by_pair.items():
            strip[..., place] = values[own]
        for row in strip:
            row[:, first:] = next(covariance).reshape(length, _BLOCK)
        yield strip
