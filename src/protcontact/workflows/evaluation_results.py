"""The scores of a set of predictions, and what can be said of their means."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from attrs import frozen

from protcontact.errors import InputError
from protcontact.formats.streams import Destination
from protcontact.formats.table import Cell, Table
from protcontact.kernels.ranking import Count, Separation
from protcontact.metrics.distances import CUTOFF
from protcontact.metrics.pairs import separation_label
from protcontact.metrics.resampling import RESAMPLES, bootstrap_mean, sign_flip_p_value

if TYPE_CHECKING:
    from pandas import DataFrame

_CONTACT_METRICS = ("precision", "recall", "f1", "mcc", "average_precision")
_DISTANCE_METRICS = ("mae", "lddt")


class DomainScores(NamedTuple):
    """One domain's scores at one separation and list length: a row of an `Evaluation`.

    The scores are those of `metrics.score_contacts`, `metrics.distance_error` and `metrics.lddt`,
    or None where the native has no pair to score.

    Attributes
    ----------
    matched : {"sequence", "number", "order"}
        How the native's residues were found in the prediction.
    coverage : float
        The share of the native's observed residues that lie in the target.
    error : str
        Why the prediction got the worst scores; empty if it was scored.

    Examples
    --------
    >>> DomainScores("T1", "T1-D1", "long", "L/5", "nearest", precision=0.5).precision
    0.5
    """

    target: str
    domain: str
    separation: str
    top: str
    rounding: str
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    mcc: float | None = None
    average_precision: float | None = None
    mae: float | None = None
    lddt: float | None = None
    length: int | None = None
    pairs: int | None = None
    contacts: int | None = None
    meff: float | None = None
    matched: str | None = None
    coverage: float | None = None
    error: str = ""


class _Setting(NamedTuple):
    metric: str
    separation: str
    top: str


@frozen(repr=False)
class Evaluation:
    """The scores of a set of predictions, as `evaluate` and `evaluate_folder` return them.

    A domain whose prediction is missing or unusable has the worst scores (0, and an infinite
    MAE), so it cannot flatter a mean. `without_failures` leaves such domains out.

    The metrics are ``"precision"``, ``"recall"``, ``"f1"``, ``"mcc"``, ``"average_precision"``
    and, if any prediction has distances, ``"mae"`` and ``"lddt"``.

    Attributes
    ----------
    rows : tuple of DomainScores
        One for each domain, separation and list length.

    Examples
    --------
    >>> rows = [DomainScores(name, name, "long", "L/5", "nearest", 0.5) for name in ("T1", "T2")]
    >>> Evaluation(tuple(rows)).summary()["mean"]
    [0.5]
    """

    rows: tuple[DomainScores, ...]

    def __repr__(self) -> str:
        return f"Evaluation(domains={len(self._domains())}, failures={len(self.failures)})"

    def __str__(self) -> str:
        return "\n\n".join(map(str, self._overview()))

    def _repr_html_(self) -> str:
        domains = f"<details><summary>Domains</summary>{self.table()._repr_html_()}</details>"
        return "".join(table._repr_html_() for table in self._overview()) + domains

    @property
    def failures(self) -> dict[tuple[str, str], str]:
        """Why each (target, domain) that got the worst scores did.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", 0.0, error="no prediction")
        >>> Evaluation((row,)).failures
        {('T1', 'T1'): 'no prediction'}
        """
        return {(row.target, row.domain): row.error for row in self.rows if row.error}

    @property
    def metrics(self) -> tuple[str, ...]:
        """The names of the metrics that the rows hold.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", precision=0.5)
        >>> Evaluation((row,)).metrics
        ('precision', 'recall', 'f1', 'mcc', 'average_precision')
        """
        has_distances = any(row.mae is not None for row in self.rows)
        return _CONTACT_METRICS + _DISTANCE_METRICS * has_distances

    def without_failures(self) -> "Evaluation":
        """Return only the domains that were scored. Its means say nothing of the others.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", 0.0, error="no prediction")
        >>> scored = DomainScores("T2", "T2", "long", "L/5", "nearest", 0.5)
        >>> Evaluation((row, scored)).without_failures().mean()
        0.5
        """
        failures = self.failures
        return Evaluation(tuple(row for row in self.rows if row[:2] not in failures))

    def table(self) -> Table:
        """Return the rows, with distance columns only if there are distances.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", precision=0.5)
        >>> Evaluation((row,)).table()["precision"]
        [0.5]
        """
        absent = set(_DISTANCE_METRICS) - set(self.metrics)
        columns = tuple(name for name in DomainScores._fields if name not in absent)
        rows = tuple(tuple(getattr(row, name) for name in columns) for row in self.rows)
        return Table(columns, rows, self._conventions(self.metrics))

    def write(self, destination: Destination) -> None:
        """Write `table` as TSV, whole or not at all.

        Examples
        --------
        >>> import io
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", precision=0.5)
        >>> Evaluation((row,)).write(file := io.StringIO())
        >>> file.getvalue().split()[:2]
        ['target', 'domain']
        """
        self.table().write(destination)

    def to_dataframe(self) -> "DataFrame":
        """Return `table` as a pandas DataFrame.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", precision=0.5)
        >>> Evaluation((row,)).to_dataframe()["precision"].tolist()
        [0.5]
        """
        return self.table().to_dataframe()

    def mean(
        self, metric: str = "precision", *, top: Count = "L/5", separation: Separation = "long"
    ) -> float:
        """Return the plain mean over the domains, for a `top` and `separation` that were scored.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", precision=0.5)
        >>> Evaluation((row,)).mean("precision", top="L/5")
        0.5
        """
        wanted = _Setting(metric, separation_label(separation), str(top))
        if wanted not in (settings := self._settings(metric)):
            scored = ", ".join(f"{each.top} at {each.separation}" for each in settings) or "nothing"
            raise InputError(f"top={top!r} was not scored at {separation=}; there is {scored}")
        if not (values := [getattr(row, metric) for row in self._rows(wanted)]):
            raise InputError(f"no domain has pairs to score at {separation=}")
        return float(sum(values) / len(values))

    def summary(
        self, metrics: str | Sequence[str] = "precision", *, level: float = 0.95, seed: int = 0
    ) -> Table:
        """Return each mean over the domains, with its bootstrap interval.

        Parameters
        ----------
        metrics : str or sequence of str
            ``evaluation.metrics`` gives all.
        level : float
            The interval's confidence.
        seed : int

        Returns
        -------
        Table
            ``metric, separation, top, domains, failed, mean, low, high``.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", 0.5, meff=30)
        >>> Evaluation((row,)).summary()["domains"]
        [1]
        """
        rows = tuple(
            (*setting, *_estimate(self._rows(setting), setting.metric, level, seed))
            for setting in self._settings(metrics)
        )
        return Table((*_Setting._fields, *_ESTIMATE), rows, self._conventions(metrics, level))

    def by_meff(
        self,
        metrics: str | Sequence[str] = "precision",
        *,
        edges: Sequence[float] = (10, 100, 1000),
        level: float = 0.95,
        seed: int = 0,
    ) -> Table:
        """Return `summary` for each range of Meff that has domains, in a column ``meff``.

        Parameters
        ----------
        metrics, level, seed
            As for `summary`.
        edges : sequence of float
            Rising. A range includes its lower edge.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", 0.5, meff=30)
        >>> Evaluation((row,)).by_meff()["meff"]
        ['10 to 100']
        """
        if not len(edges) or not all(low < high for low, high in pairwise(edges)):
            raise InputError(f"edges must be rising numbers, not {edges!r}")
        if all(row.meff is None for row in self.rows):
            raise InputError("no target has a Meff; give meff=, or alignments= for a folder")
        between = (f"{low:g} to {high:g}" for low, high in pairwise(edges))
        labels = [f"under {edges[0]:g}", *between, f"{edges[-1]:g} or more", "unknown"]
        rows = []
        for setting in self._settings(metrics):
            groups: list[list[DomainScores]] = [[] for _ in labels]
            for row in self._rows(setting):
                groups[-1 if row.meff is None else bisect_right(edges, row.meff)].append(row)
            rows += [
                (*setting, label, *_estimate(group, setting.metric, level, seed))
                for label, group in zip(labels, groups, strict=True)
                if group
            ]
        columns = (*_Setting._fields, "meff", *_ESTIMATE)
        return Table(columns, tuple(rows), self._conventions(metrics, level))

    def compare(
        self,
        other: "Evaluation",
        metrics: str | Sequence[str] = "precision",
        *,
        level: float = 0.95,
        seed: int = 0,
    ) -> Table:
        """Compare two methods domain by domain.

        Parameters
        ----------
        other : Evaluation
            Of the same domains, under the same conventions.
        metrics, level, seed
            As for `summary`.

        Returns
        -------
        Table
            The means ``this`` and ``other``; their ``difference`` with its interval ``low`` to
            ``high``; the ``p_value`` of a two-sided sign-flip test; and on how many domains this
            method is ``better`` and ``worse``. ``failed`` counts the domains that either failed.

        Examples
        --------
        >>> row = DomainScores("T1", "T1", "long", "L/5", "nearest", 0.5, meff=30)
        >>> Evaluation((row,)).compare(Evaluation((row._replace(precision=0.25),)))["difference"]
        [0.25]
        """
        self._require_comparable(other)
        other._settings(metrics)
        rows = []
        for setting in self._settings(metrics):
            theirs = {row[:2]: row for row in other._rows(setting)}
            pairs = [(row, theirs[row[:2]]) for row in self._rows(setting) if row[:2] in theirs]
            rows.append((*setting, *_paired(pairs, setting.metric, level, seed)))
        return Table((*_Setting._fields, *_PAIRED), tuple(rows), self._conventions(metrics, level))

    def _domains(self) -> set[tuple[str, str]]:
        return {(row.target, row.domain) for row in self.rows}

    def _settings(self, metrics: str | Sequence[str]) -> list[_Setting]:
        names = [metrics] if isinstance(metrics, str) else metrics
        if unknown := [name for name in names if name not in self.metrics]:
            raise InputError(f"there is no metric {unknown[0]!r}, only {', '.join(self.metrics)}")
        lists = dict.fromkeys((row.separation, row.top) for row in self.rows)
        return [_Setting(name, *each) for name in names for each in lists]

    def _rows(self, setting: _Setting) -> list[DomainScores]:
        """Return the rows of one separation and list length in which the metric is defined."""
        return [
            row
            for row in self.rows
            if (row.separation, row.top) == setting[1:] and getattr(row, setting.metric) is not None
        ]

    def _overview(self) -> Iterator[Table]:
        yield self.summary()
        if failures := self.failures:
            rows = tuple((*domain, error) for domain, error in failures.items())
            yield Table(("target", "domain", "error"), rows, "Failed, and given the worst scores:")

    def _conventions(self, metrics: str | Sequence[str], level: float | None = None) -> str:
        rounding = self.rows[0].rounding if self.rows else "nearest"
        notes = [
            f"Contacts: C-beta under 8 A. L: the domain's observed residues; rounding: {rounding}."
        ]
        if any(name in metrics for name in _DISTANCE_METRICS):
            notes.append(f"MAE and lDDT: all pairs under {CUTOFF:g} A in the native.")
        if level is not None:
            notes.append(f"Intervals: {100 * level:g}%, from {RESAMPLES:,} resamples of domains.")
        return "\n".join(notes)

    def _require_comparable(self, other: "Evaluation") -> None:
        if not isinstance(other, Evaluation):
            raise InputError(f"expected an Evaluation, not {type(other).__name__}")
        if odd := self._domains() ^ other._domains():
            raise InputError(
                f"a paired comparison needs the same domains, and {min(odd)[1]!r} is in only one "
                "of the evaluations"
            )
        lengths = {row[:5]: row.length for row in other.rows}
        if lengths.keys() != {row[:5] for row in self.rows}:
            raise InputError("a paired comparison needs the same tops, separations and rounding")
        for row in self.rows:
            if row.length and (length := lengths[row[:5]]) and length != row.length:
                raise InputError(
                    f"{row.domain!r} has {row.length} observed residues in one evaluation and "
                    f"{length} in the other; give both the same sequences and domains"
                )


_ESTIMATE = ("domains", "failed", "mean", "low", "high")


def _estimate(rows: list[DomainScores], metric: str, level: float, seed: int) -> tuple[Cell, ...]:
    values = [getattr(row, metric) for row in rows]
    failed = sum(bool(row.error) for row in rows)
    return len(rows), failed, *bootstrap_mean(values, level=level, seed=seed)


_PAIRED = (
    *("domains", "failed", "this", "other"),
    *("difference", "low", "high", "p_value", "better", "worse"),
)


def _paired(
    pairs: list[tuple[DomainScores, DomainScores]], metric: str, level: float, seed: int
) -> tuple[Cell, ...]:
    ours, theirs = ([getattr(pair[side], metric) for pair in pairs] for side in (0, 1))
    differences = [own - other for own, other in zip(ours, theirs, strict=True)]
    higher, lower = (sum(sign * each > 0 for each in differences) for sign in (1, -1))
    return (
        len(pairs),
        sum(bool(own.error or other.error) for own, other in pairs),
        *(sum(values) / len(values) if values else None for values in (ours, theirs)),
        *bootstrap_mean(differences, level=level, seed=seed),
        sign_flip_p_value(differences, seed=seed),
        *((lower, higher) if metric == "mae" else (higher, lower)),
    )
