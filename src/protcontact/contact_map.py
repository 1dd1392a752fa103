"""Scores for the residue pairs of one protein."""

from numbers import Real
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike, NDArray

from protcontact.errors import InputError
from protcontact.formats.contact_files import Writing, read_contacts, write_contacts
from protcontact.formats.matching import MAP_THE_NATIVE, is_numbered_from_one, onto_native
from protcontact.formats.notebook import html_facts
from protcontact.formats.pair_scores import Scores, checked_scores
from protcontact.formats.positions import format_positions
from protcontact.formats.streams import Destination, Source
from protcontact.kernels.distances import OPEN_BIN, mean_distances
from protcontact.kernels.ranking import Count, Separation, best_pairs, pair_count, pairs_within
from protcontact.memory import require_memory

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ScoredPair(NamedTuple):
    """Two indices into a map's matrix, i < j, counting from 0, and their score.

    Examples
    --------
    >>> ScoredPair(0, 24, 0.5).score
    0.5
    """

    i: int
    j: int
    score: float


class _Chain(Protocol):
    """What is needed of a `Structure`, which itself builds on this module."""

    def distances(self, sequence: str | None = None) -> NDArray[np.float32]: ...


@frozen(init=False, repr=False, eq=False)
class ContactMap:
    """Symmetric scores for the residue pairs of one sequence.

    The arrays are copied, and the copies are read-only.

    Parameters
    ----------
    matrix : array_like, shape (length, length)
        Higher means more likely in contact, and NaN unknown. Kept as float32.
    sequence : str, optional
        One letter for each row.
    positions : array_like of int, shape (length,), optional
        Rising residue numbers, 1 to length by default. Files and separations use them.
    distances : array_like, shape (length, length, 10), optional
        Probabilities of the C-beta distances 0-4, 4-6, ..., 18-20 and over 20 angstroms.
    confidence : float, optional
        The model's own estimate of the long-range top-L/5 precision, from 0 to 1.

    Examples
    --------
    >>> ContactMap(np.eye(4), "ACDE", positions=[3, 4, 5, 6])
    ContactMap(length=4, sequence='ACDE', positions=3..6)
    """

    matrix: NDArray[np.float32]
    sequence: str | None
    positions: NDArray[np.int64]
    distances: NDArray[np.float32] | None
    confidence: float | None

    def __init__(
        self,
        matrix: ArrayLike,
        sequence: str | None = None,
        *,
        positions: ArrayLike | None = None,
        distances: ArrayLike | None = None,
        confidence: float | None = None,
    ) -> None:
        self.__attrs_init__(*checked_scores(matrix, sequence, positions, distances, confidence))

    def __repr__(self) -> str:
        facts = [f"length={self.length}"]
        if self.sequence is not None:
            facts.append(f"sequence='{self.sequence[:20]}{'...' * (self.length > 20)}'")
        if not is_numbered_from_one(self):
            facts.append(f"positions={self.positions[0]}..{self.positions[-1]}")
        if self.confidence is not None:
            facts.append(f"confidence={self.confidence:.2f}")
        if self.distances is not None:
            facts.append("with distances")
        return f"ContactMap({', '.join(facts)})"

    def _repr_html_(self) -> str:
        pairs = pairs_within(self.positions, "all")
        known = self.matrix[pairs & ~np.isnan(self.matrix)]
        best = (
            f"{self.positions[i]}-{self.positions[j]} ({score:.2f})" for i, j, score in self.top(5)
        )
        facts = {
            "Residues": f"{self.length:,}, numbered {format_positions(self.positions)}",
            "Known pairs": f"{len(known):,} of {pairs.sum():,}",
            "Scores": f"{known.min():.3g} to {known.max():.3g}" if len(known) else None,
            "Best long-range pairs": ", ".join(best) or None,
            "Confidence": None if self.confidence is None else f"{self.confidence:.2f}",
            "Distances": None if self.distances is None else "10 bins",
        }
        return html_facts("ContactMap", facts, self.sequence)

    @property
    def length(self) -> int:
        """The number of residues.

        Examples
        --------
        >>> ContactMap(np.eye(4)).length
        4
        """
        return len(self.matrix)

    @classmethod
    def read(
        cls, source: Source, sequence: str | None = None, *, format: str | None = None
    ) -> "ContactMap":
        r"""Read CASP RR, npz, or the output of a coupling program or of DeepMetaPSICOV.

        Parameters
        ----------
        source : path or stream
            Plain or compressed.
        sequence : str, optional
            The target, for files that lack it. Without any sequence, the map ends at the last
            residue that the file lists.
        format : {"rr", "ccmpred", "freecontact", "plmc", "evcouplings", "npz"}, optional
            By default the content decides. PSICOV and DeepMetaPSICOV write forms of RR.

        Returns
        -------
        ContactMap
            With NaN for the pairs that the file does not list.

        Examples
        --------
        >>> import io
        >>> ContactMap.read(io.StringIO("1 3 0 8 .75\n"), "ACDE").matrix[0]
        array([ nan,  nan, 0.75,  nan], dtype=float32)
        """
        contacts = cls.__new__(cls)  # the fields are checked already, and need no second copy
        contacts.__attrs_init__(*read_contacts(source, sequence, format))
        return contacts

    def write(
        self,
        destination: Destination,
        *,
        format: str | None = None,
        rmode: int | None = None,
        target: str = "query",
        author: str = "protcontact",
        method: str = "protcontact",
        max_pairs: Count | None = None,
        separation: Separation | None = None,
        chain: str | None = None,
    ) -> None:
        """Write the known pairs, numbered by `positions`. Only npz keeps every field.

        Parameters
        ----------
        destination : path or stream
            A file is replaced whole or not at all, and compressed if its suffix says so.
        format : {"rr", "deepmetapsicov", "ccmpred", "npz", "rosetta", "pymol"}, optional
            By default ``.con``, ``.mat``, ``.npz``, ``.cst`` and ``.pml`` choose the last five,
            and anything else CASP's RR.
        rmode : {None, 1, 2}
            For RR. None writes ``i j 0 8 p`` and 1 writes ``i j p``; both keep the scores
            exactly. 2 writes `distances`, to the 3 decimals that CASP asks for.
        target, author, method : str
            The text of RR's header lines. `target` also names PyMOL's objects.
        max_pairs, separation : optional
            Write only the best pairs, as `top` chooses them. By default Rosetta and PyMOL get the
            best L at separation 6 or more, and the other formats all. CASP accepts 40,000.
        chain : str, optional
            The chain that PyMOL draws on; by default the first.

        Examples
        --------
        >>> import sys
        >>> ContactMap([[0, 0.9], [0.9, 0]], "AC").write(sys.stdout, target="T0999")
        PFRMAT RR
        TARGET T0999
        AUTHOR protcontact
        METHOD protcontact
        MODEL 1
        AC
        1 2 0 8 0.900
        END
        """
        header = {"TARGET": str(target), "AUTHOR": str(author), "METHOD": str(method)}
        scores = Scores(self.matrix, self.sequence, self.positions, self.distances, self.confidence)
        write_contacts(
            scores, destination, Writing(format, rmode, header, max_pairs, separation, chain)
        )

    def top(self, count: Count = "L/5", separation: Separation = "long") -> list[ScoredPair]:
        """Return the best pairs by falling score, with ties in the order of i, then j.

        Parameters
        ----------
        count : int or str
            How many, or a share of the length such as ``"L"``, ``"L/5"`` or ``"2L"``. Unknown
            pairs are left out, so there may be fewer.
        separation : str, int or (int, int)
            How far apart in `positions`: ``"short"`` (6-11), ``"medium"`` (12-23), ``"long"``
            (24 or more), ``"all"``, a smallest separation, or the smallest and the largest.

        Returns
        -------
        list of ScoredPair
            Indices count from 0: the residue numbers are ``positions[i]`` and ``positions[j]``.

        Examples
        --------
        >>> ContactMap([[0, 1, 2], [1, 0, 3], [2, 3, 0]]).top(2, separation="all")
        [ScoredPair(i=1, j=2, score=3.0), ScoredPair(i=0, j=2, score=2.0)]
        """
        known = pairs_within(self.positions, separation) & ~np.isnan(self.matrix)
        first, second = best_pairs(self.matrix, known, pair_count(count, self.length))
        scores = self.matrix[first, second]
        return list(map(ScoredPair, first.tolist(), second.tolist(), scores.tolist(), strict=True))

    def expected_distances(self, *, open_bin: float = OPEN_BIN) -> NDArray[np.float32]:
        """Return the mean of each pair's `distances`, in angstroms.

        A bin counts as its middle, and the first (0-4) as 3.8, since atoms do not overlap.

        Parameters
        ----------
        open_bin : float
            What the last bin, over 20 angstroms, counts as. No result is larger, so one near
            it means "this far or farther".

        Returns
        -------
        ndarray of float32, shape (length, length)
            0 on the diagonal, and NaN for pairs without a distribution.

        Examples
        --------
        >>> half_and_half = np.broadcast_to([0, 0.5, 0.5, *[0] * 7], (2, 2, 10))
        >>> ContactMap(np.ones((2, 2)), distances=half_and_half).expected_distances()[0]
        array([0., 6.], dtype=float32)
        """
        if self.distances is None:
            raise InputError("this map has scores and no distances")
        if not (isinstance(open_bin, Real) and 20 <= open_bin < np.inf):
            raise InputError(f"open_bin must be 20 angstroms or more, not {open_bin!r}")
        return mean_distances(self.distances, open_bin)

    def onto(self, native: "ContactMap") -> "ContactMap":
        """Return these scores on the residues of a native map of the same protein.

        Maps of one and the same sequence are matched row by row, others by `positions`.

        Parameters
        ----------
        native : ContactMap
            Of 0, 1 and NaN, as `Structure.contacts` gives.

        Returns
        -------
        ContactMap
            As long as `native`, with NaN for the residues that this map lacks.

        Raises
        ------
        InputError
            If the maps are of different proteins.

        Examples
        --------
        >>> part = ContactMap(np.ones((2, 2)), "CD", positions=[2, 3])
        >>> part.onto(ContactMap(np.eye(4), "ACDE")).matrix[1]
        array([nan,  1.,  1., nan], dtype=float32)
        """
        if not isinstance(native, ContactMap):
            kind = type(native).__name__
            raise InputError(f"the native must be a ContactMap, not {kind}; {MAP_THE_NATIVE}")
        require_memory(12 * native.length**2, f"matching a map of {native.length:,} residues")
        if not ((native.matrix == 0) | (native.matrix == 1) | np.isnan(native.matrix)).all():
            raise InputError("the native must hold only 0, 1 and NaN; is it the prediction?")
        matrix, positions = onto_native(self.matrix, self, native)
        return ContactMap(matrix, native.sequence, positions=positions)

    def plot(
        self,
        native: "ContactMap | None" = None,
        *,
        ax: "Axes | None" = None,
        top: Count = "L",
        separation: Separation = 6,
    ) -> "Axes":
        """Draw the scores; with a native, draw it and the best predictions below the diagonal.

        Parameters
        ----------
        native : ContactMap, optional
            From `Structure.contacts`.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new pyplot figure.
        top, separation
            Which predictions to mark as true or false, as in `precision`.

        Returns
        -------
        matplotlib.axes.Axes
            In units of residue numbers. ``ax.figure.savefig("map.png")`` saves the picture.

        Examples
        --------
        >>> ContactMap(np.eye(30)).plot().get_xlim() == (0.5, 30.5)
        True
        """
        from protcontact.plots.contact_map import Comparison, draw

        if native is None:
            return draw(self.matrix, self.positions, None, ax)
        scores = self.onto(native)
        known = ~np.isnan(native.matrix)
        candidates = pairs_within(scores.positions, separation) & known & ~np.isnan(scores.matrix)
        best = best_pairs(scores.matrix, candidates, pair_count(top, int(known.any(axis=0).sum())))
        return draw(scores.matrix, scores.positions, Comparison(native.matrix, best), ax)

    def plot_distances(self, native: _Chain | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw `expected_distances`; with a native, draw its distances below the diagonal.

        Parameters
        ----------
        native : Structure, optional
            It is aligned to this map's sequence.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new pyplot figure.

        Examples
        --------
        >>> contacts = ContactMap(np.eye(30), distances=np.full((30, 30, 10), 0.1))
        >>> contacts.plot_distances().get_xlabel()
        'Residue'
        """
        from protcontact.plots.contact_map import draw_distances

        if native is not None and not callable(getattr(native, "distances", None)):
            raise InputError(f"the native must be a Structure, not {type(native).__name__}")
        if native is not None and self.sequence is None:
            raise InputError("the map has no sequence to align the native to; read it with one")
        true = None if native is None else native.distances(self.sequence)
        return draw_distances(self.expected_distances(), true, self.positions, ax)
