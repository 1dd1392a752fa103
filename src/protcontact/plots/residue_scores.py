"""The picture of a score along a sequence."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

_SCORE, _CALLED, _KNOWN = "#0072b2", "#e69f00", "#222222"
_MOST_LETTERS = 100


def draw(
    name: str,
    sequence: str,
    positions: NDArray[np.int64],
    scores: NDArray[np.float32],
    calls: NDArray[np.bool_],
    *,
    threshold: float,
    known: NDArray[np.bool_] | None,
    ax: Axes | None,
) -> Axes:
    """Draw the scores with the called regions shaded, and a bar under the `known` residues."""
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(figsize=(10, 3.4), dpi=120, layout="constrained")
    top = min(1.0, 1.15 * max(float(scores.max()), threshold))
    edges = np.column_stack([positions - 0.5, positions + 0.5]).ravel()

    def band(marked: NDArray[np.bool_], low: float, high: float, colour: str, label: str) -> None:
        where = marked.repeat(2).tolist()
        ax.fill_between(edges, low, high, where=where, color=colour, linewidth=0.4, label=label)

    ax.plot(positions, scores, color=_SCORE, linewidth=1.2, label="Score")
    ax.axhline(threshold, color="0.4", linewidth=0.8, linestyle="--", label="Threshold")
    band(calls, 0, top, _CALLED + "55", "Predicted MoRF")
    if known is not None:
        band(known, -0.045 * top, -0.015 * top, _KNOWN, "Known MoRF")
    if len(positions) <= _MOST_LETTERS:
        for position, letter in zip(positions.tolist(), sequence, strict=True):
            ax.text(position, 0.985 * top, letter, ha="center", va="top", fontsize=7)
    bottom = 0 if known is None else -0.06 * top
    ax.set(xlabel="Residue", ylabel="MoRF probability", xlim=edges[[0, -1]], ylim=(bottom, top))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    title = name if len(name) <= 40 else name[:37] + "..."
    ax.set_title(title, loc="left", fontsize=10, parse_math=False)
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, borderaxespad=0)
    return ax
