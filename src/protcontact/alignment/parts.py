"""Choosing an alignment's chains, rows and columns, and merging alignments."""

from collections.abc import Iterable
from typing import Self

import attrs
import numpy as np
from numpy.typing import ArrayLike

from protcontact.alignment.base import AlignmentBase
from protcontact.errors import InputError
from protcontact.formats import selection


class Parts(AlignmentBase):
    """The methods of `Alignment` that return another."""

    __slots__ = ()

    def chain(self, index: int) -> Self:
        r"""Return one chain of a multimer, counting from 0, without the rows that lack it.

        Examples
        --------
        >>> import io
        >>> from protcontact import Alignment
        >>> text = "#2,3\t1,1\n>101\t102\nACDEF\n>a\tb\nA-DEW\n"
        >>> Alignment.read(io.StringIO(text)).chain(1).sequences
        ('DEF', 'DEW')
        """
        chains = len(self.chain_lengths)
        if not isinstance(index, int | np.integer) or not 0 <= index < chains:
            raise InputError(f"chain must be a number from 0 to {chains - 1}, not {index!r}")
        start, length = sum(self.chain_lengths[:index]), self.chain_lengths[index]
        rows = selection.take_columns(self._rows, np.arange(start, start + length))
        before = self.positions[start - 1] if start else 0
        return type(self)(attrs.evolve(rows, positions=rows.positions - before))

    def filter(
        self, *, coverage: float = 0.0, min_identity: float = 0.0, max_identity: float = 1.0
    ) -> Self:
        """Drop fragments, distant rows and redundant rows. The query and the order are kept.

        Parameters
        ----------
        coverage : float in [0, 1]
            The least share of columns in which a row has an amino acid (``hhfilter -cov``).
        min_identity : float in [0, 1]
            The least share of a row's amino acids that equal the query's (``hhfilter -qid``).
        max_identity : float in [0, 1]
            The most identity between two rows, over the columns where both have an amino acid
            (``hhfilter -id``). Of two such rows the longer stays, or else the earlier.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> alignment = Alignment.from_sequences(["ACDEF", "ACDEW", "A----", "ACWWW"])
        >>> alignment.filter(coverage=0.5, max_identity=0.7).sequences
        ('ACDEF', 'ACWWW')
        """
        from protcontact.kernels.redundancy import filtered_rows

        self._require_copies(6, "filtering")
        kept = filtered_rows(
            self.states,
            selection.checked_fraction(coverage, "coverage"),
            selection.checked_fraction(min_identity, "min_identity"),
            selection.checked_fraction(max_identity, "max_identity"),
        )
        return type(self)(selection.take_rows(self._rows, kept))

    def subsample(self, depth: int) -> Self:
        """Return the query and the most diverse rows, `depth` at most, in their order.

        Each next row is the one with the most amino acids that differ from the nearest row chosen
        so far. Nothing is random, and a smaller subsample is part of a larger one.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> Alignment.from_sequences(["ACDE", "ACDW", "W---", "SCWW"]).subsample(2).sequences
        ('ACDE', 'SCWW')
        """
        from protcontact.kernels.redundancy import farthest_rows

        if not isinstance(depth, int | np.integer) or depth < 1:
            raise InputError(f"depth must be a whole number of rows, 1 or more, not {depth!r}")
        self._require_copies(4, "subsampling")
        return type(self)(selection.take_rows(self._rows, farthest_rows(self.states, int(depth))))

    def columns(
        self, indices: slice | ArrayLike | None = None, *, residues: Iterable[int] | None = None
    ) -> Self:
        """Return some columns with their `positions`, without the rows that are empty there.

        Parameters
        ----------
        indices : slice, rising indices or a mask
            Columns counted from 0, as for an array.
        residues : iterable of int
            Or residue numbers, from `positions`.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> alignment = Alignment.from_sequences(["ACDEF", "AC---", "-CWE-"])
        >>> part = alignment.columns(slice(2, 5))
        >>> part.sequences, part.positions
        (('DEF', 'WE-'), array([3, 4, 5]))
        >>> part == alignment.columns(residues=range(3, 6))
        True
        """
        if indices is not None and residues is None:
            columns = selection.columns_by_index(indices, self.length)
        elif residues is not None and indices is None:
            columns = selection.columns_by_number(residues, self.positions)
        else:
            raise InputError("give either indices or residues=, such as slice(0, 50)")
        return type(self)(selection.take_columns(self._rows, columns))

    def merge(self, *others: Self) -> Self:
        """Add the rows of other alignments, and keep only the first of rows that are equal.

        Parameters
        ----------
        *others : Alignment
            Each has this query, or a part of it that its `positions` place.

        Examples
        --------
        >>> from protcontact import Alignment
        >>> part = Alignment.from_sequences(["ACDE", "--DW"]).columns(slice(2, 4))
        >>> Alignment.from_sequences(["ACDE", "SC--"]).merge(part, part).sequences
        ('ACDE', 'SC--', '--DW')
        """
        if not all(isinstance(other, AlignmentBase) for other in others):
            raise InputError("merge takes alignments, each as an argument: merge(*alignments)")
        return type(self)(selection.merge_rows(self._rows, [other._rows for other in others]))
