"""PSIPRED's secondary structure (``.ss2``) and MetaPSICOV's accessibility (``.solv``)."""

import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats import columns
from protcontact.formats.lines import Lines
from protcontact.formats.sequences import first_difference
from protcontact.formats.streams import Source, quoted

_STATES = (b"C", b"H", b"E")


def read_ss2(source: Source, *, query: str | None = None) -> tuple[str, NDArray[np.float32]]:
    r"""Read an ``.ss2`` file, plain or compressed.

    Parameters
    ----------
    source : path or stream
    query : str, optional
        The sequence that the file must describe. X matches any residue.

    Returns
    -------
    sequence : str
    scores : ndarray of float32, shape (length, 3)
        Coil, helix and strand, as printed: PSIPRED's do not sum to exactly 1.

    Examples
    --------
    >>> import io
    >>> read_ss2(io.StringIO("# PSIPRED VFORMAT\n\n1 G C 0.75 0.25 0.0\n"))
    ('G', array([[0.75, 0.25, 0.  ]], dtype=float32))
    """
    return _read(source, query, ".ss2", "position residue state coil helix strand", values=3)


def read_solv(source: Source, *, query: str | None = None) -> tuple[str, NDArray[np.float32]]:
    r"""Read a ``.solv`` file, plain or compressed.

    Parameters
    ----------
    source, query
        As for `read_ss2`.

    Returns
    -------
    sequence : str
    accessibility : ndarray of float32, shape (length,)
        From 0 (buried) to 1.

    Examples
    --------
    >>> import io
    >>> read_solv(io.StringIO("1 G 0.75\n2 F 0.25\n"))
    ('GF', array([0.75, 0.25], dtype=float32))
    """
    sequence, table = _read(source, query, ".solv", "position residue accessibility", values=1)
    return sequence, table[:, 0]


def _read(
    source: Source, query: str | None, suffix: str, layout: str, *, values: int
) -> tuple[str, NDArray[np.float32]]:
    _, lines = Lines.read_table(source).split_comments()
    if not len(lines):
        raise FormatError(lines.source, "the file lists no residues")
    rows, count = range(len(lines)), len(layout.split())
    fields = [line.split() for line in lines]
    for row, words in enumerate(fields):
        if len(words) != count or any(word.upper() not in _STATES for word in words[2:-values]):
            raise lines.error(
                row, f"a line of a {suffix} file holds {layout!r}, not {quoted(lines[row])}"
            )
    counts = range(count, count + 1)
    positions = columns.numbers(lines, rows, fields, slice(1), counts)[:, 0]
    columns.check_numbering(lines, rows, positions)
    table = columns.numbers(lines, rows, fields, slice(-values, None), counts)
    columns.reject(lines, rows, ~((table >= 0) & (table <= 1)), "values must lie between 0 and 1")
    sequence = columns.residues(lines, rows, [words[1] for words in fields])
    if query is not None:
        _check_sequence(lines, sequence, query)
    return sequence, table.astype(np.float32)


def _check_sequence(lines: Lines, sequence: str, query: str) -> None:
    if len(sequence) != len(query):
        raise FormatError(
            lines.source,
            f"the length does not match: the file has {len(sequence)} residues "
            f"and the query {len(query)}",
        )
    if (index := first_difference(sequence, query)) is not None:
        raise lines.error(
            index,
            f"the sequence does not match: residue {index + 1} is {sequence[index]} in the file "
            f"and {query[index]} in the query",
        )
