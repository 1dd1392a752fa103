"""Search a database for homologues, and write an alignment for each query."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import protcontact as pc
from protcontact.cli import common
from protcontact.errors import InputError
from protcontact.formats.suffixes import OF_ALIGNMENTS, format_of

if TYPE_CHECKING:
    from protcontact.search import Method

_METHODS = {
    "jackhmmer": "Jackhmmer",
    "mmseqs2": "MMseqs2",
    "hhblits": "HHblits",
    "deepmetapsicov": "DeepMetaPSICOV",
}


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("queries", metavar="QUERIES", help="a FASTA file of proteins, or an alignment to deepen")
    add("databases", nargs="+", metavar="DATABASE", help="protein FASTA files, or the method's own")
    common.add_output(parser, "a file, or for several queries a folder")
    add("--format", choices=tuple(OF_ALIGNMENTS), help="default: by suffix, or else a3m")
    add("--method", choices=tuple(_METHODS), default="jackhmmer", help="default: jackhmmer")
    add("--hhblits-database", metavar="PATH", help="what deepmetapsicov searches first")
    add("--rounds", type=int, metavar="N", help="the most passes over the database")
    add("--evalue", type=float, metavar="E", help="up to which a hit is included")
    add("--max-depth", type=int, metavar="N", help="the most rows")
    add("--threads", type=int, metavar="N", help="default: OMP_NUM_THREADS, or every core")
    common.add_quiet(parser)


def run(options: Namespace) -> None:
    """Search, and write each alignment as it comes."""
    from protcontact.formats.streams import suffix_of
    from protcontact.workflows.batch_inputs import named_inputs, read_input, within
    from protcontact.workflows.names import file_name

    if Path(options.queries).is_dir():
        raise InputError(f"{options.queries} is a folder; put the queries in one FASTA file")
    method = _method(options)
    listed = within(Path(options.queries), profiles=False)
    # An HH-suite or MMseqs2 database is several files that start with its name.
    databases = [Path(name) for name in (*options.databases, options.hhblits_database) if name]
    read = [options.queries, *databases]
    if options.method != "jackhmmer":
        read += [part for database in databases for part in _parts(database)]
    folder, format = options.output, options.format
    if len(listed) == 1 and not common.is_folder(folder):
        outputs = [common.destination(options.output, *read)]
        format = format or format_of(suffix_of(folder or ""), OF_ALIGNMENTS) or "a3m"
    elif folder in (None, "-"):
        raise InputError(f"{options.queries} has {len(listed):,} queries; name a folder with -o")
    else:
        suffix, named = OF_ALIGNMENTS[format or "a3m"][0], named_inputs(listed, profiles=False)[0]
        paths = [str(Path(folder, file_name(each.name, suffix))) for each in named]
        common.protect(read, paths)
        Path(folder).mkdir(parents=True, exist_ok=True)
        outputs = list(paths)
    results = pc.search.run_many(
        map(read_input, listed), options.databases, method=method, progress=options.progress
    )
    for result, output in zip(results, outputs, strict=True):
        result.alignment.write(output, format=format)


def _parts(database: Path) -> list[Path]:
    beside = database.parent.iterdir() if database.parent.is_dir() else ()
    return [
        path for path in beside if path.name.startswith((f"{database.name}_", f"{database.name}."))
    ]


def _method(options: Namespace) -> "Method":
    if (options.method == "deepmetapsicov") != (options.hhblits_database is not None):
        raise InputError("--method deepmetapsicov and --hhblits-database go together")
    settings = common.given(options, "rounds", "evalue", "max_depth", "threads", "hhblits_database")
    method: Method = getattr(pc.search, _METHODS[options.method])(**settings)
    return method
