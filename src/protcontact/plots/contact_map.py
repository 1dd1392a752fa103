"""The picture of a contact map."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from protcontact.kernels.ranking import Pairs
from protcontact.memory import require_memory

# Blue against vermilion, and dots against crosses, stay apart for colour-blind readers.
_TRUE, _FALSE, _NATIVE, _UNOBSERVED = "#0072b2", "#d55e00", "#b4b4b4", "#f5efdc"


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
    size = int(positions[-1] - positions[0]) + 1
    require_memory(48 * size**2, f"a picture of {size:,} residues")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(
            figsize=(7, 6.4), dpi=max(120, min(size // 4, 300)), layout="constrained"
        )

    above = np.triu(np.ones(scores.shape, np.bool_), 1)
    known = scores[above & ~np.isnan(scores)]
    if not known.size or (known.min() >= 0 and known.max() <= 1):
        highest = 1.0
    else:  # a few strong couplings would wash out all the others
        highest = float(np.quantile(known, max(0.5, 1 - len(scores) / 10 / known.size)))
    lowest = 0.0 if highest > 0 else float(known.min())
    extent = (positions[0] - 0.5, positions[-1] + 0.5, positions[-1] + 0.5, positions[0] - 0.5)
    shown = np.where(above | above.T if comparison is None else above, scores, np.nan)
    image = ax.imshow(
        _on_grid(shown, positions), cmap="Blues", vmin=lowest, vmax=highest, extent=extent
    )
    ax.figure.colorbar(image, ax=ax, label="Score", shrink=0.8)

    if comparison is not None:
        _draw_comparison(ax, comparison, positions, extent)
    ax.plot(extent[:2], extent[:2], color="0.4", linewidth=0.6)
    ax.set(xlabel="Residue", ylabel="Residue", xlim=extent[:2], ylim=extent[2:])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    return ax


def _draw_comparison(
    ax: Axes,
    comparison: Comparison,
    positions: NDArray[np.int64],
    extent: tuple[float, float, float, float],
) -> None:
    native, (first, second) = comparison
    grid = _on_grid(native, positions)
    kinds = np.where(np.tri(len(grid), k=-1, dtype=np.bool_), np.nan_to_num(grid, nan=2), np.nan)
    colours = ListedColormap(["white", _NATIVE, _UNOBSERVED])
    ax.imshow(kinds, cmap=colours, vmin=0, vmax=2, extent=extent, interpolation="nearest")

    handles: list[Line2D | Patch] = [Patch(color=_NATIVE, label="Native contact")]
    if (kinds == 2).any():
        handles.append(Patch(color=_UNOBSERVED, label="Not observed"))
    is_contact = native[first, second] == 1
    size = float(np.clip(450 / len(grid), 1.8, 6))
    for chosen, name, marker, colour in (
        (is_contact, "True", "o", _TRUE),
        (~is_contact, "False", "x", _FALSE),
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
    """Spread a matrix out so that skipped residue numbers get empty rows and columns."""
    rows = positions - positions[0]
    grid = np.full((rows[-1] + 1, rows[-1] + 1), np.nan, np.float32)
    grid[np.ix_(rows, rows)] = values
    return grid
