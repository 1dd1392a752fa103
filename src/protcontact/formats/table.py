"""A table of results: as text, HTML, TSV or a DataFrame."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from attrs import frozen

from protcontact.errors import InputError, ProtContactError
from protcontact.formats.notebook import html_table
from protcontact.formats.streams import Destination, write_bytes

if TYPE_CHECKING:
    from pandas import DataFrame

Cell = str | int | float | None

_ROWS_SHOWN = 60


class MissingPandasError(ProtContactError, ImportError):
    """A DataFrame was asked for, and pandas is not installed."""


@frozen(repr=False)
class Table:
    """Named columns of results. Iterating gives a dict for each row, and ``table[name]`` a column.

    Attributes
    ----------
    columns : tuple of str
    rows : tuple of tuple
        None stands for a value that is unknown or undefined.
    caption : str
        The conventions that the columns do not show.

    Examples
    --------
    >>> table = Table(("target", "precision"), (("T1", 0.5), ("T2", 1.0)), "Top L/5.")
    >>> table["precision"]
    [0.5, 1.0]
    >>> table
    Top L/5.
    target  precision
    T1      0.500
    T2      1.000
    """

    columns: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    caption: str = ""

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row, strict=True)) for row in self.rows)

    def __getitem__(self, column: str) -> list[Any]:
        if column not in self.columns:
            raise InputError(f"there is no column {column!r}, only {', '.join(self.columns)}")
        index = self.columns.index(column)
        return [row[index] for row in self.rows]

    def __str__(self) -> str:
        return self._text(len(self))

    def __repr__(self) -> str:
        return self._text(_ROWS_SHOWN)

    def _repr_html_(self) -> str:
        return html_table(self.caption, self.columns, self._shown(_ROWS_SHOWN))

    def write(self, destination: Destination) -> None:
        """Write TSV with a header line, whole or not at all, compressed as the suffix says.

        Examples
        --------
        >>> import io
        >>> Table(("target", "mae"), (("T1", None),)).write(file := io.StringIO())
        >>> [line.split() for line in file.getvalue().splitlines()]
        [['target', 'mae'], ['T1']]
        """
        lines = ("\t".join(map(tsv_cell, row)) + "\n" for row in (self.columns, *self.rows))
        write_bytes((line.encode(errors="replace") for line in lines), destination)

    def to_dataframe(self) -> "DataFrame":
        """Return a pandas DataFrame, with the caption in ``attrs["conventions"]``.

        Examples
        --------
        >>> Table(("target", "precision"), (("T1", 0.5),)).to_dataframe().shape
        (1, 2)
        """
        try:
            from pandas import DataFrame
        except ImportError as error:
            raise MissingPandasError("a DataFrame needs pandas: pip install pandas") from error
        frame = DataFrame(list(self.rows), columns=list(self.columns))
        frame.attrs["conventions"] = self.caption
        return frame

    def _shown(self, most: int) -> list[list[str]]:
        rows = [[_text(cell, ".3f") for cell in row] for row in self.rows[:most]]
        return rows + [["..."] * len(self.columns)] * (len(self) > most)

    def _text(self, most: int) -> str:
        rows = [list(self.columns), *self._shown(most)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)
        return "\n".join([self.caption, *lines]).lstrip("\n")


def tsv_cell(cell: Cell) -> str:
    """Keep text as text: spreadsheets run what starts like a formula, and parsers pair quotes."""
    text = _text(cell, ".6g")
    if isinstance(cell, str) and text.lstrip().startswith(("=", "+", "-", "@")):
        text = "'" + text
    return '"{}"'.format(text.replace('"', '""')) if '"' in text else text


def _text(cell: Cell, number_format: str) -> str:
    if isinstance(cell, float):
        return format(cell, number_format)
    text = "" if cell is None else str(cell)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
