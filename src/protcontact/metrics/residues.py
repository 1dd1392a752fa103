"""Scores of per-residue predictions.

Every function takes `scores` and `labels` with one array of shape (length,) for each protein.
Labels are 1, 0, or -1 for a residue that is left out.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from protcontact.errors import InputError
from protcontact.formats.arrays import as_floats
from protcontact.formats.labels import Labels, checked_labels, require_both_classes

_Protein = tuple[NDArray[np.float32], Labels]


class OperatingPoint(NamedTuple):
    """What follows from calling the residues that score `threshold` or more; all from 0 to 1.

    Examples
    --------
    >>> at_best_correlation([[0.9, 0.5, 0.4, 0.1]], [[1, 1, 0, 0]]).false_positive_rate
    0.0
    """

    threshold: float
    true_positive_rate: float
    false_positive_rate: float
    accuracy: float
    precision: float


class _Curve(NamedTuple):
    """How many positives and negatives score at least each distinct score, highest first."""

    thresholds: NDArray[np.float32]
    true: NDArray[np.float64]
    false: NDArray[np.float64]

    def area(self) -> float:
        true, false = (np.append(0, counts / counts[-1]) for counts in (self.true, self.false))
        return float(np.trapezoid(true, false))

    def point(self, index: int) -> OperatingPoint:
        true, false = float(self.true[index]), float(self.false[index])
        positives, negatives = float(self.true[-1]), float(self.false[-1])
        accuracy = (true + negatives - false) / (positives + negatives)
        threshold, precision = float(self.thresholds[index]), true / (true + false)
        return OperatingPoint(threshold, true / positives, false / negatives, accuracy, precision)


def pooled_auc(scores: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> float:
    """Return the area under the ROC curve of all residues together. Ties count half.

    It also rewards ranking whole proteins, so report `mean_protein_auc` beside it.

    Examples
    --------
    >>> pooled_auc([[0.9, 0.8], [0.2, 0.1]], [[1, 0], [1, 0]])
    0.75
    """
    return _curve(_scored(scores, labels)).area()


def mean_protein_auc(scores: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> float:
    """Return the mean AUC within each protein that has residues of both classes.

    Examples
    --------
    >>> mean_protein_auc([[0.9, 0.8], [0.2, 0.1]], [[1, 0], [1, 0]])
    1.0
    """
    return float(np.mean([_curve([each]).area() for each in _mixed(_scored(scores, labels))]))


def average_precision(scores: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> float:
    """Return the mean, over all positive residues, of the precision at that residue's score.

    Examples
    --------
    >>> average_precision([[0.9, 0.8, 0.5, 0.1]], [[1, 0, 0, 1]])
    0.75
    """
    _, true, false = _curve(_scored(scores, labels))
    return float(np.diff(true, prepend=0) @ (true / (true + false)) / true[-1])


def success_rate(scores: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> float:
    """Return the share of proteins whose positives have a higher mean score than their negatives.

    Proteins without residues of both classes are left out.

    Examples
    --------
    >>> success_rate([[0.9, 0.8], [0.2, 0.1]], [[1, 0], [0, 1]])
    0.5
    """
    successes = [
        own[marks == 1].mean(dtype=np.float64) > own[marks == 0].mean(dtype=np.float64)
        for own, marks in _mixed(_scored(scores, labels))
    ]
    return float(np.mean(successes))


def at_true_positive_rate(
    scores: Iterable[ArrayLike], labels: Iterable[ArrayLike], rate: float
) -> OperatingPoint:
    """Return the FPR, accuracy and more at the highest threshold that reaches a TPR of `rate`.

    Examples
    --------
    >>> point = at_true_positive_rate([[0.9, 0.8, 0.5, 0.1]], [[1, 0, 1, 0]], 1.0)
    >>> point.threshold, point.false_positive_rate, point.accuracy
    (0.5, 0.5, 0.75)
    """
    if not 0 < rate <= 1:
        raise InputError(f"rate must be a fraction in (0, 1], not {rate!r}")
    curve = _curve(_scored(scores, labels))
    return curve.point(int(np.argmax(curve.true / curve.true[-1] >= rate)))


def at_best_correlation(scores: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> OperatingPoint:
    """Return the operating point with the highest Matthews correlation coefficient.

    Examples
    --------
    >>> at_best_correlation([[0.9, 0.5, 0.4, 0.1]], [[1, 1, 0, 0]]).threshold
    0.5
    """
    _, true, false = curve = _curve(_scored(scores, labels))
    called = true + false
    spread = np.sqrt(np.maximum(called * (called[-1] - called), 1))
    return curve.point(int(np.argmax((true * false[-1] - false * true[-1]) / spread)))


def _scored(scores: Iterable[ArrayLike], labels: Iterable[ArrayLike]) -> list[_Protein]:
    arrays = [as_floats(own, "scores") for own in scores]
    for index, own in enumerate(arrays):
        if own.ndim != 1:
            raise InputError("give a list with one array of scores for each protein")
        if np.isnan(own).any():
            raise InputError(f"the scores of protein {index} hold NaN")
    checked = checked_labels(labels, [len(own) for own in arrays])
    require_both_classes(checked)
    pairs = zip(arrays, checked, strict=True)
    return [(own[marks >= 0], marks[marks >= 0]) for own, marks in pairs]


def _mixed(proteins: list[_Protein]) -> list[_Protein]:
    if not (mixed := [each for each in proteins if each[1].any() and not each[1].all()]):
        raise InputError("no protein has residues labelled 1 and residues labelled 0")
    return mixed


def _curve(proteins: list[_Protein]) -> _Curve:
    scores, labels = (np.concatenate(part) for part in zip(*proteins, strict=True))
    distinct, ranks = np.unique(-scores, return_inverse=True)
    true, false = (np.bincount(ranks, labels == label).cumsum(dtype=np.float64) for label in (1, 0))
    return _Curve(-distinct, true, false)
