"""The picture of a profile."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from numpy.typing import NDArray

from protcontact.alphabet import AMINO_ACIDS
from protcontact.plots.canvas import (
    MOST_LETTERS,
    VERMILION,
    axes_or_new,
    ends,
    label,
    show,
    span_to_draw,
    spread,
    whole_ticks,
)

# Aliphatic, aromatic, small, polar, acidic and basic: like with like makes a column's kind show.
_GROUPS = ("ILVMC", "FWY", "AGP", "STNQ", "DE", "HKR")
_ORDER = "".join(_GROUPS)


def draw(
    name: str,
    sequence: str,
    positions: NDArray[np.int64],
    probabilities: NDArray[np.float32],
    ax: Axes | None,
) -> Axes:
    """Draw (length, 20) probabilities, with a dot on each of the sequence's own residues."""
    span = span_to_draw(positions, len(_ORDER))
    ax = axes_or_new(ax, float(np.clip(2 + span / 9, 5, 13)), 4.2, max(120, min(span // 5, 300)))
    image = show(
        ax,
        spread(probabilities[:, [AMINO_ACIDS.index(letter) for letter in _ORDER]].T, positions),
        cmap="Blues",
        norm=PowerNorm(0.6, 0, 1),  # most of a diverse family's probabilities are small
        aspect="auto",
        interpolation="nearest",
        extent=(*ends(positions), len(_ORDER) - 0.5, -0.5),
    )
    ax.figure.colorbar(image, ax=ax, label="Probability", pad=0.015, fraction=0.05, aspect=25)
    for boundary in np.cumsum([len(group) for group in _GROUPS[:-1]]):
        ax.axhline(boundary - 0.5, color="0.6", linewidth=0.5)
    rows = np.array([_ORDER.find(letter) for letter in sequence])
    size = float(np.clip(400 / span, 1.6, 3))
    own = positions[rows >= 0], rows[rows >= 0]
    ax.plot(*own, "o", color=VERMILION, markersize=size, markeredgewidth=0, label="Query")
    if span <= MOST_LETTERS:
        top = ax.secondary_xaxis("top")
        top.set_xticks(positions, list(sequence), fontsize=7)
        top.tick_params(length=0, pad=2)
    ax.set_yticks(range(len(_ORDER)), list(_ORDER), fontsize=8)
    ax.set(xlabel="Residue (dots mark the query)", ylabel="Amino acid", xlim=ends(positions))
    ax.set_title(label(name), loc="left", fontsize=10, parse_math=False)
    whole_ticks(ax.xaxis)
    return ax
