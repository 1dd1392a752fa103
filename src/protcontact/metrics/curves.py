"""Precision at every length of the list."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from protcontact.contact_map import ContactMap
from protcontact.errors import InputError
from protcontact.kernels.ranking import Count, Separation, pair_count
from protcontact.metrics.pairs import Ranking, separation_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def precision_curve(
    predicted: ContactMap,
    native: ContactMap,
    *,
    top: Count = "2L",
    separation: Separation = "long",
    residues: Iterable[int] | None = None,
) -> NDArray[np.float64]:
    """Return `precision` for lists of 1, 2, ... pairs, up to `top` or all that can be scored.

    The parameters are those of `precision`.

    Examples
    --------
    >>> scores, truth = np.zeros((2, 30, 30))
    >>> scores[0, 24], scores[2, 29], truth[0, 24] = 0.9, 0.8, 1
    >>> precision_curve(ContactMap(scores + scores.T), ContactMap(truth + truth.T), top=2)
    array([1. , 0.5])
    """
    return _curve(Ranking.of(predicted, native, separation, residues), top)


def plot_precision(
    predicted: ContactMap | Mapping[str, ContactMap],
    native: ContactMap,
    *,
    top: Count = "2L",
    separation: Separation = "long",
    residues: Iterable[int] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw precision against the length of the list, under the best that the native allows.

    Parameters
    ----------
    predicted : ContactMap, or mapping of str to ContactMap
        One prediction, or several of the same target by name.
    native, top, separation, residues
        As for `precision_curve`.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
        Its x axis counts pairs, on a logarithmic scale.

    Examples
    --------
    >>> everything = ContactMap(np.ones((40, 40)))
    >>> plot_precision({"mine": everything}, everything).get_xlabel()
    'Number of best pairs (separation: long; L = 40)'
    """
    from protcontact.plots.precision import draw

    named = predicted if isinstance(predicted, Mapping) else {"Prediction": predicted}
    if not named:
        raise InputError("there is no prediction to draw")
    domain = list(residues) if isinstance(residues, Iterable) else residues
    rankings = {name: Ranking.of(each, native, separation, domain) for name, each in named.items()}
    first = next(iter(rankings.values()))
    return draw(
        {name: _curve(ranking, top) for name, ranking in rankings.items()},
        length=first.length,
        contacts=int(first.contacts.sum()),
        separation=separation_label(separation),
        ax=ax,
    )


def _curve(ranking: Ranking, top: Count) -> NDArray[np.float64]:
    longest = min(pair_count(top, ranking.length), ranking.total)
    counts = ranking.counts(np.arange(1, longest + 1))
    return np.asarray(ranking.hits(longest).cumsum()[counts - 1] / counts)
