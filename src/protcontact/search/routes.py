"""From sequences and a database to alignments, by any of the methods."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from protcontact.alignment import Alignment
from protcontact.errors import InputError
from protcontact.formats.proteins import Protein
from protcontact.memory import available_memory, require_memory
from protcontact.search import hhsuite, mmseqs
from protcontact.search.course import Course
from protcontact.search.database import Database, as_paths, as_sequences
from protcontact.search.programs import Workspace, workspace
from protcontact.search.progress import progress_bar
from protcontact.search.queries import Query, as_alignment
from protcontact.search.result import SearchResult, warn_of_nothing
from protcontact.search.settings import DeepMetaPSICOV, HHblits, Jackhmmer, Method, MMseqs2
from protcontact.search.sizes import aligning_bytes, hit_bytes


def homologues(
    sequence: Query, database: Database, *, method: Method | None = None, progress: bool = True
) -> Alignment:
    r"""Search a database for a sequence's homologues, and align them.

    Parameters
    ----------
    sequence : str, Protein or Alignment
        From an alignment the search starts with its profile (`MMseqs2` with its query), and
        returns it if no later one is deeper.
    database : path, list of paths or SequenceDatabase
        Protein FASTA files of any size, plain or compressed. `HHblits` takes HH-suite databases
        instead, and `MMseqs2` also takes one of its own.
    method : Jackhmmer, MMseqs2, HHblits or DeepMetaPSICOV, optional
        By default ``Jackhmmer()``, which runs in this process and needs no other program.
    progress : bool
        Show a progress bar during long passes.

    Raises
    ------
    SearchError
        If a program or a database is missing, or a run fails or times out.
    MemoryLimitError
        If aligning a homologue to the query, or holding the hits, would not fit.

    Warns
    -----
    NoHomologuesWarning
        If nothing is found.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     database = pathlib.Path(folder, "proteins.fasta")
    ...     _ = database.write_text(">fish\nMTEYKLVIVGAGGVGKSALTIQLIQSHFVDEYDPTIE\n>x\nWWPCHW\n")
    ...     homologues("MTEYKLVVVGAGGVGKSALTIQLIQNHFVDEYDPTIE", database).names
    ('query', 'fish')
    """
    (result,) = _search([sequence], database, method, progress)
    return result.alignment


def run(
    sequence: Query, database: Database, *, method: Method | None = None, progress: bool = True
) -> SearchResult:
    r"""Search as `homologues` does, and return the stages with the alignment.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     database = pathlib.Path(folder, "proteins.fasta")
    ...     _ = database.write_text(">fish\nMTEYKLVIVGAGGVGKSALTIQLIQSHFVDEYDPTIE\n>x\nWWPCHW\n")
    ...     result = run("MTEYKLVVVGAGGVGKSALTIQLIQNHFVDEYDPTIE", database)
    >>> result.alignment.depth, result.ending
    (2, 'converged')
    """
    (result,) = _search([sequence], database, method, progress)
    return result


def run_many(
    sequences: Iterable[Query],
    database: Database,
    *,
    method: Method | None = None,
    progress: bool = True,
) -> Iterator[SearchResult]:
    r"""Yield what `run` gives for each sequence, in order, sharing the passes over the database.

    All sequences are checked at once, and then searched in batches as large as memory allows.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     database = pathlib.Path(folder, "proteins.fasta")
    ...     _ = database.write_text(">fish\nMTEYKLVIVGAGGVGKSALTIQLIQSHFVDEYDPTIE\n>x\nWWPCHW\n")
    ...     results = list(run_many(["MTEYKLVVVGAGGVGKSALTIQLIQNHFVDEYDPTIE"], database))
    >>> [result.alignment.depth for result in results]
    [2]
    """
    if isinstance(sequences, str | Protein) or not isinstance(sequences, Iterable):
        raise InputError(
            f"expected a list of sequences, not {type(sequences).__name__}; "
            "read a FASTA file with read_proteins"
        )
    return _search(sequences, database, method, progress)


def _search(
    sequences: Iterable[Query], database: Database, method: Method | None, progress: bool
) -> Iterator[SearchResult]:
    """Check the arguments now, and search as the results are asked for."""
    method = Jackhmmer() if method is None else method
    if not isinstance(method, Method):
        raise InputError(
            "method must be search.Jackhmmer(), MMseqs2(), HHblits() or DeepMetaPSICOV(...), "
            f"not {method!r}"
        )
    queries = [as_alignment(sequence) for sequence in sequences]
    if queries and isinstance(method, Jackhmmer | DeepMetaPSICOV):
        longest = max(query.length for query in queries)
        require_memory(aligning_bytes(longest), f"searching with a query of {longest:,} residues")
    return _results(queries, database, method, progress)


def _results(
    queries: Sequence[Alignment], database: Database, method: Method, progress: bool
) -> Iterator[SearchResult]:
    with _searcher(database, method, progress) as search:
        for batch in _batches(queries, method):
            courses = [Course(query, method.drift_limit) for query in batch]
            search(courses)
            for course in courses:
                if course.alignment.depth == 1:
                    warn_of_nothing(course.query, stacklevel=3)
                yield course.result()


def _batches(queries: Sequence[Alignment], method: Method) -> Iterator[list[Alignment]]:
    """Group as many queries as fit in memory if each reaches the greatest depth."""
    batch: list[Alignment] = []
    room, taken = available_memory() // 3, 0
    for query in queries:
        needed = hit_bytes(method.max_depth, query.length)
        if batch and taken + needed > room:
            yield batch
            batch, taken = [], 0
        batch.append(query)
        taken += needed
    if batch:
        yield batch


@contextmanager
def _searcher(
    database: Database, method: Method, progress: bool
) -> Iterator[Callable[[Sequence[Course]], object]]:
    """Make the database ready, and yield what searches it for a batch."""
    from protcontact.search import jackhmmer, pipeline

    if isinstance(method, Jackhmmer):
        sequences = as_sequences(database)
        yield partial(jackhmmer.search, database=sequences, method=method, progress=progress)
        return
    with workspace(method.threads, method.timeout) as space:
        if isinstance(method, MMseqs2):
            mmseqs.provide_database(space, database)
            yield partial(mmseqs.search, space, method=method, progress=progress)
        elif isinstance(method, DeepMetaPSICOV):
            sequences, names = as_sequences(database), pipeline.prepare(space, method)

            def all_stages(courses: Sequence[Course]) -> None:
                _hhblits(space, names, method, progress, courses)
                pipeline.deepen(space, courses, sequences, method, progress=progress)

            yield all_stages
        else:
            names = hhsuite.link_databases(space, as_paths(database))
            yield partial(_hhblits, space, names, method, progress)


def _hhblits(
    space: Workspace, names: list[str], method: HHblits, progress: bool, courses: Sequence[Course]
) -> None:
    with progress_bar("hhblits", len(courses), "queries", shown=progress) as bar:
        for course in courses:
            hhsuite.search(space, course, names, method)
            bar.update()
