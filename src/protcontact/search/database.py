"""Protein FASTA files as one database, held in memory when they fit."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protcontact.errors import InputError, SearchError
from protcontact.files import FilePath
from protcontact.memory import available_memory

if TYPE_CHECKING:
    from protcontact.formats.databases import Piece


class SequenceDatabase:
    """One or more protein FASTA files, plain or compressed, that are searched as one.

    Every search takes plain paths too. Make this to read the files once for several calls.

    Parameters
    ----------
    files : path or iterable of paths
    memory : int, optional
        The most bytes to hold; by default half of those available. The database takes about as
        much as its uncompressed files. One that does not fit is read again in every round.

    Examples
    --------
    >>> SequenceDatabase("uniref90.fasta.gz")
    Traceback (most recent call last):
    protcontact.errors.SearchError: there is no sequence database at uniref90.fasta.gz; ...
    """

    def __init__(self, files: FilePath | Iterable[FilePath], *, memory: int | None = None) -> None:
        self.files = as_paths(files)
        for path in self.files:
            if not path.is_file():
                raise SearchError(
                    f"there is no sequence database at {path}; give the path of a protein FASTA "
                    "file (not a folder or a pipe), such as uniref90.fasta.gz from "
                    "https://ftp.uniprot.org/pub/databases/uniprot/uniref/uniref90/"
                )
        if memory is not None and not (isinstance(memory, int | float) and memory >= 0):
            raise InputError(f"memory must be a number of bytes, not {memory!r}")
        self._memory = available_memory() // 2 if memory is None else memory
        self._held: list[Piece] | None = None
        self._count: int | None = None

    def pieces(self) -> Iterator["Piece"]:
        r"""Yield the records, some megabytes at a time.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     database = pathlib.Path(folder, "proteins.fasta")
        ...     _ = database.write_text(">a\nMTEYKLVIVG\n>b\nWWPCHW\n")
        ...     len(list(SequenceDatabase(database).pieces()))
        1
        """
        from protcontact.formats.databases import read_pieces

        if self._held is not None:
            yield from self._held
            return
        may_fit = self._count is None and sum(f.stat().st_size for f in self.files) <= self._memory
        held, size, count = [], 0, 0
        for path in self.files:
            for piece in read_pieces(path):
                size, count = size + piece.nbytes, count + len(piece)
                held.append(piece)
                if not (may_fit := may_fit and size <= self._memory):
                    held.clear()
                yield piece
        self._held, self._count = held or None, count

    def count(self) -> int:
        r"""Return the number of sequences, reading the files if no search has yet.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     database = pathlib.Path(folder, "proteins.fasta")
        ...     _ = database.write_text(">a\nMTEYKLVIVG\n>b\nWWPCHW\n")
        ...     SequenceDatabase(database).count()
        2
        """
        return sum(map(len, self.pieces())) if self._count is None else self._count

    def __repr__(self) -> str:
        return f"SequenceDatabase({[str(path) for path in self.files]})"


Database = FilePath | Iterable[FilePath] | SequenceDatabase
"""What a search takes: a path, several, or a `SequenceDatabase`."""


def as_list(one_or_many: object) -> list[Any]:
    """Return an iterable's items, or a string or anything else as the only item."""
    if isinstance(one_or_many, Iterable) and not isinstance(one_or_many, str):
        return list(one_or_many)
    return [one_or_many]


def as_paths(database: Database) -> tuple[Path, ...]:
    """Return the paths, with ``~`` expanded."""
    if isinstance(database, SequenceDatabase):
        return database.files
    paths = as_list(database)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(f"a database must be a path or a list of paths, not {database!r:.80}")
    return tuple(Path(path).expanduser() for path in paths)


def as_sequences(database: Database) -> SequenceDatabase:
    """Return the database itself, or open its files."""
    return database if isinstance(database, SequenceDatabase) else SequenceDatabase(database)
