"""The ways to search, each as a frozen record of its settings."""

import math
import os
from collections.abc import Callable
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import attrs

from protcontact.errors import InputError

_Validator = Callable[[object, "attrs.Attribute[Any]", Any], None]


def _within(lowest: float, highest: float = math.inf, kind: type = Real) -> _Validator:
    def check(record: object, field: "attrs.Attribute[Any]", value: Any) -> None:
        if isinstance(value, bool) or not (isinstance(value, kind) and lowest <= value <= highest):  # type: ignore[operator]
            noun = "a whole number" if kind is Integral else "a number"
            span = (
                f"from {lowest:g} to {highest:g}" if highest < math.inf else f"from {lowest:g} up"
            )
            raise InputError(f"{field.name} must be {noun} {span}, not {value!r}")

    return check


def _optional(validator: _Validator) -> _Validator:
    return attrs.validators.optional(validator)


_EVALUE = _within(1e-300, 1)


def _path(value: str | os.PathLike[str]) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"hhblits_database must be a path, not {value!r}")
    return Path(value)


@attrs.frozen(kw_only=True)
class Iterated:
    """What every method has.

    Attributes
    ----------
    rounds : int
        The most passes over the database, each with the profile of the one before.
    evalue : float
        The E-value, over the whole database, up to which a hit is included.
    max_depth : int
        The most rows; the best hits are kept.
    drift_limit : float or None
        A round is rejected, and the search ends, if more than this share of the rows that it adds
        do not resemble the query's family. None turns the guard off.
    threads : int or None
        By default ``OMP_NUM_THREADS``, or every core.
    """

    rounds: int = attrs.field(default=3, validator=_within(1, 8, Integral))
    evalue: float = attrs.field(default=1e-3, validator=_EVALUE)
    max_depth: int = attrs.field(default=50_000, validator=_within(2, kind=Integral))
    drift_limit: float | None = attrs.field(default=0.25, validator=_optional(_within(0, 1)))
    threads: int | None = attrs.field(default=None, validator=_optional(_within(1, kind=Integral)))


@attrs.frozen(kw_only=True)
class Jackhmmer(Iterated):
    """jackhmmer within this process, on protein FASTA files. It needs no other program.

    Attributes
    ----------
    rounds, evalue, max_depth, drift_limit, threads
        As in `Iterated`.
    enough : float or None
        Stop once Meff reaches this many times the query's length.
    prefilter : float
        The share of unrelated sequences that passes the ungapped filter (jackhmmer's ``--F1``).

    Examples
    --------
    >>> Jackhmmer(rounds=5).evalue
    0.001
    """

    enough: float | None = attrs.field(default=10, validator=_optional(_within(0)))
    prefilter: float = attrs.field(default=0.02, validator=_within(1e-9, 1))


@attrs.frozen(kw_only=True)
class MMseqs2(Iterated):
    """Iterated profile searches by the ``mmseqs`` program, on FASTA files or its own databases.

    Attributes
    ----------
    rounds, evalue, max_depth, drift_limit, threads
        As in `Iterated`.
    enough : float or None
        Stop once Meff reaches this many times the query's length.
    sensitivity : float
        From 1 (fastest) to 8.5: MMseqs2's ``-s``.
    timeout : float or None
        The most seconds for one run of the program.

    Examples
    --------
    >>> MMseqs2(sensitivity=5.7).rounds
    3
    """

    enough: float | None = attrs.field(default=10, validator=_optional(_within(0)))
    sensitivity: float = attrs.field(default=7.5, validator=_within(1, 8.5))
    timeout: float | None = attrs.field(default=None, validator=_optional(_within(0)))


@attrs.frozen(kw_only=True)
class HHblits(Iterated):
    """The ``hhblits`` program on HH-suite databases, with DeepMetaPSICOV's settings.

    Attributes
    ----------
    rounds, evalue, max_depth, drift_limit, threads
        As in `Iterated`.
    coverage : float
        The least share of the query that a row must cover.
    max_identity : float
        The highest identity between two rows.
    timeout : float or None
        The most seconds for one run of the program.

    Examples
    --------
    >>> HHblits(timeout=3600).coverage
    0.5
    """

    coverage: float = attrs.field(default=0.5, validator=_within(0, 1))
    max_identity: float = attrs.field(default=0.99, validator=_within(0.15, 1))
    timeout: float | None = attrs.field(default=None, validator=_optional(_within(0)))


@attrs.frozen(kw_only=True)
class DeepMetaPSICOV(HHblits):
    """The paper's pipeline: HHblits, then HHblits on clusters of jackhmmer's hits if need be.

    The database of the search is the FASTA files for jackhmmer. Needs HH-suite, MMseqs2 and MAFFT.

    Attributes
    ----------
    hhblits_database : path
        What the first search reads, such as UniRef30.
    enough_rows : float
        Stop once the depth reaches this many times the query's length.
    hmmsearch_rounds : int
        How often to repeat the later stages, with hmmbuild and hmmsearch from the last alignment
        in place of jackhmmer.
    rounds, evalue, max_depth, drift_limit, threads, coverage, max_identity, timeout
        As in `HHblits`.

    Examples
    --------
    >>> DeepMetaPSICOV(hhblits_database="UniRef30_2023_02").enough_rows
    10
    """

    hhblits_database: Path = attrs.field(converter=_path)
    enough_rows: float = attrs.field(default=10, validator=_within(0))
    hmmsearch_rounds: int = attrs.field(default=0, validator=_within(0, kind=Integral))


Method = Jackhmmer | MMseqs2 | HHblits
"""Any of the ways to search; `DeepMetaPSICOV` is a kind of `HHblits`."""
