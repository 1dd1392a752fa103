"""The secondary structure and accessibility of one chain, predicted or observed."""

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.alphabet import AMINO_ACIDS
from protcontact.errors import InputError
from protcontact.formats.arrays import as_floats, read_only
from protcontact.formats.sequences import checked_sequence

_STATE_OF_DSSP = {
    **dict.fromkeys("CLPST- ", (1.0, 0.0, 0.0)),
    **dict.fromkeys("HGI", (0.0, 1.0, 0.0)),
    **dict.fromkeys("EB", (0.0, 0.0, 1.0)),
    "?": (np.nan,) * 3,
}
# Theoretical maxima in square angstroms (Tien et al., PLoS ONE, 2013).
_AREAS = (129, 274, 195, 193, 167, 225, 223, 104, 224, 197)
_AREAS_ON = (201, 236, 224, 240, 159, 155, 172, 285, 263, 174)
_LARGEST_AREA = dict(zip(AMINO_ACIDS, _AREAS + _AREAS_ON, strict=True))


@attrs.frozen(init=False, eq=False, repr=False)
class LocalStructure:
    """Three-state secondary structure and relative accessibility for each residue.

    Parameters
    ----------
    sequence : str
    secondary_structure : array_like, shape (length, 3)
        Probabilities of coil, helix and strand.
    accessibility : array_like, shape (length,)
        The accessible area over the residue's theoretical maximum, from 0 to 1.

    All are also attributes, the arrays read-only and float32. NaN marks an unknown label.

    Examples
    --------
    >>> LocalStructure("AC", [[0.9, 0.1, 0], [0.2, 0.7, 0.1]], [0.8, 0.1])
    LocalStructure(length=2, states='CH')
    """

    sequence: str
    secondary_structure: NDArray[np.float32]
    accessibility: NDArray[np.float32]

    def __init__(
        self, sequence: str, secondary_structure: ArrayLike, accessibility: ArrayLike
    ) -> None:
        sequence = checked_sequence(sequence)
        self.__attrs_init__(
            sequence,
            _fractions(secondary_structure, "secondary_structure", (len(sequence), 3)),
            _fractions(accessibility, "accessibility", (len(sequence),)),
        )

    @classmethod
    def from_dssp(cls, sequence: str, states: str, areas: ArrayLike) -> "LocalStructure":
        """Make labels from DSSP's output: H, G and I are helix, and E and B are strand.

        Parameters
        ----------
        sequence : str
        states : str
            DSSP's letter for each residue: ``-`` or a space where it is blank, ``?`` if unknown.
        areas : array_like, shape (length,)
            Accessible areas in square angstroms, NaN if unknown.

        Examples
        --------
        >>> labels = LocalStructure.from_dssp("GGGG", "-GB?", [52, 0, 120, np.nan])
        >>> labels.states, labels.accessibility.tolist()
        ('CHE?', [0.5, 0.0, 1.0, nan])
        """
        sequence, areas = checked_sequence(sequence), as_floats(areas, "areas")
        if len(states) != len(sequence) or areas.shape != (len(sequence),):
            raise InputError(
                f"there are {len(sequence)} residues, {len(states)} states and {areas.size} areas"
            )
        if unknown := sorted(set(states) - set(_STATE_OF_DSSP)):
            raise InputError(f"{unknown[0]!r} is not a DSSP state")
        largest = [_LARGEST_AREA.get(letter, np.nan) for letter in sequence]
        classes = [_STATE_OF_DSSP[state] for state in states]
        return cls(sequence, classes, np.minimum(areas / largest, 1))

    @property
    def length(self) -> int:
        """The number of residues.

        Examples
        --------
        >>> LocalStructure("A", [[0.2, 0.7, 0.1]], [0.8]).length
        1
        """
        return len(self.sequence)

    @property
    def states(self) -> str:
        """Each residue's likeliest state: C, H or E, and ``?`` where it is unknown.

        Examples
        --------
        >>> LocalStructure("A", [[0.2, 0.7, 0.1]], [0.8]).states
        'H'
        """
        unknown = np.isnan(self.secondary_structure).any(axis=1)
        return "".join("CHE?"[k] for k in np.where(unknown, 3, self.secondary_structure.argmax(1)))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, LocalStructure)
            and self.sequence == other.sequence
            and np.array_equal(self.secondary_structure, other.secondary_structure, equal_nan=True)
            and np.array_equal(self.accessibility, other.accessibility, equal_nan=True)
        )

    def __repr__(self) -> str:
        states = self.states if self.length <= 24 else self.states[:21] + "..."
        return f"LocalStructure(length={self.length}, states={states!r})"


def _fractions(values: ArrayLike, name: str, shape: tuple[int, ...]) -> NDArray[np.float32]:
    array = as_floats(values, name)
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    if ((array < 0) | (array > 1)).any():
        raise InputError(f"{name} must lie between 0 and 1, with NaN for what is unknown")
    return read_only(array)
