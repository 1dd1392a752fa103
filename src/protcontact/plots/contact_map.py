"""The pictures of a contact map: its scores, and its distances."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from protcontact.kernels.ranking import Pairs
from protcontact.plots.canvas import (
    BLUE,
    UNKNOWN,
    VERMILION,
    axes_or_new,
    ends,
    show,
    span_to_draw,
    spread,
    whole_ticks,
)

_Extent = tuple[float, float, float, float]

_NATIVE = "#b4b4b4"


class Comparison(NamedTuple):
    """A native map of 0, 1 and NaN, and the predicted pairs to mark on it."""

    native: NDArray[np.float32]
    best: Pairs


def draw(
    scores: NDArray[np.float32],
    positions: NDArray[np.int64],
    comparison: Comparison | None,
    ax: Axes | None,
) -> Axes:
    """Draw (length, length) scores, with the comparison in their place below the diagonal."""
    ax, extent = _square(ax, positions)
    above = np.triu(np.ones(scores.shape, np.bool_), 1)
    known = scores[above & ~np.isnan(scores)]
    if not known.size or (known.min() >= 0 and known.max() <= 1):
        highest = 1.0
    else:  # a few strong couplings would wash out all the others
        highest = float(np.quantile(known, max(0.5, 1 - len(scores) / 10 / known.size)))
    lowest = 0.0 if highest > 0 else float(known.min())
    shown = np.where(above | above.T if comparison is None else above, scores, np.nan)
    image = show(
        ax, _on_grid(shown, positions), cmap="Blues", vmin=lowest, vmax=highest, extent=extent
    )
    ax.figure.colorbar(image, ax=ax, label="Score", shrink=0.8)

    if comparison is not None:
        _draw_comparison(ax, comparison, positions, extent)
    return _finished(ax, extent)


def draw_distances(
    predicted: NDArray[np.float32],
    native: NDArray[np.float32] | None,
    positions: NDArray[np.int64],
    ax: Axes | None,
) -> Axes:
    """Draw (length, length) angstroms, with the native's in their place below the diagonal."""
    ax, extent = _square(ax, positions)
    below = np.tri(len(positions), k=-1, dtype=np.bool_)
    shown = predicted if native is None else np.where(below, native, predicted)
    colours = colormaps["YlGnBu_r"].with_extremes(bad="0.75", over="white")
    image = show(ax, _on_grid(shown, positions), cmap=colours, vmin=4, vmax=20, extent=extent)
    bar = ax.figure.colorbar(image, ax=ax, shrink=0.8, extend="max", ticks=range(4, 21, 4))
    bar.set_label("C-beta distance (\N{ANGSTROM SIGN})")
    notes = ["Predicted above the diagonal, native below"] * (native is not None)
    notes += ["Grey: unknown"] * bool(np.ma.is_masked(image.get_array()))
    ax.set_title(". ".join(notes), fontsize=10)
    return _finished(ax, extent)


def _square(ax: Axes | None, positions: NDArray[np.int64]) -> tuple[Axes, _Extent]:
    size = span_to_draw(positions)
    first, last = ends(positions)
    return axes_or_new(ax, 7, 6.4, max(120, min(size // 4, 300))), (first, last, last, first)


def _finished(ax: Axes, extent: _Extent) -> Axes:
    ax.plot(extent[:2], extent[:2], color="0.4", linewidth=0.6)
    ax.set(xlabel="Residue", ylabel="Residue", xlim=extent[:2], ylim=extent[2:])
    whole_ticks(ax.xaxis, ax.yaxis)
    return ax


def _draw_comparison(
    ax: Axes,
    comparison: Comparison,
    positions: NDArray[np.int64],
    extent: _Extent,
) -> None:
    native, (first, second) = comparison
    grid = _on_grid(native, positions)
    kinds = np.where(np.tri(len(grid), k=-1, dtype=np.bool_), np.nan_to_num(grid, nan=2), np.nan)
    colours = ListedColormap(["white", _NATIVE, UNKNOWN])
    show(ax, kinds, cmap=colours, vmin=0, vmax=2, extent=extent, interpolation="nearest")

    handles: list[Line2D | Patch] = [Patch(color=_NATIVE, label="Native contact")]
    if (kinds == 2).any():
        handles.append(Patch(color=UNKNOWN, label="Not observed"))
    is_contact = native[first, second] == 1
    size = float(np.clip(450 / len(grid), 1.8, 6))
    for chosen, name, marker, colour in (
        (is_contact, "True", "o", BLUE),
        (~is_contact, "False", "x", VERMILION),
    ):
        handles += ax.plot(
            positions[first[chosen]],
            positions[second[chosen]],
            linestyle="",
            marker=marker,
            markersize=size,
            markeredgewidth=0 if marker == "o" else max(0.6, size / 4),
            color=colour,
            label=f"{name} ({chosen.sum()} of top {len(chosen)})",
        )
    ax.legend(
        handles=handles,
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=2,
        frameon=False,
        markerscale=6 / size,
    )


def _on_grid(values: NDArray[np.floating], positions: NDArray[np.int64]) -> NDArray[np.float32]:
    return spread(spread(values, positions, 0), positions, 1)
