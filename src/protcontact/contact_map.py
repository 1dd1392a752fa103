"""Scores for the residue pairs of one protein."""

from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike, NDArray

from protcontact.errors import InputError
from protcontact.formats import casp_rr
from protcontact.formats.arrays import as_floats, as_positions, read_only
from protcontact.formats.lines import Lines
from protcontact.formats.sequences import checked_sequence, first_difference
from protcontact.formats.streams import Destination, Source, write_bytes
from protcontact.kernels.ranking import Count, Separation, best_pairs, pair_count, pairs_within

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDING = 1e-3
_MAP_THE_NATIVE = "make the native with Structure.contacts(predicted.sequence)"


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

    Examples
    --------
    >>> ContactMap(np.eye(4), "ACDE", positions=[3, 4, 5, 6])
    ContactMap(length=4, sequence='ACDE', positions=3..6)
    """

    matrix: NDArray[np.float32]
    sequence: str | None
    positions: NDArray[np.int64]
    distances: NDArray[np.float32] | None

    def __init__(
        self,
        matrix: ArrayLike,
        sequence: str | None = None,
        *,
        positions: ArrayLike | None = None,
        distances: ArrayLike | None = None,
    ) -> None:
        scores = as_floats(matrix, "matrix")
        if scores.ndim != 2 or scores.shape[0] != scores.shape[1] or not scores.size:
            raise InputError(f"matrix must be square and not empty, but has shape {scores.shape}")
        length = len(scores)
        if sequence is not None and len(sequence := checked_sequence(sequence)) != length:
            raise InputError(f"the sequence has {len(sequence)} residues and matrix {length} rows")
        numbers = as_positions(positions, length)
        self.__attrs_init__(
            read_only(_symmetric(scores, "matrix")),
            sequence,
            numbers,
            None if distances is None else read_only(_checked_distances(distances, length)),
        )

    def __repr__(self) -> str:
        facts = [f"length={self.length}"]
        if self.sequence is not None:
            facts.append(f"sequence='{self.sequence[:20]}{'...' * (self.length > 20)}'")
        if not self._is_numbered_from_one:
            facts.append(f"positions={self.positions[0]}..{self.positions[-1]}")
        if self.distances is not None:
            facts.append("with distances")
        return f"ContactMap({', '.join(facts)})"

    @property
    def length(self) -> int:
        """The number of residues.

        Examples
        --------
        >>> ContactMap(np.eye(4)).length
        4
        """
        return len(self.matrix)

    @property
    def _is_numbered_from_one(self) -> bool:
        return bool(self.positions[-1] == self.length)

    @classmethod
    def read(cls, source: Source, sequence: str | None = None) -> "ContactMap":
        r"""Read CASP's RR format in any of its forms, or PSICOV's output.

        Parameters
        ----------
        source : path or stream
            Plain or compressed.
        sequence : str, optional
            The target, for files that lack it. Without any sequence, the map ends at the last
            residue that the file lists.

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
        given = None if sequence is None else checked_sequence(sequence)
        found = casp_rr.parse(Lines.read(source), given)
        return cls(
            found.matrix, found.sequence, positions=found.positions, distances=found.distances
        )

    def write(
        self,
        destination: Destination,
        *,
        rmode: int | None = None,
        target: str = "query",
        author: str = "protcontact",
        method: str = "protcontact",
        max_pairs: int | None = None,
    ) -> None:
        """Write the known pairs in CASP's RR format, best first, numbered by `positions`.

        Parameters
        ----------
        destination : path or stream
            A file is replaced whole or not at all, and compressed if its suffix says so.
        rmode : {None, 1, 2}
            None writes ``i j 0 8 p`` and 1 writes ``i j p``; both keep the scores exactly.
            2 writes `distances`, to the 3 decimals that CASP asks for.
        target, author, method : str
            The text of the header lines.
        max_pairs : int, optional
            Write only this many. CASP accepts 40,000.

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
        if rmode not in (None, 1, 2):
            raise InputError(f"rmode must be None, 1 or 2, not {rmode!r}")
        if rmode == 2 and self.distances is None:
            raise InputError("RMODE 2 lists distances, and this map has none; use rmode=1")
        if max_pairs is not None and not (isinstance(max_pairs, Integral) and max_pairs > 0):
            raise InputError(f"max_pairs must be a positive integer, not {max_pairs!r}")
        chunks = casp_rr.render(
            casp_rr.Scores(self.matrix, self.sequence, self.positions, self.distances),
            rmode=None if rmode is None else int(rmode),
            max_pairs=max_pairs,
            header={"TARGET": str(target), "AUTHOR": str(author), "METHOD": str(method)},
        )
        write_bytes(chunks, destination)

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
        return list(map(ScoredPair, first.tolist(), second.tolist(), scores.tolist()))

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
            raise InputError(f"the native must be a ContactMap, not {kind}; {_MAP_THE_NATIVE}")
        if not ((native.matrix == 0) | (native.matrix == 1) | np.isnan(native.matrix)).all():
            raise InputError("the native must hold only 0, 1 and NaN; is it the prediction?")
        if self._has_the_rows_of(native):
            positions = native.positions if self._is_numbered_from_one else self.positions
            return ContactMap(self.matrix, native.sequence, positions=positions)
        own, theirs = self._shared_residues(native)
        matrix = np.full_like(native.matrix, np.nan)
        matrix[np.ix_(theirs, theirs)] = self.matrix[np.ix_(own, own)]
        return ContactMap(matrix, native.sequence, positions=native.positions)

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

    def _has_the_rows_of(self, native: "ContactMap") -> bool:
        if self.length != native.length:
            return False
        if self.sequence is None or native.sequence is None:
            return native._is_numbered_from_one
        return first_difference(self.sequence, native.sequence) is None

    def _shared_residues(self, native: "ContactMap") -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Return the rows of each map that have the same residue numbers."""
        _, own, theirs = np.intersect1d(self.positions, native.positions, return_indices=True)
        if self.sequence is None or native.sequence is None:
            fits = self.positions[-1] <= native.positions[-1]
        else:
            fits = True
            ours = "".join(self.sequence[row] for row in own)
            others = "".join(native.sequence[row] for row in theirs)
            if (index := first_difference(ours, others)) is not None:
                raise InputError(
                    f"the maps are of different sequences: residue {self.positions[own[index]]} is "
                    f"{ours[index]} in the prediction and {others[index]} in the native; "
                    f"if they are the same protein, {_MAP_THE_NATIVE}"
                )
        if not fits or not len(own):
            raise InputError(
                f"the prediction covers residues {self.positions[0]}-{self.positions[-1]} and the "
                f"native {native.positions[0]}-{native.positions[-1]}; if they are the same "
                "protein, give the target's sequence to Structure.contacts"
            )
        return own, theirs


def _symmetric(array: NDArray[np.float32], name: str) -> NDArray[np.float32]:
    """Return the mean of the two triangles, which may differ only by rounding."""
    mirrored = array.swapaxes(0, 1)
    if ((array == mirrored) | (np.isnan(array) & np.isnan(mirrored))).all():
        return array
    halves = array / 2  # whose sums and differences cannot overflow
    apart = np.abs(halves - halves.swapaxes(0, 1)) > _ROUNDING * np.nanmax(np.abs(halves))
    if (apart := apart | (np.isnan(array) != np.isnan(mirrored))).any():
        i, j, *rest = np.argwhere(apart)[0]
        raise InputError(
            f"{name} must be symmetric, but [{i}, {j}] is {array[i, j, *rest]:g} "
            f"and [{j}, {i}] is {array[j, i, *rest]:g}"
        )
    return np.add(halves, halves.swapaxes(0, 1), order="C")


def _checked_distances(distances: ArrayLike, length: int) -> NDArray[np.float32]:
    bins = as_floats(distances, "distances")
    if bins.shape != (shape := (length, length, casp_rr.DISTANCE_BINS)):
        raise InputError(f"distances must have shape {shape}, not {bins.shape}")
    if ((bins < 0) | (bins > 1 + _ROUNDING)).any():
        raise InputError("distances must hold probabilities, between 0 and 1")
    return _symmetric(bins, "distances")
