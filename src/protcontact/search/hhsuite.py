"""HH-suite: running ``hhblits``, and writing the databases that it reads."""

import io
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from protcontact.alignment import Alignment
from protcontact.errors import InputError, SearchError
from protcontact.search.course import Course
from protcontact.search.programs import Program, Workspace
from protcontact.search.rows import require_whole_query, stacked
from protcontact.search.settings import HHblits

HHBLITS = Program("hhblits", "hhsuite")
LONGEST = 20_000
"""The most columns that HH-suite takes by default."""
SUFFIXES = ("_a3m.ffdata", "_a3m.ffindex", "_cs219.ffdata", "_cs219.ffindex")
"""The files of a database that `write_database` makes."""

Entry = Sequence[tuple[str, str]]
"""The names and A3M rows of one alignment in a database."""

_CSTRANSLATE = Program("cstranslate", "hhsuite")
_DEBIAN_BUILDS = Path("/usr/libexec/hhsuite")
_PART = re.compile(r"_(a3m|hhm|cs219|ca3m|header|sequence)\.ff(data|index)")
_PART_AT_END = re.compile(f"{_PART.pattern}$")
# HH-suite takes such names for annotation, not for sequences.
_RESERVED_NAME = re.compile(r"^(?=$|[@#>]|(ss|sa|aa)_)|(?<=_)(?=consensus)", re.IGNORECASE)
_LONGEST_NAME = 200
_USUAL_ROWS = 65_535


def find_database(path: Path) -> list[Path]:
    """Return the files of a database, given their common prefix, one of them or their folder."""
    prefix = path.with_name(_PART_AT_END.sub("", path.name)) if path.name else path
    files = _files_of(prefix)
    if not files and path.is_dir() and len(indexes := list(path.glob("*_cs219.ffindex"))) == 1:
        return find_database(indexes[0])
    present = {file.name.removeprefix(prefix.name) for file in files}
    rows = "_ca3m" if "_ca3m.ffdata" in present else "_a3m"
    for suffix in SUFFIXES:
        if (suffix := suffix.replace("_a3m", rows)) not in present:
            raise SearchError(
                f"there is no HHblits database at {path}: {prefix.name}{suffix} is missing; give "
                "the prefix of an unpacked one, such as UniRef30_2023_02 from "
                "https://wwwuser.gwdg.de/~compbiol/uniclust/, or make one from a FASTA file with "
                "search.build_hhblits_database"
            )
    return files


def link_databases(space: Workspace, paths: Sequence[Path]) -> list[str]:
    """Check that a search can run, and return the databases' names in the workspace."""
    HHBLITS.locate()
    names = [f"database{index}" for index in range(len(paths))]
    for name, path in zip(names, paths, strict=True):
        for file in find_database(path):
            space.link(name + file.name[file.name.rindex("_") :], file)
    return names


def run_hhblits(
    space: Workspace, query: Alignment, databases: Sequence[str], *options: object, rows: int = 0
) -> None:
    """Search with a sequence or an alignment. The report goes to ``hits.hhr``.

    Room is made for so many `rows`, if that is more than HH-suite's default.
    """
    if query.length > LONGEST:
        raise InputError(
            f"HHblits takes at most {LONGEST:,} residues and the query has {query.length:,}; "
            "split it into domains"
        )
    named = zip(("query", *query.names[1:]), (query.query, *query.sequences[1:]), strict=True)
    space.write("query.a3m", _a3m(named))
    space.run(
        *(HHBLITS.locate(), "-i", "query.a3m", "-o", "hits.hhr", "-cpu", space.threads, "-v", 1),
        *(argument for name in databases for argument in ("-d", name)),
        *("-maxseq", max(query.depth + 1, rows + 1, _USUAL_ROWS), *options),
    )


def search(
    space: Workspace,
    course: Course,
    databases: Sequence[str],
    method: HHblits,
    *,
    title: str = "hhblits",
) -> None:
    """Run all rounds at once, and give the course each round's alignment until one drifts."""
    run_hhblits(
        space,
        course.alignment,
        databases,
        *("-n", method.rounds, "-e", method.evalue, "-diff", "inf", "-oalis", "round"),
        *("-cov", round(100 * method.coverage), "-id", round(100 * method.max_identity)),
        rows=method.max_depth,
    )
    with space.discarding("round_*.a3m"):
        for number in range(1, method.rounds + 1):
            if number > 1 and not (space.folder / f"round_{number}.a3m").exists():
                break
            found = Alignment.read(io.StringIO(space.read(f"round_{number}.a3m")), format="a3m")
            require_whole_query("hhblits", found.length, course.query.length)
            rows = slice(1, method.max_depth)
            alignment = stacked(course.query, found.names[rows], found.sequences[rows])
            course.add(f"{title} {number}", alignment)
            if course.ending == "drifted":
                break


def write_database(space: Workspace, name: str, entries: Iterable[Entry]) -> int:
    """Make a database in the workspace, and return the number of its entries."""
    index = []
    with (space.folder / f"{name}_a3m.ffdata").open("wb") as data:
        for number, entry in enumerate(entries):
            start = data.tell()
            size = data.write(_a3m(entry).encode(errors="replace") + b"\0")
            index.append(f"{number:010}\t{start}\t{size}\n")  # padded, since it must be sorted
    space.write(f"{name}_a3m.ffindex", "".join(index))
    space.run(
        *(locate_cstranslate(), "-i", f"{name}_a3m", "-o", f"{name}_cs219"),
        *("-f", "-I", "a3m", "-x", 0.3, "-c", 4),
    )
    return len(index)


def locate_cstranslate() -> str:
    """Find the program that writes a database's prefilter, which Debian keeps off PATH."""
    if shutil.which(_CSTRANSLATE.name) is None:
        from llvmlite.binding import get_host_cpu_features

        # Debian has a build for each instruction set, and its launcher for them does not work.
        features = get_host_cpu_features()
        for build in [name for name in ("avx2", "sse4.1") if features.get(name)] + ["plain"]:
            if found := shutil.which(f"cstranslate-{build}", path=_DEBIAN_BUILDS):
                return found
    return _CSTRANSLATE.locate()


def _files_of(prefix: Path) -> list[Path]:
    beside = prefix.parent.iterdir() if prefix.parent.is_dir() else ()
    return [
        file
        for file in beside
        if file.name.startswith(prefix.name)
        and _PART.fullmatch(file.name, len(prefix.name))
        and file.is_file()
    ]


def _a3m(rows: Iterable[tuple[str, str]]) -> str:
    return "".join(
        f">{_RESERVED_NAME.sub('_', ' '.join(name.split()))[:_LONGEST_NAME]}\n{row}\n"
        for name, row in rows
    )
