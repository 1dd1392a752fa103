"""Scoring many predictions against their natives."""

import math
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from attrs import field, frozen
from tqdm.auto import tqdm

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError, ProtContactError
from protcontact.kernels.ranking import Count, Separation, pair_count, pairs_within
from protcontact.metrics.contacts import Rounding, scores_of
from protcontact.metrics.distances import CUTOFF, absolute_errors, preserved
from protcontact.metrics.pairs import (
    NothingToScoreError,
    Ranking,
    separation_label,
)
from protcontact.structure import Structure
from protcontact.workflows.evaluation_matching import Matched, match
from protcontact.workflows.evaluation_results import DomainScores, Evaluation

TOPS = ("L/5", "L/2", "L")
SEPARATIONS = ("long",)

Domains = Mapping[str, Iterable[int] | None]

_LEAST_COVERAGE = 0.9


class EvaluationWarning(UserWarning):
    """Some predictions were not scored as the others were. The message says which and why.

    Examples
    --------
    >>> import warnings
    >>> missing = EvaluationCase("T1", None, ContactMap(np.eye(30)))
    >>> with warnings.catch_warnings(action="ignore", category=EvaluationWarning):
    ...     evaluate([missing]).mean()
    0.0
    """


def _listed_domains(domains: Domains | None) -> dict[str, tuple[int, ...] | None]:
    try:
        items = ({} if domains is None else domains).items()
        return {str(name): None if each is None else tuple(each) for name, each in items}
    except AttributeError, TypeError:
        raise InputError("domains must be such as {'T1-D1': range(5, 107)}") from None


def _checked_meff(meff: float | None) -> float | None:
    if meff is not None and not (isinstance(meff, Real) and meff >= 0):
        raise InputError(f"meff must be a number that is not negative, or None, not {meff!r}")
    return None if meff is None else float(meff)


@frozen(eq=False)
class EvaluationCase:
    """One target's prediction, and what it is judged by.

    Parameters
    ----------
    name : str
    predicted : ContactMap or None
        None for a prediction that is missing.
    native : Structure or ContactMap
        Distances are scored only against a `Structure`.
    domains : mapping of str to iterable of int, optional
        The residue numbers of each named domain. By default the whole target is one.
    meff : float, optional
        The alignment's effective number of sequences, for `Evaluation.by_meff`.
    sequence : str, optional
        The target, by default the prediction's own sequence.
    error : str, optional
        What to record as the cause if `predicted` or `native` is None.

    Examples
    --------
    >>> case = EvaluationCase("T1", None, ContactMap(np.eye(4)), domains={"T1-D1": range(1, 3)})
    >>> case.domains
    {'T1-D1': (1, 2)}
    """

    name: str = field(converter=str)
    predicted: ContactMap | None
    native: Structure | ContactMap | None
    domains: dict[str, tuple[int, ...] | None] = field(
        default=None, converter=_listed_domains, kw_only=True
    )
    meff: float | None = field(default=None, converter=_checked_meff, kw_only=True)
    sequence: str | None = field(default=None, kw_only=True)
    error: str = field(default="", kw_only=True)


def evaluate(
    cases: Iterable[EvaluationCase],
    *,
    tops: Count | Sequence[Count] = TOPS,
    separations: str | int | Sequence[Separation] = SEPARATIONS,
    rounding: Rounding = "nearest",
    progress: bool = True,
) -> Evaluation:
    """Score each domain of each case, at every separation and list length.

    Cases are taken one at a time, so a generator needs the memory of only one.

    Parameters
    ----------
    cases : iterable of EvaluationCase
    tops, separations, rounding
        As for `precision`, but any number of list lengths and separations.
    progress : bool
        Whether long work shows a progress bar.

    Returns
    -------
    Evaluation

    Warns
    -----
    EvaluationWarning
        If a prediction is missing or unusable: it gets the worst scores, and its cause is kept.
        Also if a prediction's own sequence leaves out over a tenth of the native.

    Examples
    --------
    >>> scores, truth = np.zeros((2, 30, 30))
    >>> scores[0, 24], scores[2, 29], truth[0, 24] = 0.9, 0.8, 1
    >>> case = EvaluationCase("T1", ContactMap(scores + scores.T), ContactMap(truth + truth.T))
    >>> evaluate([case], tops=2).mean("precision", top=2)
    0.5
    """
    lists = _Lists.checked(tops, separations, rounding)
    rows: list[DomainScores] = []
    partial: dict[str, bool] = {}
    for case in tqdm(cases, unit="target", delay=2, disable=not progress):
        if not isinstance(case, EvaluationCase):
            raise InputError(f"expected an EvaluationCase, not {type(case).__name__}")
        if case.name in partial:
            raise InputError(f"two cases are named {case.name!r}")
        rows += _score_case(case, lists)
        partial[case.name] = not case.sequence and (rows[-1].coverage or 1) < _LEAST_COVERAGE
    if not rows:
        raise InputError("there is nothing to evaluate")
    if not any(row.mae is not None and math.isfinite(row.mae) for row in rows):
        rows = [row._replace(mae=None, lddt=None) for row in rows]
    evaluation = Evaluation(tuple(rows))
    if failures := evaluation.failures:
        (_, domain), cause = next(iter(failures.items()))
        message = f"{len(failures)} domain(s) failed and got the worst scores; {domain}: {cause}"
        warnings.warn(message, EvaluationWarning, stacklevel=2)
    if names := [name for name, is_partial in partial.items() if is_partial]:
        message = (
            f"{len(names)} prediction(s), such as {names[0]}, cover only a part of their native, "
            "and were scored on that part; give the targets' sequences to score the whole"
        )
        warnings.warn(message, EvaluationWarning, stacklevel=2)
    return evaluation


class _Lists(NamedTuple):
    """The ranked lists to score."""

    tops: list[Count]
    separations: list[Separation]
    rounding: Rounding

    @classmethod
    def checked(
        cls,
        tops: Count | Sequence[Count],
        separations: str | int | Sequence[Separation],
        rounding: Rounding,
    ) -> "_Lists":
        """Refuse bad options now, or they would be recorded as the failure of every target."""
        counts, ranges = _several(tops), _several(separations)
        if not counts or not ranges:
            raise InputError("give at least one of tops and one of separations")
        for top in counts:
            pair_count(top, 1, rounding)
        for separation in ranges:
            pairs_within(np.ones(1, np.int64), separation)
        return cls(
            list({str(top): top for top in counts}.values()),
            list({separation_label(each): each for each in ranges}.values()),
            rounding,
        )


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)


def _score_case(case: EvaluationCase, lists: _Lists) -> Iterator[DomainScores]:
    matched, cause = None, ""
    try:
        matched = _match(case)
    except ProtContactError as error:
        cause = str(error)
    for domain, residues in (case.domains or {case.name: None}).items():
        for separation in lists.separations:
            blanks = [
                DomainScores(
                    case.name,
                    domain,
                    separation_label(separation),
                    str(top),
                    lists.rounding,
                    meff=case.meff,
                    matched=matched.how if matched else None,
                    coverage=matched.coverage if matched else None,
                )
                for top in lists.tops
            ]
            if matched is None:
                yield from (_failed(row, cause) for row in blanks)
                continue
            try:
                yield from _scored(blanks, matched, residues, separation, lists)
            except ProtContactError as error:
                # A domain is excused only if the native, not the prediction, is what is too short.
                whole_target = case.sequence or matched.coverage in (None, 1)
                excused = isinstance(error, NothingToScoreError) and whole_target
                yield from (row if excused else _failed(row, str(error)) for row in blanks)


def _failed(row: DomainScores, cause: str) -> DomainScores:
    worst = row._replace(precision=0.0, recall=0.0, f1=0.0, mcc=0.0, average_precision=0.0)
    return worst._replace(mae=math.inf, lddt=0.0, error=cause)


def _scored(
    blanks: list[DomainScores],
    matched: Matched,
    residues: Sequence[int] | None,
    separation: Separation,
    lists: _Lists,
) -> list[DomainScores]:
    ranking = Ranking.of(matched.predicted, matched.contacts, separation, residues)
    mae, lddt = _distance_scores(matched, residues, separation)
    every = (scores_of(ranking, top, lists.rounding) for top in lists.tops)
    return [
        row._replace(
            precision=scores.precision,
            recall=scores.recall,
            f1=scores.f1,
            mcc=scores.mcc,
            average_precision=scores.average_precision,
            mae=mae,
            lddt=lddt,
            length=scores.length,
            pairs=scores.pairs,
            contacts=scores.contacts,
        )
        for row, scores in zip(blanks, every, strict=True)
    ]


def _distance_scores(
    matched: Matched, residues: Sequence[int] | None, separation: Separation
) -> tuple[float | None, float | None]:
    if (chain := matched.chain) is not None:
        if matched.predicted.distances is None:
            return math.inf, 0.0
        with suppress(NothingToScoreError):
            errors = absolute_errors(
                matched.predicted, chain, separation, CUTOFF, residues, chain.sequence
            )
            return float(errors.mean()), preserved(errors)
    return None, None


def _match(case: EvaluationCase) -> Matched:
    if case.predicted is None or case.native is None:
        absent = "prediction" if case.predicted is None else "native"
        raise InputError(case.error or f"the {absent} is missing")
    return match(case.predicted, case.native, case.sequence)
