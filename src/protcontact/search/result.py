"""What a search found, stage by stage."""

import warnings
from typing import Literal

import attrs

from protcontact.alignment import Alignment
from protcontact.errors import ShallowAlignmentWarning
from protcontact.formats.streams import quoted

Ending = Literal["finished", "converged", "deep enough", "drifted", "found nothing"]


class NoHomologuesWarning(ShallowAlignmentWarning):
    r"""A search found nothing, so its alignment or profile is that of the query alone.

    Examples
    --------
    >>> import warnings
    >>> from protcontact import search
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     database = pathlib.Path(folder, "proteins.fasta")
    ...     _ = database.write_text(">fish\nMTEYKLVIVGAGGVGKSALTIQLIQSHFVDEYDPTIE\n>x\nWWPCHW\n")
    ...     with warnings.catch_warnings(action="error", category=NoHomologuesWarning):
    ...         search.homologues("GSHMSLFDFFKNKGSAATATDRLKLILAKER", database)
    Traceback (most recent call last):
    protcontact.search.result.NoHomologuesWarning: ...
    """


def warn_of_nothing(query: Alignment, *, stacklevel: int) -> None:
    """Say that a search found nothing, and what to try."""
    warnings.warn(
        f"no homologue of {quoted(query.names[0])} ({quoted(query.query)}) was found, so the "
        "result is that of the query alone; try a larger database, a higher evalue=, each domain "
        "by itself, or the 'esm' models, which need no alignment",
        NoHomologuesWarning,
        stacklevel=stacklevel + 1,
    )


@attrs.frozen(repr=False)
class Stage:
    """One pass over a database.

    Attributes
    ----------
    name : str
        The program and its round, such as ``"jackhmmer 2"``.
    alignment : Alignment
        What the pass gave.
    strangers : int
        Its rows that do not resemble the query's family.
    drifted : bool
        Whether it was rejected for adding too many of those.

    Examples
    --------
    >>> Stage("jackhmmer 1", Alignment.from_sequences(["ACDE", "WWWW"]))
    Stage('jackhmmer 1', depth=2)
    """

    name: str
    alignment: Alignment
    strangers: int = 0
    drifted: bool = False

    @property
    def depth(self) -> int:
        """The number of rows, the query included.

        Examples
        --------
        >>> Stage("jackhmmer 1", Alignment.from_sequences(["ACDE", "ACDE", "WWWW"])).depth
        3
        """
        return self.alignment.depth

    @property
    def meff(self) -> float:
        """The effective number of sequences.

        Examples
        --------
        >>> Stage("jackhmmer 1", Alignment.from_sequences(["ACDE", "ACDE", "WWWW"])).meff
        2.0
        """
        return self.alignment.meff()

    def __repr__(self) -> str:
        return f"Stage({self.name!r}, depth={self.depth}{', drifted' * self.drifted})"


@attrs.frozen
class SearchResult:
    """An alignment and the stages that led to it. Print it for a table of them.

    Attributes
    ----------
    alignment : Alignment
        The deepest alignment that did not drift.
    stages : tuple of Stage
        Every pass that ran, each with its own alignment.
    ending : {"finished", "converged", "deep enough", "drifted", "found nothing"}
        Why the search stopped; ``"finished"`` if it used all its rounds.

    Examples
    --------
    >>> found = Alignment.from_sequences(["ACDE", "WWWW"])
    >>> print(SearchResult(found, (Stage("jackhmmer 1", found),), "finished"))
    stage                     depth      Meff  strangers
    jackhmmer 1                   2       2.0          0  result
    ending: finished
    """

    alignment: Alignment
    stages: tuple[Stage, ...]
    ending: Ending

    @property
    def first_alignment(self) -> Alignment:
        """The alignment of the first stage, which no profile of its own making has touched.

        Examples
        --------
        >>> first = Stage("jackhmmer 1", Alignment.from_sequences(["ACDE", "WWWW"]))
        >>> SearchResult(first.alignment, (first,), "finished").first_alignment.depth
        2
        """
        return self.stages[0].alignment

    def __str__(self) -> str:
        lines = [f"{'stage':<22}{'depth':>9}{'Meff':>10}{'strangers':>11}"]
        for stage in self.stages:
            note = "  drifted" * stage.drifted + "  result" * (stage.alignment is self.alignment)
            lines.append(
                f"{stage.name:<22}{stage.depth:>9,}{stage.meff:>10,.1f}{stage.strangers:>11,}{note}"
            )
        return "\n".join([*lines, f"ending: {self.ending}"])
