"""Throughput, memory and resumption of a batch of training alignments, each in a new process."""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import psutil
from data import CONTACTS, table
from timing.clock import peak_gigabytes

import protcontact as pc
from protcontact.workflows.batch import predict_batch
from protcontact.workflows.store import ResultStore

# The first so many training chains with a length in this range.
SETS = {"short": (1000, range(101)), "long": (20, range(200, 401))}
CASES = {
    "one-thread": "loop, one thread",
    "loop": "loop, all threads",
    "many": "`predict_many`",
    "batch": "`predict_batch`",
}
KILLS = 5


def paths_of(name: str) -> list[Path]:
    count, lengths = SETS[name]
    rows = table(CONTACTS / "train" / "index.tsv")
    ids = [row["id"] for row in rows if row["split"] == "train" and int(row["length"]) in lengths]
    return [CONTACTS / "train" / "alignments" / f"{each}.aln.xz" for each in ids[:count]]


def measure(case: str, name: str, store: str) -> None:
    """Time from files to results, after the imports and a first prediction."""
    warnings.simplefilter("ignore")
    paths, model, memory = paths_of(name), pc.ContactModel.pretrained(device="cpu"), []
    model.predict(pc.Alignment.read(paths_of("short")[6]))

    def watched():
        for path in paths:
            memory.append(psutil.Process().memory_info().rss / 1e9)
            yield path

    start = time.perf_counter()
    if case == "batch":
        report = predict_batch(model, watched(), store, progress=False)
        done = len(report.names)
    else:
        alignments = map(pc.Alignment.read, watched())
        results = (
            model.predict_many(alignments, progress=False)
            if case == "many"
            else map(model.predict, alignments)
        )
        done = sum(1 for _ in results)
    seconds = time.perf_counter() - start
    if done != len(paths):
        raise SystemExit(f"only {done} of {len(paths)} targets were predicted")
    fifths = [float(np.median(part)) for part in np.array_split(memory, 5)]
    print(json.dumps([seconds, peak_gigabytes(), fifths]))


def command(case: str, name: str, store: Path) -> list[str | Path]:
    return [sys.executable, __file__, "--measure", case, name, store]


def timed(case: str, name: str, store: Path) -> None:
    store.unlink(missing_ok=True)
    limit = {"OMP_NUM_THREADS": "1"} if case == "one-thread" else {}
    output = subprocess.check_output(command(case, name, store), env=os.environ | limit)
    seconds, peak, fifths = json.loads(output)
    cells = [name, CASES[case], f"{seconds:.1f}", f"{SETS[name][0] / seconds:.2f}", f"{peak:.2f}"]
    size = f"{store.stat().st_size / 1e6:.1f}" if store.exists() else ""
    print("|", " | ".join([*cells, " ".join(f"{each:.2f}" for each in fifths), size]), "|")


def killed(name: str, store: Path, whole: Path) -> None:
    """Kill a run five times, let it finish, and compare it with one that was left alone."""
    store.unlink(missing_ok=True)
    chance, count, kept = random.Random(0), SETS[name][0], []
    for kill in range(1, KILLS + 1):
        with subprocess.Popen(command("batch", name, store)) as run:
            while not store.exists() or len(ResultStore(store)) < kill * count // (KILLS + 1):
                if run.poll() is not None:
                    raise SystemExit("the run ended before it could be killed")
                time.sleep(0.3)
            time.sleep(chance.uniform(0, 0.3))
            run.kill()
        kept.append(len(ResultStore(store)))
    subprocess.check_output(command("batch", name, store))
    resumed, expected = ResultStore(store), ResultStore(whole)
    same = sum(
        np.array_equal((ours := resumed[target]).matrix, contacts.matrix)
        and np.array_equal(ours.distances, contacts.distances)
        for target, contacts in expected.items()
    )
    print(f"{name}: killed with {kept} stored; {same} of {count} results equal to the last bit")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument(
        "--cases", nargs="+", choices=[*CASES, "killed"], default=[*CASES, "killed"]
    )
    parser.add_argument("--folder", type=Path, help="keeps the stores, to run the cases apart")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        return
    print("| set | case | s | targets/s | peak, GB | GB in each fifth | store, MB |")
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        for name in arguments.sets:
            for case in arguments.cases:
                store, whole = (folder / f"{name}-{each}.h5" for each in (case, "batch"))
                if case != "killed":
                    timed(case, name, store)
                    continue
                if not whole.exists():
                    timed("batch", name, whole)
                killed(name, store, whole)


if __name__ == "__main__":
    main()
