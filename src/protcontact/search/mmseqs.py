"""MMseqs2: searching and clustering.

Only its single modules are run. Its workflows, such as ``search``, are shell scripts that break
on some paths, and they would hide the rounds from the guard against drift.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from protcontact.errors import InputError
from protcontact.memory import available_memory
from protcontact.search.course import Course
from protcontact.search.database import Database, SequenceDatabase, as_paths
from protcontact.search.programs import Program, Workspace
from protcontact.search.progress import progress_bar
from protcontact.search.rows import a3m_row, padded, stacked
from protcontact.search.settings import MMseqs2

MMSEQS = Program("mmseqs", "mmseqs2")

# What may follow a database's name: its headers, index, types and numbered parts.
_PART = re.compile(r"(_h)?(\.idx)?(\.(\d+|index|dbtype|lookup|source))?")

_CLUSTER_IDENTITY = 0.3
_CLUSTER_COVERAGE = 0.6
_CLUSTER_NEIGHBOURS = 100


def run(space: Workspace, module: str, *arguments: object) -> None:
    """Run one module."""
    if module not in ("createdb", "createsubdb"):
        arguments += ("--threads", space.threads)
    if module == "prefilter":
        # By itself it plans for the whole machine, whatever a container or a scheduler allows.
        arguments += ("--split-memory-limit", f"{available_memory() >> 20}M")
    space.run(MMSEQS.locate(), module, *arguments, "-v", 2)


def write_database(space: Workspace, name: str, records: Iterable[tuple[str, str]]) -> None:
    """Make a database of named sequences, whose keys count from 0 in their order."""
    MMSEQS.locate()
    fasta = space.folder / f"{name}-input.fasta"
    with fasta.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(f">{header or 'unnamed'}\n{sequence}\n" for header, sequence in records)
    run(space, "createdb", fasta.name, name, "--dbtype", 1, "--shuffle", 0, "--write-lookup", 0)
    fasta.unlink()


def records_of(database: Database) -> Iterator[tuple[str, str]]:
    """Stream every header and sequence, free of all that programs stumble over."""
    pieces = SequenceDatabase(as_paths(database), memory=0).pieces()
    return ((piece.name(k), piece.sequence(k)) for piece in pieces for k in range(len(piece)))


def provide_database(space: Workspace, database: Database) -> None:
    """Link an MMseqs2 database as ``targets``, or convert FASTA files to one."""
    paths = as_paths(database)
    if not any(Path(f"{path}.dbtype").is_file() for path in paths):
        write_database(space, "targets", records_of(database))
    elif len(paths) > 1:
        raise InputError("MMseqs2 searches one database of its own, or any number of FASTA files")
    else:
        for file in paths[0].parent.iterdir():
            suffix = file.name[len(paths[0].name) :]
            if file.name.startswith(paths[0].name) and _PART.fullmatch(suffix):
                space.link(f"targets{suffix}", file)


def search(space: Workspace, courses: Sequence[Course], method: MMseqs2, *, progress: bool) -> None:
    """Run each course to its end against ``targets``, all sharing each pass."""
    targets = "targets.idx" if (space.folder / "targets.idx.dbtype").exists() else "targets"
    going = dict(enumerate(courses))
    with (
        space.discarding("round*"),
        progress_bar("mmseqs", method.rounds, "rounds", shown=progress) as bar,
    ):
        write_database(space, "round1", ((str(key), c.query.query) for key, c in going.items()))
        for number in range(1, method.rounds + 1):
            queries = f"round{number}"
            pair, passed, hits = (queries, targets), f"{queries}-passed", f"{queries}-hits"
            most = method.max_depth - 1
            run(space, "prefilter", *pair, passed, "-s", method.sensitivity, "--max-seqs", most)
            run(space, "align", *pair, passed, hits, "-a", 1, "-e", method.evalue)
            found = _matches(space, "round1", targets, hits)
            for key, course in list(going.items()):
                names, rows = [name for name, _ in found[key]], [row for _, row in found[key]]
                alignment = stacked(course.query, names, rows)
                if not course.add(f"mmseqs {number}", alignment, enough=method.enough):
                    del going[key]
            bar.update()
            if not going or number == method.rounds:
                break
            space.write(f"{queries}-keys", "".join(f"{key}\n" for key in going))
            run(space, "createsubdb", f"{queries}-keys", hits, f"{queries}-going")
            following = (f"{queries}-going", f"round{number + 1}", "--e-profile", method.evalue)
            run(space, "result2profile", *pair, *following, "-e", method.evalue)


def cluster(space: Workspace, sequences: Iterable[str]) -> list[list[tuple[int, str]]]:
    """Cluster at 30% identity over 60% of both sequences.

    Returns each member's index and its A3M row against the representative, which comes first.
    """
    pair = ("members", "members")
    with space.discarding("members*"):
        write_database(space, "members", ((str(k), text) for k, text in enumerate(sequences)))
        coverage, neighbours = ("-c", _CLUSTER_COVERAGE), ("--max-seqs", _CLUSTER_NEIGHBOURS)
        run(space, "prefilter", *pair, "members-passed", "-s", 5, *coverage, *neighbours)
        # In this mode identity is estimated from the score, which spares the traceback.
        identity = ("--min-seq-id", _CLUSTER_IDENTITY, "--alignment-mode", 2)
        run(space, "align", *pair, "members-passed", "members-alike", *coverage, *identity)
        run(space, "clust", "members", "members-alike", "members-clusters")
        run(space, "align", *pair, "members-clusters", "members-aligned", "-a", 1, "-e", "inf")
        found = _matches(space, *pair, "members-aligned")
    return [
        sorted(((int(name), row) for name, row in members), key=lambda pair: pair[0] != key)
        for key, members in sorted(found.items())
    ]


def _matches(
    space: Workspace, queries: str, targets: str, hits: str
) -> defaultdict[int, list[tuple[str, str]]]:
    """Return the headers and A3M rows of the hits, by the number that names their query."""
    columns = "query,qstart,qend,qlen,qaln,taln,theader"
    run(space, "convertalis", queries, targets, hits, f"{hits}.tsv", "--format-output", columns)
    found = defaultdict(list)
    for line in space.read(f"{hits}.tsv").split("\n")[:-1]:
        query, first, last, length, master, aligned, header = line.split("\t", 6)
        row = a3m_row(master.upper(), aligned.upper().replace("*", "X"))
        found[int(query)].append((header, padded(row, int(first) - 1, int(last), int(length))))
    return found
