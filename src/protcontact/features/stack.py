"""Named features of an alignment, each computed on first use."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from types import MappingProxyType
from typing import ClassVar

import attrs
import numpy as np
from numpy.typing import ArrayLike

from protcontact.alignment import Alignment
from protcontact.errors import InputError, UnknownChannelError
from protcontact.features import layout
from protcontact.features.channels import GENERATORS, Floats, checked, compute
from protcontact.files import FilePath
from protcontact.formats.arrays import read_only
from protcontact.formats.psipred import read_solv, read_ss2
from protcontact.formats.rows import Rows
from protcontact.formats.streams import Source
from protcontact.memory import require_memory

# The hungriest first, so that a target too long for one is refused before the others are run.
_COUPLINGS = ("psicov", "plm", "mean_field")
# A strip of so many pairs is transposed within the processor's cache.
_STRIP_PAIRS = 256


@attrs.frozen(eq=False, repr=False)
class FeatureStack(Mapping[str, Floats]):
    """A mapping from channel names to read-only arrays, each computed on first use and kept.

    ================================================ ========================
    name                                             shape
    ================================================ ========================
    ``entropy``, ``gap_fraction``, ``accessibility`` (length,)
    ``secondary_structure``: coil, helix, strand     (length, 3)
    ``frequencies``                                  (length, 21)
    ``mi``, ``mip``, ``potential``                   (length, length)
    ``psicov``, ``mean_field``, ``plm``              (length, length)
    ``separation``: ln(1 + abs(j - i)), signed       (length, length)
    ``covariance``                                   (length, length, 21, 21)
    ================================================ ========================

    Iteration gives the names above. Each of `channel_names` is a key too, for a (length, length)
    view of one of them. No channel holds NaN.

    Attributes
    ----------
    alignment : Alignment
    channel_names : tuple of str
        The names of DeepMetaPSICOV's 501 channels, in the order of `to_array`.

    Examples
    --------
    >>> stack = FeatureStack.from_alignment(Alignment.from_sequences(["ACDE", "AC-E"]))
    >>> stack["mi"].shape
    (4, 4)
    >>> stack
    FeatureStack(length=4, computed=['mi'])
    >>> stack.channel_names[61], stack["covariance_A_R"].shape
    ('covariance_A_R', (4, 4))
    """

    channel_names: ClassVar[tuple[str, ...]] = tuple(layout.PLANES)

    alignment: Alignment = attrs.field()
    _given: dict[str, Floats] = attrs.field(factory=dict, init=False)
    _computed: dict[str, Floats] = attrs.field(factory=dict, init=False)

    @alignment.validator
    def _check_alignment(self, field: object, alignment: object) -> None:
        if not isinstance(alignment, Alignment):
            raise InputError(f"expected an Alignment, not {type(alignment).__name__}")

    @classmethod
    def from_alignment(
        cls,
        alignment: Alignment,
        secondary_structure: Source | None = None,
        accessibility: Source | None = None,
    ) -> "FeatureStack":
        r"""Make a stack, computing nothing yet.

        Parameters
        ----------
        alignment : Alignment
        secondary_structure, accessibility : path or stream, optional
            A PSIPRED ``.ss2`` file and a ``.solv`` file, each used in place of our own prediction.

        Raises
        ------
        FormatError
            If a file is faulty, or its sequence or length is not the query's.

        Examples
        --------
        >>> import io
        >>> solv = io.StringIO("1 A 0.75\n2 C 0.25\n")
        >>> FeatureStack.from_alignment(Alignment.from_sequences(["AC"]), accessibility=solv)
        FeatureStack(length=2, given=['accessibility'], computed=[])
        """
        stack, given = cls(alignment), {}
        if secondary_structure is not None:
            _, given["secondary_structure"] = read_ss2(secondary_structure, query=alignment.query)
        if accessibility is not None:
            _, given["accessibility"] = read_solv(accessibility, query=alignment.query)
        return stack.with_channels(given)

    @property
    def given(self) -> Mapping[str, Floats]:
        """The channels that were given, by name. Asking for them computes nothing.

        Examples
        --------
        >>> stack = FeatureStack.from_alignment(Alignment.from_sequences(["AC"]))
        >>> list(stack.with_channels({"accessibility": [0.5, 0.5]}).given)
        ['accessibility']
        """
        return MappingProxyType({name: self[name] for name in self._given})

    def with_channels(self, channels: Mapping[str, ArrayLike]) -> "FeatureStack":
        """Return a stack of the same alignment in which these channels are given, not computed.

        The arrays are checked and copied. Channels given earlier stay unless they are named again,
        and nothing computed is carried over. Other channels never derive from given ones.

        Examples
        --------
        >>> stack = FeatureStack.from_alignment(Alignment.from_sequences(["ACDE"]))
        >>> stack.with_channels({"plm": np.zeros((4, 4))})
        FeatureStack(length=4, given=['plm'], computed=[])
        """
        stack = type(self)(self.alignment)
        stack._given.update(self._given | checked(channels, self.alignment.length))
        return stack

    def strips(self, rows: int) -> Iterator[Floats]:
        """Yield the 501 channels a few rows at a time, so that they are never held whole.

        Parameters
        ----------
        rows : int
            Each strip is a new float32 array of shape (rows, length, 501); the last may be shorter.

        Raises
        ------
        MemoryLimitError
            Beforehand, with the bytes needed.

        Examples
        --------
        >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
        >>> [strip.shape for strip in FeatureStack.from_alignment(alignment).strips(3)]
        [(3, 5, 501), (2, 5, 501)]
        """
        if not isinstance(rows, Integral) or rows < 1:
            raise InputError(f"rows must be a positive integer, not {rows!r}")
        length = self.alignment.length
        require_memory(
            layout.working_bytes(length, rows),
            f"making the channels of {length:,} columns in strips of {rows:,} rows",
        )
        for name in _COUPLINGS:
            self[name]
        held = (self._computed | self._given).get("covariance")
        covariance = layout.covariance_rows(self.alignment) if held is None else iter(held)
        return layout.strips(self, covariance, length, rows)

    def to_array(self) -> Floats:
        """Return DeepMetaPSICOV's input: float32 of shape (501, length, length), in its order.

        The array is new, takes 2,004 length² bytes and is not kept. See `channel_names`.

        Raises
        ------
        MemoryLimitError
            Beforehand, with the bytes needed. `strips` needs far fewer.

        Examples
        --------
        >>> alignment = Alignment.from_sequences(["MKVLA", "SRILG", "TEFID", "AQYCN", "GHWMP"])
        >>> FeatureStack.from_alignment(alignment).to_array().shape
        (501, 5, 5)
        """
        length, count = self.alignment.length, len(self.channel_names)
        rows = max(1, _STRIP_PAIRS // length)
        require_memory(
            4 * count * length**2 + layout.working_bytes(length, rows),
            f"one array of all channels of {length:,} columns, which strips() yields in pieces,",
        )
        strips = self.strips(rows)
        array = np.empty((count, length, length), np.float32)
        for top, strip in zip(range(0, length, rows), strips, strict=True):
            array[:, top : top + rows] = strip.transpose(2, 0, 1)
        return array

    def save(self, path: FilePath) -> None:
        """Write the alignment and the given and computed channels as HDF5, whole or not at all.

        Examples
        --------
        >>> import tempfile
        >>> stack = FeatureStack.from_alignment(Alignment.from_sequences(["ACDE", "AC-E"]))
        >>> information = stack["mi"]
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     stack.save(f"{folder}/stack.h5")
        ...     FeatureStack.load(f"{folder}/stack.h5")
        FeatureStack(length=4, computed=['mi'])
        """
        from protcontact.formats.stacks import write_stack

        own = self.alignment
        rows = Rows(own.codes, own.names, own.positions, own.chain_lengths)
        write_stack(path, rows, self._given, self._computed)

    @classmethod
    def load(cls, path: FilePath) -> "FeatureStack":
        """Read a file that `save` wrote. Channels that it lacks are computed on first use.

        Raises
        ------
        FormatError
            If the file is damaged, of another kind, or of a newer format version.

        Examples
        --------
        >>> import tempfile
        >>> stack = FeatureStack.from_alignment(Alignment.from_sequences(["ACDE", "AC-E"]))
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     stack.save(f"{folder}/stack.h5")
        ...     FeatureStack.load(f"{folder}/stack.h5")["entropy"].shape
        (4,)
        """
        from protcontact.formats.stacks import Channels, read_stack

        def build(rows: Rows, given: Channels, computed: Channels) -> "FeatureStack":
            stack = cls(Alignment(rows)).with_channels(given)
            stack._computed.update(checked(computed, stack.alignment.length))
            return stack

        return read_stack(path, build)

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise UnknownChannelError(
                f"no channel is named {name!r}; there are {', '.join(self)}, "
                "and those in channel_names"
            )
        if name not in GENERATORS:
            return layout.plane(name, self, self.alignment.length)
        if name not in self._given and name not in self._computed:
            found = compute(name, self.alignment)
            self._computed.update({key: found[key] for key in found if key not in self._given})
        # Unpickled arrays are writable.
        return read_only((self._given if name in self._given else self._computed)[name])

    def __contains__(self, name: object) -> bool:
        return name in GENERATORS or name in layout.PLANES

    def __iter__(self) -> Iterator[str]:
        return iter(GENERATORS)

    def __len__(self) -> int:
        return len(GENERATORS)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, FeatureStack)
            and self.alignment == other.alignment
            and self._given.keys() == other._given.keys()
            and all(np.array_equal(self[name], other[name]) for name in self._given)
        )

    def __repr__(self) -> str:
        given = f"given={list(self._given)}, " if self._given else ""
        computed = list(self._computed)
        return f"FeatureStack(length={self.alignment.length}, {given}computed={computed})"
