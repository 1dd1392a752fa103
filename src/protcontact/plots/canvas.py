"""What the pictures share: colours, new axes, and axes that count residues."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from protcontact.memory import require_memory

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY = PALETTE = (
    *("#0072b2", "#d55e00", "#009e73"),
    *("#e69f00", "#cc79a7", "#56b4e9"),
)
UNKNOWN = "#f5efdc"
MOST_LETTERS = 100
"""The longest sequence whose letters fit along a picture."""

_LONGEST_LABEL = 40


def axes_or_new(ax: Axes | None, width: float, height: float, dpi: int = 120) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure whose size is given in inches."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=(width, height), dpi=dpi, layout="constrained")[1]


def show(ax: Axes, values: NDArray[np.floating], **options: Any) -> AxesImage:
    """Draw an image that is shrunk before it is coloured, which takes far less memory."""
    return ax.imshow(values, interpolation_stage="data", **options)


def whole_ticks(*axes: Axis) -> None:
    """Put ticks only at round whole numbers."""
    for axis in axes:
        axis.set_major_locator(
            MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
        )


def ends(positions: NDArray[np.int64]) -> tuple[float, float]:
    """Return the outer edges of the first and the last residue."""
    return float(positions[0] - 0.5), float(positions[-1] + 0.5)


def span_to_draw(positions: NDArray[np.int64], rows: int | None = None) -> int:
    """Return how many residue numbers a picture spans, if it fits in memory as it is saved.

    It has so many `rows`, or else is square.
    """
    span = int(positions[-1] - positions[0]) + 1
    needed = 40 * span**2 if rows is None else 20 * span * rows
    require_memory(needed, f"a picture of {span:,} residues")
    return span


def spread(
    values: NDArray[np.floating], positions: NDArray[np.int64], axis: int = -1
) -> NDArray[np.float32]:
    """Spread an axis of residues out, with NaN for the residue numbers that are skipped."""
    moved = np.moveaxis(values, axis, 0)
    grid = np.full((positions[-1] - positions[0] + 1, *moved.shape[1:]), np.nan, np.float32)
    grid[positions - positions[0]] = moved
    return np.moveaxis(grid, 0, axis)


def label(name: object) -> str:
    """Return a user's name as one short line, to be drawn with ``parse_math=False``."""
    text = " ".join(str(name).split())
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 3] + "..."
