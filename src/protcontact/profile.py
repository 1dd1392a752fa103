"""A sequence profile: how likely each amino acid is at each position."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.alignment import Alignment
from protcontact.alphabet import AMINO_ACIDS, GAP, LETTERS, STATE_OF_CODE
from protcontact.errors import InputError
from protcontact.formats import hhm
from protcontact.formats.arrays import as_floats, as_positions, read_only
from protcontact.formats.columns import Columns, improper
from protcontact.formats.notebook import html_facts
from protcontact.formats.positions import format_positions
from protcontact.formats.profiles import read_profile
from protcontact.formats.sequences import checked_sequence
from protcontact.formats.streams import Destination, Source, write_bytes
from protcontact.memory import require_memory

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_STATE_OF_LETTER = bytes.maketrans(LETTERS.encode(), STATE_OF_CODE.tobytes())


@attrs.frozen(init=False, eq=False, repr=False)
class Profile:
    """Amino-acid probabilities for each residue, with transitions and Neff where known.

    Parameters
    ----------
    sequence : str
    probabilities : array_like, shape (length, 20)
        In the order ``ARNDCQEGHILKMFPSTWYV``. Each row sums to 1, or to 0 if nothing is known.
    transitions : array_like, shape (length, 7), optional
        Probabilities of M->M, M->I, M->D, I->M, I->I, D->M and D->D after each position.
    neff : array_like, shape (length,), optional
        HH-suite's local diversity, from 1 (one sequence) to 20.
    gap_neff : array_like, shape (length, 2), optional
        The same for the insert and the delete state.
    secondary_structure : mapping of str to str, optional
        The rows ``"ss_dssp"``, ``"sa_dssp"``, ``"ss_pred"`` and ``"ss_conf"``, a letter a residue.
    positions : array_like of int, shape (length,), optional
        Rising residue numbers; by default 1 to length.
    name : str, optional

    All are also attributes: read-only arrays (float32, but for `positions`), or None if unknown.

    Examples
    --------
    >>> Profile("AR", np.eye(2, 20), neff=[1.5, 2.0])
    Profile(length=2, sequence='AR', with Neff)
    """

    sequence: str
    probabilities: NDArray[np.float32]
    transitions: NDArray[np.float32] | None
    neff: NDArray[np.float32] | None
    gap_neff: NDArray[np.float32] | None
    positions: NDArray[np.int64]
    name: str
    _secondary_structure: tuple[tuple[str, str], ...]

    def __init__(
        self,
        sequence: str,
        probabilities: ArrayLike,
        *,
        transitions: ArrayLike | None = None,
        neff: ArrayLike | None = None,
        gap_neff: ArrayLike | None = None,
        secondary_structure: Mapping[str, str] | None = None,
        positions: ArrayLike | None = None,
        name: str = "",
    ) -> None:
        sequence = checked_sequence(sequence)
        length = len(sequence)
        emissions = _table(probabilities, "probabilities", (length, 20), 1)
        if (wrong := np.flatnonzero(improper(emissions))).size:
            total = emissions[wrong[0]].sum()
            raise InputError(
                f"the probabilities of residue {wrong[0] + 1} sum to {total:.3g}, not 1"
            )
        rows = tuple((secondary_structure or {}).items())
        for title, row in rows:
            if title not in hhm.STRUCTURE_ROWS or len(row) != length or row.split() != [row]:
                raise InputError(
                    f"secondary_structure takes the rows {', '.join(hhm.STRUCTURE_ROWS)} with "
                    f"{length} letters each, not {title!r} with {len(row)}"
                )
        numbers = as_positions(positions, length)
        self.__attrs_init__(
            sequence,
            emissions,
            None if transitions is None else _table(transitions, "transitions", (length, 7), 1),
            None if neff is None else _table(neff, "neff", (length,), np.inf),
            None if gap_neff is None else _table(gap_neff, "gap_neff", (length, 2), np.inf),
            numbers,
            str(name),
            rows,
        )

    @classmethod
    def read(cls, source: Source, *, format: str | None = None) -> "Profile":
        """Read HH-suite's ``.hhm``, HMMER3, a PSI-BLAST PSSM or ``.mtx``, plain or compressed.

        Parameters
        ----------
        source : path or stream
        format : {"hhm", "hmmer3", "pssm", "mtx"}, optional
            By default the content decides.

        Raises
        ------
        FormatError
            With the file, the line and the cause.

        Examples
        --------
        >>> import io
        >>> Profile.from_sequence("ACDE").write(file := io.BytesIO())
        >>> Profile.read(io.BytesIO(file.getvalue())).sequence
        'ACDE'
        """
        return cls(**read_profile(source, format=format))

    @classmethod
    def from_sequence(cls, sequence: str, *, name: str = "") -> "Profile":
        """Make the profile of one sequence: B is D, Z is E, and J, O, U and X have all zeros.

        Examples
        --------
        >>> Profile.from_sequence("RX").probabilities[:, :3]
        array([[0., 1., 0.],
               [0., 0., 0.]], dtype=float32)
        """
        sequence = checked_sequence(sequence)
        states = np.frombuffer(sequence.encode().translate(_STATE_OF_LETTER), np.uint8)
        return cls(sequence, states[:, None] == np.arange(len(AMINO_ACIDS)), name=name)

    @classmethod
    def from_alignment(cls, alignment: Alignment) -> "Profile":
        """Make a profile as ``hhmake`` does: filtered, weighted by position, no pseudocounts.

        An `Alignment` holds no insertions, so the transitions are those between match and delete.

        Examples
        --------
        >>> profile = Profile.from_alignment(Alignment.from_sequences(["ACDE", "RCDW"]))
        >>> profile.probabilities[0, :3]
        array([0.5, 0.5, 0. ], dtype=float32)
        """
        from protcontact.kernels.diversity import diverse_rows, extents
        from protcontact.kernels.emissions import emissions

        if not isinstance(alignment, Alignment):
            raise InputError(f"expected an Alignment, not {type(alignment).__name__}")
        if (chains := len(alignment.chain_lengths)) > 1:
            raise InputError(
                f"a profile is of one chain, and the alignment has {chains}; "
                "select one with alignment.chain(0)"
            )
        needed = (4 * alignment.depth + 1000) * alignment.length
        require_memory(needed, f"the profile of {alignment.depth:,} rows")
        states = alignment.states[diverse_rows(alignment.states)]
        probabilities, neff = emissions(states)
        return cls(
            alignment.query,
            probabilities,
            transitions=_transitions(states, extents(states)),
            neff=neff,
            positions=alignment.positions,
            name=alignment.names[0],
        )

    def write(self, destination: Destination) -> None:
        """Write an ``.hhm`` file, whole or not at all, compressed as its suffix says.

        Examples
        --------
        >>> import io
        >>> Profile.from_sequence("ACDE", name="mine").write(file := io.StringIO())
        >>> file.getvalue().splitlines()[:2]
        ['HHsearch 1.5', 'NAME  mine']
        """
        columns = {key: getattr(self, key) for key in Columns.__annotations__}
        write_bytes(hhm.render(cast(Columns, columns)), destination)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the probabilities along the sequence, with similar amino acids side by side.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new pyplot figure.

        Examples
        --------
        >>> Profile.from_sequence("ACDE").plot().get_xlim() == (0.5, 4.5)
        True
        """
        from protcontact.plots.profile import draw

        return draw(self.name, self.sequence, self.positions, self.probabilities, ax)

    @property
    def length(self) -> int:
        """The number of residues.

        Examples
        --------
        >>> Profile.from_sequence("ACDE").length
        4
        """
        return len(self.sequence)

    @property
    def secondary_structure(self) -> dict[str, str]:
        """The annotation rows by name, such as ``"ss_pred"``; empty if there are none.

        Examples
        --------
        >>> dict(Profile.from_sequence("ACDE").secondary_structure)
        {}
        """
        return dict(self._secondary_structure)

    def __eq__(self, other: object) -> bool:
        """Compare everything but the names."""
        arrays = ("probabilities", "transitions", "neff", "gap_neff", "positions")
        return (
            isinstance(other, Profile)
            and self.sequence == other.sequence
            and self.secondary_structure == other.secondary_structure
            and all(np.array_equal(getattr(self, key), getattr(other, key)) for key in arrays)
        )

    def __hash__(self) -> int:
        return hash(self.sequence)

    def __repr__(self) -> str:
        shown = self.sequence if self.length <= 24 else self.sequence[:21] + "..."
        neff = "" if self.neff is None else ", with Neff"
        return f"Profile(length={self.length}, sequence={shown!r}{neff})"

    def _repr_html_(self) -> str:
        facts = {
            "Name": self.name or None,
            "Residues": f"{self.length:,}, numbered {format_positions(self.positions)}",
            "Mean Neff": None if self.neff is None else f"{self.neff.mean():.1f}",
            "Transitions": "unknown" if self.transitions is None else "known",
            "Annotations": ", ".join(self.secondary_structure) or None,
        }
        return html_facts("Profile", facts, self.sequence)


def _table(
    values: ArrayLike, name: str, shape: tuple[int, ...], highest: float
) -> NDArray[np.float32]:
    array = as_floats(values, name)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape} for this sequence, not {array.shape}")
    if not ((array >= 0) & (array <= highest + 1e-6)).all():
        raise InputError(f"{name} must be numbers from 0 to {highest}")
    return read_only(array)


def _transitions(states: NDArray[np.uint8], spans: NDArray[np.int64]) -> NDArray[np.float64]:
    """Count the steps between residues and gaps. The gaps beyond a row's ends are no deletions."""
    steps = np.arange(states.shape[1] - 1)
    inside = (spans[:, :1] <= steps) & (steps + 1 < spans[:, 1:])
    gaps = states == GAP
    transitions = np.zeros((states.shape[1], 7))
    for from_gap, (to_match, to_gap) in ((False, (0, 2)), (True, (5, 6))):
        leaving = inside & (gaps[:, :-1] == from_gap)
        total = np.maximum(leaving.sum(axis=0), 1)
        transitions[:-1, to_gap] = (leaving & gaps[:, 1:]).sum(axis=0) / total
        transitions[:, to_match] = 1 - transitions[:, to_gap]
    return transitions
