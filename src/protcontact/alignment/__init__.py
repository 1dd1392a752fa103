"""A multiple sequence alignment. Its larger groups of methods have a module each."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from protcontact.alignment import html
from protcontact.alignment.conversions import Conversions
from protcontact.alignment.parts import Parts
from protcontact.alignment.statistics import Statistics
from protcontact.formats.alignments import parse_sequences, read_alignment, write_alignment
from protcontact.formats.streams import Destination, Source

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from protcontact.plots.coverage import Domains


class Alignment(Statistics, Parts, Conversions):
    """Homologous sequences in the columns of the first one, the query.

    Make one with `read` or a ``from_`` method. Statistics are DeepMetaPSICOV's: they are over the
    states ``ARNDCQEGHILKMFPSTWYV-``, with B as D and Z as E, and leave out J, O, U and X.

    Examples
    --------
    >>> Alignment.from_sequences(["ACDE", "AC-E", "SCDD"])
    Alignment(depth=3, length=4, query='ACDE')
    """

    __slots__ = ()

    @classmethod
    def read(cls, source: Source, *, format: str | None = None) -> "Alignment":
        r"""Read A3M, A2M, aligned FASTA, Stockholm, Clustal or PSICOV, plain or compressed.

        Parameters
        ----------
        source : path or stream
        format : {"a3m", "a2m", "fasta", "stockholm", "clustal", "psicov"}, optional
            By default the content decides.

        Raises
        ------
        FormatError
            With the file, the line and the cause.

        Examples
        --------
        >>> import io
        >>> Alignment.read(io.StringIO(">q\nACDE\n>h\nAwC-E\n")).sequences
        ('ACDE', 'AC-E')
        """
        return cls(read_alignment(source, format=format))

    @classmethod
    def from_sequences(
        cls, sequences: Iterable[str], *, keep_query_gaps: bool = False
    ) -> "Alignment":
        """Make an alignment from aligned sequences, the query first.

        Parameters
        ----------
        sequences : iterable of str
        keep_query_gaps : bool
            Columns in which the query has a gap are dropped, as from aligned FASTA. This keeps
            them, as from a PSICOV file, and the query has X there.

        Examples
        --------
        >>> Alignment.from_sequences(["AC-DE", "ACWDE"]).sequences
        ('ACDE', 'ACDE')
        >>> Alignment.from_sequences(["AC-DE", "ACWDE"], keep_query_gaps=True).sequences
        ('ACXDE', 'ACWDE')
        """
        return cls(parse_sequences(sequences, every_column=keep_query_gaps))

    def write(self, destination: Destination, *, format: str | None = None) -> None:
        """Write A3M, FASTA or PSICOV. A file is replaced whole or not at all.

        Parameters
        ----------
        destination : path or stream
            A path that ends in ``.gz``, ``.xz``, ``.bz2`` or ``.zst`` is compressed.
        format : {"a3m", "fasta", "psicov"}, optional
            By default the suffix decides, and a stream gets A3M.

        Examples
        --------
        >>> import sys
        >>> Alignment.from_sequences(["ACDE", "AC-E"]).write(sys.stdout, format="psicov")
        ACDE
        AC-E
        """
        write_alignment(self._rows, destination, format=format)

    def plot(self, *, domains: "Domains | None" = None, ax: "Axes | None" = None) -> "Axes":
        """Draw which rows cover which columns, above each column's gap fraction.

        Parameters
        ----------
        domains : list or mapping, optional
            The residue numbers of each domain to mark, such as ``range(5, 107)``.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, a new pyplot figure.

        Examples
        --------
        >>> Alignment.from_sequences(["ACDE", "AC--"]).plot(domains=[range(3, 5)]).get_ylabel()
        'Sequences'
        """
        from protcontact.plots.coverage import draw_coverage

        return draw_coverage(self.states, self.positions, domains=domains, axes=ax)

    def __repr__(self) -> str:
        query = self.query if self.length <= 24 else self.query[:21] + "..."
        return f"Alignment(depth={self.depth}, length={self.length}, query={query!r})"

    def _repr_html_(self) -> str:
        return html.render(self._rows)
