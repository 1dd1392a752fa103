"""The picture of an alignment: which rows cover which columns, and how gappy the columns are."""

from collections.abc import Iterable, Mapping

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from protcontact.alphabet import GAP
from protcontact.errors import InputError
from protcontact.plots.canvas import (
    PALETTE,
    axes_or_new,
    ends,
    label,
    show,
    span_to_draw,
    spread,
    whole_ticks,
)

Domains = Mapping[str, Iterable[int]] | Iterable[Iterable[int]]
"""Each domain's residue numbers, such as ``range(5, 107)``; by name, or called D1, D2 and so on."""

_MOST_ROWS = 1000


def draw_coverage(
    states: NDArray[np.uint8],
    positions: NDArray[np.int64],
    *,
    domains: Domains | None = None,
    axes: Axes | None = None,
) -> Axes:
    """Draw the rows by falling identity to the query, above each column's gap fraction.

    `axes` gives up its lower third to the gap fraction and the domains, and is returned.
    """
    named = _named(domains, positions)
    depth = len(states)
    span_to_draw(positions, min(depth, _MOST_ROWS))
    identity, gap_fraction = _summary(states)
    order = np.argsort(-identity, kind="stable")
    shown = order[np.linspace(0, depth - 1, min(depth, _MOST_ROWS)).astype(np.intp)]

    rows = axes_or_new(axes, 9, 5.4)
    gaps = _split_off(rows)
    image = show(
        rows,
        spread(np.where(states[shown] != GAP, identity[shown, None], np.nan), positions),
        cmap="viridis",
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="nearest",
        extent=(*ends(positions), depth + 0.5, 0.5),
    )
    bar = rows.inset_axes((1.02, 0, 0.025, 1))
    rows.figure.colorbar(image, cax=bar, label="Identity to the query")
    rows.set_ylabel("Sequences")
    rows.tick_params(labelbottom=False)

    edges = np.arange(positions[0], positions[-1] + 2) - 0.5
    gaps.stairs(spread(gap_fraction, positions), edges, fill=True, color="0.45")
    gaps.set(xlabel="Residue", ylabel="Gap fraction", xlim=ends(positions), yticks=[0, 0.5, 1])
    gaps.set_ylim(0, 1.3 if named else 1)
    _draw_domains(gaps, named)
    whole_ticks(gaps.xaxis, rows.yaxis)
    return rows


def _summary(states: NDArray[np.uint8]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return each row's identity to the query and each column's gap fraction, a block at a time."""
    identities, covering = [], np.zeros(states.shape[1])
    for start in range(0, len(states), _MOST_ROWS):
        covered = (block := states[start : start + _MOST_ROWS]) != GAP
        same = ((block == states[0]) & covered).sum(axis=1)
        identities.append(same / np.maximum(covered.sum(axis=1), 1))
        covering += covered.sum(axis=0)
    return np.concatenate(identities), 1 - covering / len(states)


def _split_off(upper: Axes) -> Axes:
    """Return new axes that take the lower part of `upper`'s place."""
    if (place := upper.get_subplotspec()) is None:
        return upper.inset_axes((0, -0.45, 1, 0.4), sharex=upper)
    parts = place.subgridspec(2, 1, height_ratios=(2.4, 1), hspace=0.06)
    upper.set_subplotspec(parts[0])
    return upper.figure.add_subplot(parts[1], sharex=upper)


def _named(domains: Domains | None, positions: NDArray[np.int64]) -> dict[str, NDArray[np.int64]]:
    if domains is None:
        return {}
    if not isinstance(domains, Mapping):
        domains = {f"D{number}": each for number, each in enumerate(domains, 1)}
    named = {}
    for name, residues in domains.items():
        numbers = np.unique(list(residues) if isinstance(residues, Iterable) else [])
        if numbers.dtype.kind not in "iu" or not np.isin(numbers, positions).any():
            raise InputError(
                f"the domain {name!r} must list its residue numbers, as "
                f"range({positions[0]}, {positions[-1] + 1}) does for the whole"
            )
        named[name] = numbers[(numbers >= positions[0]) & (numbers <= positions[-1])]
    return named


def _draw_domains(ax: Axes, domains: dict[str, NDArray[np.int64]]) -> None:
    for index, (name, numbers) in enumerate(domains.items()):
        colour = PALETTE[index % len(PALETTE)]
        runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
        spans = [(run[0] - 0.5, len(run)) for run in runs]
        ax.broken_barh(spans, (0, 1), color=colour, alpha=0.15, linewidth=0, zorder=0)
        ax.broken_barh(spans, (1.03, 0.27), color=colour, alpha=0.55, linewidth=0)
        longest = max(map(len, runs))
        for middle in (run.mean() for run in runs if 2 * len(run) >= longest):
            ax.text(middle, 1.15, label(name), ha="center", va="center", size=8, parse_math=False)
