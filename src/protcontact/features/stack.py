"""Named features of an alignment, each computed on first use."""

from collections.abc import Callable, Iterator, Mapping

import attrs
import numpy as np
from numpy.typing import NDArray

from protcontact import couplings
from protcontact.alignment import Alignment
from protcontact.errors import InputError, UnknownChannelError
from protcontact.formats.arrays import read_only


def _separation(alignment: Alignment) -> NDArray[np.float32]:
    offsets = (alignment.positions - alignment.positions[:, None]).astype(np.float32)
    signed: NDArray[np.float32] = np.sign(offsets) * np.log1p(np.abs(offsets))
    return signed


_GENERATORS: dict[str, Callable[[Alignment], NDArray[np.float32]]] = {
    "frequencies": Alignment.frequencies,
    "entropy": Alignment.entropy,
    "gap_fraction": Alignment.gap_fraction,
    "covariance": Alignment.covariance,
    "mi": Alignment.mutual_information,
    "mip": lambda alignment: alignment.mutual_information(apc=True),
    "potential": Alignment.contact_potential,
    "mean_field": lambda alignment: couplings.mean_field(alignment).matrix,
    "plm": lambda alignment: couplings.plm(alignment).matrix,
    "separation": _separation,
}


@attrs.frozen(eq=False, repr=False)
class FeatureStack(Mapping[str, NDArray[np.float32]]):
    """A mapping from channel names to read-only arrays, each computed on first use and kept.

    ============================================ ========================
    name                                         shape
    ============================================ ========================
    ``entropy``, ``gap_fraction``                (length,)
    ``frequencies``                              (length, 21)
    ``mi``, ``mip``, ``potential``               (length, length)
    ``mean_field``, ``plm``                      (length, length)
    ``separation``: ln(1 + abs(j - i)), signed   (length, length)
    ``covariance``                               (length, length, 21, 21)
    ============================================ ========================

    Examples
    --------
    >>> stack = FeatureStack.from_alignment(Alignment.from_sequences(["ACDE", "AC-E"]))
    >>> stack["mi"].shape
    (4, 4)
    >>> stack
    FeatureStack(length=4, computed=['mi'])
    """

    alignment: Alignment = attrs.field()
    _computed: dict[str, NDArray[np.float32]] = attrs.field(factory=dict, init=False)

    @alignment.validator
    def _check_alignment(self, field: object, alignment: object) -> None:
        if not isinstance(alignment, Alignment):
            raise InputError(f"expected an Alignment, not {type(alignment).__name__}")

    @classmethod
    def from_alignment(cls, alignment: Alignment) -> "FeatureStack":
        """Make a stack, computing nothing yet."""
        return cls(alignment)

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self:
            raise UnknownChannelError(f"no channel is named {name!r}; there are {', '.join(self)}")
        if name not in self._computed:
            self._computed[name] = read_only(_GENERATORS[name](self.alignment))
        return self._computed[name]

    def __contains__(self, name: object) -> bool:
        return name in _GENERATORS

    def __iter__(self) -> Iterator[str]:
        return iter(_GENERATORS)

    def __len__(self) -> int:
        return len(_GENERATORS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FeatureStack) and self.alignment == other.alignment

    def __repr__(self) -> str:
        return f"FeatureStack(length={self.alignment.length}, computed={list(self._computed)})"
