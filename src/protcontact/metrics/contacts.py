"""CASP's scores for contact predictions."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from attrs import frozen

from protcontact.contact_map import ContactMap
from protcontact.kernels.ranking import Count, Separation
from protcontact.metrics.pairs import Ranking, separation_label

Rounding = Literal["nearest", "down", "up"]


@frozen(kw_only=True)
class ContactScores:
    """The scores of one prediction, with the conventions and the counts behind them.

    Attributes
    ----------
    precision, recall, f1, mcc : float
        Of calling the best `pairs` pairs contacts, and no others. A ratio of 0 to 0 is 0.
    average_precision : float
        Of the whole ranking, so `top` has no effect. Pairs with equal scores share a rank.
    top, separation, rounding
        As given.
    length : int
        L: the domain's observed residues.
    pairs, true_pairs : int
        How many pairs `top` came to, and how many of those are contacts.
    contacts : int
        The native's contacts in the domain and at the separation.

    Examples
    --------
    >>> everything = ContactMap(np.ones((30, 30)))
    >>> score_contacts(everything, everything).pairs
    6
    """

    precision: float
    recall: float
    f1: float
    mcc: float
    average_precision: float
    top: Count
    separation: Separation
    rounding: Rounding
    length: int
    pairs: int
    true_pairs: int
    contacts: int

    def __str__(self) -> str:
        return (
            f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}, "
            f"MCC {self.mcc:.3f}, average precision {self.average_precision:.3f}\n"
            f"top {self.top} = {self.pairs} pairs (L = {self.length}, rounding {self.rounding}) "
            f"at separation {separation_label(self.separation)}; "
            f"{self.contacts} contacts under 8 A (C-beta)"
        )


def precision(
    predicted: ContactMap,
    native: ContactMap,
    *,
    top: Count = "L/5",
    separation: Separation = "long",
    residues: Iterable[int] | None = None,
    rounding: Rounding = "nearest",
) -> float:
    """Return the share of the best-scoring pairs that are contacts in the native structure.

    Only pairs whose residues are both observed, and inside the domain, take part. Pairs without
    a score rank last, so a short list gains nothing by being short.

    Parameters
    ----------
    predicted : ContactMap
        Scores for the whole target.
    native : ContactMap
        From `Structure.contacts`. `ContactMap.onto` says how the two are matched.
    top : int or str
        How many pairs, or a share such as ``"L"``, ``"L/5"`` or ``"2L"`` of the number of observed
        residues in the domain.
    separation : str, int or (int, int)
        ``"short"`` (6-11), ``"medium"`` (12-23), ``"long"`` (24 or more), ``"all"``, a smallest
        separation, or the smallest and the largest.
    residues : iterable of int, optional
        The domain, as residue numbers (`positions`, counting from 1). By default the whole target.
    rounding : {"nearest", "down", "up"}
        How a share of L becomes a count. CASP rounds to the nearest.

    Returns
    -------
    float
        Between 0 and 1.

    Raises
    ------
    InputError
        If the maps are of different proteins, or no pair can be scored.

    Examples
    --------
    >>> scores, truth = np.zeros((2, 30, 30))
    >>> scores[0, 24], scores[2, 29], truth[0, 24] = 0.9, 0.8, 1
    >>> precision(ContactMap(scores + scores.T), ContactMap(truth + truth.T), top=2)
    0.5
    """
    ranking = Ranking.of(predicted, native, separation, residues)
    return float(ranking.hits(ranking.count(top, rounding)).mean())


def score_contacts(
    predicted: ContactMap,
    native: ContactMap,
    *,
    top: Count = "L/5",
    separation: Separation = "long",
    residues: Iterable[int] | None = None,
    rounding: Rounding = "nearest",
) -> ContactScores:
    """Return precision, recall, F1, MCC and average precision, with their conventions.

    The parameters and the errors are those of `precision`.

    Examples
    --------
    >>> scores, truth = np.zeros((2, 30, 30))
    >>> scores[0, 24], scores[2, 29], truth[0, 24] = 0.9, 0.8, 1
    >>> print(score_contacts(ContactMap(scores + scores.T), ContactMap(truth + truth.T), top=2))
    precision 0.500, recall 1.000, F1 0.667, MCC 0.689, average precision 1.000
    top 2 = 2 pairs (L = 30, rounding nearest) at separation long; 1 contacts under 8 A (C-beta)
    """
    return scores_of(Ranking.of(predicted, native, separation, residues), top, rounding)


def scores_of(ranking: Ranking, top: Count, rounding: Rounding) -> ContactScores:
    """Return the scores of one length of a ranked list."""
    called, total = ranking.count(top, rounding), ranking.total
    true, contacts = int(ranking.hits(called).sum()), int(np.count_nonzero(ranking.contacts))
    spread = math.sqrt(called * contacts * (total - called) * (total - contacts))
    return ContactScores(
        precision=true / called,
        recall=true / max(contacts, 1),
        f1=2 * true / (called + contacts),
        mcc=(true * total - called * contacts) / spread if spread else 0.0,
        average_precision=ranking.average_precision,
        top=top,
        separation=ranking.separation,
        rounding=rounding,
        length=ranking.length,
        pairs=called,
        true_pairs=true,
        contacts=contacts,
    )
