"""Lines that all hold the same fields, most of them numbers."""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from protcontact.formats.lines import Lines
from protcontact.formats.streams import quoted
from protcontact.memory import require_memory


def read_numbers(lines: Lines, width: int) -> NDArray[np.float64]:
    """Return the (lines, width) numbers, all NaN or within the range of float32."""
    table: NDArray[np.float64] = read_fields(lines, [("row", "f8", (width,))], width)["row"]
    require_finite(lines, table)
    return table


def read_fields(
    lines: Lines, dtype: DTypeLike, width: int, delimiter: str | None = None
) -> NDArray[np.void]:
    """Return a record for each line, or raise an error about the first that does not fit."""

    def load(part: Lines) -> NDArray[np.void] | None:
        try:
            records = np.loadtxt(
                iter(part), dtype, None, delimiter, ndmin=1, encoding="latin1", quotechar='"'
            )
        except ValueError:
            return None
        return records if len(records) == len(part) else None

    if not len(lines):
        return np.empty(0, dtype)
    # A field takes a byte at least, and reading stops at the first line that is too short.
    fields = min(len(lines) * width, len(lines.text))
    require_memory(24 * fields + 96 * len(lines), f"reading {lines.source}")
    if (records := load(lines)) is not None:
        return records
    while len(lines) > 1:
        half = lines.select(slice(len(lines) // 2))
        lines = half if load(half) is None else lines.select(slice(len(half), None))
    if len(lines[0].split(delimiter.encode() if delimiter else None)) != width:
        kind = "numbers" if np.dtype(dtype).names == ("row",) else "fields"
        raise lines.error(0, f"expected {width} {kind}, not {quoted(lines[0])}")
    raise lines.error(0, f"{quoted(lines[0])} holds something that is not a number")


def require_finite(lines: Lines, values: NDArray[np.float64]) -> None:
    """Refuse the first line with a value that float32 cannot hold."""
    with np.errstate(over="ignore"):
        require(lines, np.isinf(values.astype(np.float32)), "scores must be finite")


def require(lines: Lines, is_wrong: NDArray[np.bool_], rule: str) -> None:
    """Refuse the first line for which any of `is_wrong` is set."""
    if is_wrong.any():
        index = int(np.argwhere(is_wrong)[0, 0])
        raise lines.error(index, f"{rule}, unlike in {quoted(lines[index])}")
