"""Every way to search a million sequences: what it finds, at what cost, and the contacts from it.

Results are kept in the work folder, so each step can be stopped and resumed:

    python benchmarks/search.py build FOLDER
    python benchmarks/search.py run FOLDER [--routes ...]
    python benchmarks/search.py score FOLDER
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import time
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from data import domain_precisions, targets
from peers import THREADS
from search_data import psicov_rows, shortest_chains, write_databases, write_fasta
from timing.clock import peak_gigabytes

import protcontact as pc
from protcontact import search
from protcontact.formats.proteins import Protein

FASTA, SAMPLE, HHBLITS, MMSEQS = "whole.fasta", "sample.fasta", "hhblits", "mmseqs"
MMSEQS_BUILT, HHBLITS_BUILT = "mmseqs.dbtype", "hhblits_cs219.ffindex"


class Route(NamedTuple):
    """A method (None for the jackhmmer command) and its database.

    `batch` queries run in one process: in one call, or `singly`, each reading the database anew.
    """

    method: search.Method | None
    database: str = FASTA
    batch: int = 20
    singly: bool = False
    memory: int | None = None
    programs: tuple[str, ...] = ()


_ALL_PROGRAMS = ("hhblits", "mmseqs", "mafft")
ROUTES = {
    "jackhmmer": Route(None, programs=("jackhmmer",)),
    "embedded": Route(search.Jackhmmer()),
    "embedded-streamed": Route(search.Jackhmmer(), memory=0),
    "embedded-fast": Route(search.Jackhmmer(prefilter=0.001, enough=2)),
    "jackhmmer-singly": Route(None, batch=1, programs=("jackhmmer",)),
    "embedded-singly": Route(search.Jackhmmer(), singly=True),
    "embedded-cold": Route(search.Jackhmmer(), batch=1),
    "mmseqs": Route(search.MMseqs2(), MMSEQS, programs=("mmseqs",)),
    "hhblits": Route(search.HHblits(), HHBLITS, batch=5, programs=("hhblits",)),
    "pipeline": Route(
        search.DeepMetaPSICOV(hhblits_database=HHBLITS), batch=5, programs=_ALL_PROGRAMS
    ),
    "pipeline-hmmsearch": Route(
        search.DeepMetaPSICOV(hhblits_database=HHBLITS, hmmsearch_rounds=2),
        batch=5,
        programs=_ALL_PROGRAMS,
    ),
}


def build() -> None:
    steps = {
        FASTA: lambda: write_databases(Path(FASTA), Path(SAMPLE)),
        MMSEQS_BUILT: lambda: search.build_mmseqs_database(FASTA, MMSEQS),
        HHBLITS_BUILT: lambda: search.build_hhblits_database(SAMPLE, HHBLITS),
    }
    for product, step in steps.items():
        if not Path(product).exists():
            before = os.times()
            try:
                step()
            except pc.SearchError as error:
                print(f"{product}: left out, since {error}")
            else:
                print(f"{product}: {sum(os.times()[:4]) - sum(before[:4]):.0f} s of processor time")


def run_batch(title: str, names: list[str]) -> None:
    """Search and record the costs. This runs in a new process, so loading the library counts."""
    route, folder = ROUTES[title], Path("results", title)
    queries = [Protein(name, psicov_rows(name)[0]) for name in names]
    start, before, endings = time.perf_counter(), os.times(), []
    if route.method is None:
        _run_jackhmmer(queries, folder)
    else:
        database = route.database
        if route.memory is not None:
            database = search.SequenceDatabase(database, memory=route.memory)
        options = {"database": database, "method": route.method, "progress": False}
        if route.singly:
            results = (search.run(query, **options) for query in queries)
        else:
            results = search.run_many(queries, **options)
        for name, result in zip(names, results, strict=True):
            result.alignment.write(folder / f"{name}.a3m")
            endings.append(result.ending)
    children = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    costs = {
        "seconds": time.perf_counter() - start,
        "processor": sum(os.times()[:4]) - sum(before[:4]),
        "peak": max(children, peak_gigabytes() if route.method else 0),
        "endings": endings,
    }
    (folder / f"{names[0]}.json").write_text(json.dumps(costs))


def _run_jackhmmer(queries: list[Protein], folder: Path) -> None:
    """Use the cores as well as the command can: a process each, or threads for a lone query."""

    def run_one(query: Protein) -> None:
        write_fasta(source := folder / f"{query.name}.fasta", [query])
        options = ["-N", "3", "--incE", "1e-3", "--incdomE", "1e-3", "--noali", "-o", os.devnull]
        options += ["--cpu", THREADS if len(queries) == 1 else "0"]
        output = source.with_suffix(".sto")
        subprocess.run(["jackhmmer", *options, "-A", output, source, FASTA], check=True)

    with ThreadPoolExecutor(int(THREADS)) as pool:
        list(pool.map(run_one, queries))


def batches(route: Route) -> list[list[str]]:
    names = shortest_chains()
    return [names[start : start + route.batch] for start in range(0, len(names), route.batch)]


def run(titles: list[str]) -> None:
    for title in titles:
        if missing := [name for name in ROUTES[title].programs if not shutil.which(name)]:
            print(f"{title}: left out, since {', '.join(missing)} is not on PATH")
            continue
        (folder := Path("results", title)).mkdir(parents=True, exist_ok=True)
        for names in batches(ROUTES[title]):
            if not (folder / f"{names[0]}.json").exists():
                command = [sys.executable, __file__, "batch", ".", "--routes", title]
                subprocess.run([*command, "--queries", *names], check=True)


def score(titles: list[str]) -> None:
    model = pc.ContactModel.pretrained(device="cpu")
    names = shortest_chains()
    proteins = {target.name: target for target in targets("psicov") if target.name in names}
    precisions: dict[pc.Alignment, list[float]] = {}

    def describe(name: str, alignment: pc.Alignment) -> list[float]:
        if alignment not in precisions:
            precisions[alignment] = domain_precisions(model.predict(alignment), proteins[name])[0]
        # jackhmmer adds each domain's range to its name.
        hits = {hit.split("/")[0] for hit in alignment.names[1:]}
        sources = Counter(hit.split("_")[0] for hit in hits)
        recovered = 100 * sources[name] / (proteins[name].alignment.depth - 1)
        return [recovered, sources["decoy"], alignment.meff(), *precisions[alignment]]

    print("| route | recovered, % | decoys | Meff | top-L/5 | top-L | s | processor s | peak, GB |")
    print("| --- " * 9 + "|")
    given = np.mean([describe(name, proteins[name].alignment) for name in names], axis=0)
    print(f"| source alignments | | | {given[2]:.0f} | {given[3]:.1f} | {given[4]:.1f} | | | |")
    endings = {}
    for title in titles:
        route, folder = ROUTES[title], Path("results", title)
        records = [folder / f"{batch[0]}.json" for batch in batches(route)]
        if not all(record.exists() for record in records):
            continue
        costs = [json.loads(record.read_text()) for record in records]
        endings[title] = Counter(ending for cost in costs for ending in cost["endings"])
        suffix = ".a3m" if route.method else ".sto"
        rows = [describe(name, pc.Alignment.read(folder / f"{name}{suffix}")) for name in names]
        recovered, decoys, meff, fifth, whole = np.mean(rows, axis=0)
        seconds, processor = (sum(cost[key] for cost in costs) for key in ("seconds", "processor"))
        print(
            f"| {title} | {recovered:.1f} | {decoys * len(rows):.0f} | {meff:.0f} | {fifth:.1f} "
            f"| {whole:.1f} | {seconds:.1f} | {processor:.0f} "
            f"| {max(cost['peak'] for cost in costs):.2f} |",
            flush=True,
        )
    for title, counts in endings.items():
        if counts:
            print(f"{title}: {', '.join(f'{count} {ending}' for ending, count in counts.items())}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("step", choices=("build", "run", "score", "batch"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=list(ROUTES))
    parser.add_argument("--queries", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.folder)
    warnings.simplefilter("ignore", pc.ShallowAlignmentWarning)
    match arguments.step:
        case "build":
            build()
        case "run":
            run(arguments.routes)
        case "score":
            score(arguments.routes)
        case "batch":
            run_batch(arguments.routes[0], arguments.queries)


if __name__ == "__main__":
    main()
