"""Each call's time and peak memory as its input grows, beside the memory that it asks for first.

With --refusals, each gets an input that cannot fit under a cap on the address space. Linux only.
"""

from __future__ import annotations

import argparse
import ctypes
import gc
import importlib
import io
import pkgutil
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from timing.clock import peak_gigabytes

import protcontact as pc
from protcontact import memory

RAS = Path(__file__).resolve().parents[1] / "examples" / "ras.fasta.xz"
ROOM_UNDER_THE_CAP = 60 << 20
FOLDER = tempfile.TemporaryDirectory()


class Inputs:
    """Pieces of Ras sequences side by side, and a coil with a prediction of it."""

    def __init__(self, length: int, depth: int) -> None:
        self.length, self.depth, self.random = length, depth, np.random.default_rng(0)

    @cached_property
    def alignment(self) -> pc.Alignment:
        ras, rows = pc.Alignment.read(RAS).codes, np.empty((self.depth, self.length), np.uint8)
        for start in range(0, self.length, 25):
            piece, first = rows[:, start : start + 25], start % 125
            parents = np.append(0, self.random.integers(len(ras), size=self.depth - 1))
            piece[:] = ras[parents, first : first + piece.shape[1]]
        return pc.Alignment.from_array(rows)

    @cached_property
    def chain(self) -> pc.Structure:
        steps = self.random.normal(0, 2, (self.length, 3))
        return pc.Structure(self.alignment.query, steps.cumsum(axis=0))

    @cached_property
    def native(self) -> pc.ContactMap:
        return self.chain.contacts()

    @cached_property
    def scores(self) -> pc.ContactMap:
        noise = self.random.random((self.length, self.length), np.float32)
        return pc.ContactMap((noise + noise.T) / 2, self.alignment.query)

    @cached_property
    def distances(self) -> pc.ContactMap:
        bins = np.broadcast_to(np.float32(0.1), (self.length, self.length, 10))
        return pc.ContactMap(self.scores.matrix, self.alignment.query, distances=bins)

    @cached_property
    def database(self) -> Path:
        self.alignment.write(path := Path(FOLDER.name, "database.fasta"))
        return path

    @property
    def sequence(self) -> str:
        return self.alignment.query


class Call(NamedTuple):
    """A function, the `Inputs` that it takes, a usual size, and sizes that it must refuse."""

    function: Callable | Predicting
    arguments: str
    length: int
    depth: int | None
    absurd: list[tuple[int, int]]


class Predicting:
    """A pretrained model's `predict`, loaded when it is first bound."""

    def __init__(self, kind: str, name: str) -> None:
        self.load = cache(partial(getattr(pc, kind).pretrained, name, device="cpu"))


@cache
def calls() -> dict[str, Call]:
    from matplotlib import pyplot

    from protcontact.workflows.pasting import paste

    def saved(plot: Callable) -> Callable:
        def draw(*arguments: object) -> None:
            plot(*arguments).figure.savefig(io.BytesIO())
            pyplot.close()

        return draw

    def channel(name: str) -> Callable:
        return lambda alignment: pc.FeatureStack(alignment)[name]

    def all_channels(alignment: pc.Alignment) -> None:
        pc.FeatureStack(alignment).to_array()

    def search(sequence: str, database: Path) -> None:
        pc.search.homologues(sequence, database, method=pc.search.Jackhmmer(rounds=1))

    def calibration(scores: pc.ContactMap, native: pc.ContactMap) -> None:
        pc.metrics.calibration_error([scores], [native])

    pyplot.switch_backend("agg")
    rows, maps, chains = pc.Alignment, pc.ContactMap, pc.Structure
    long, lone, large, deep = (30_000, 8), (30_000, 1), (2_500, 1), (1_000, 70_000)
    binned = (1_500, 1)
    msa, dmp, esm = (Predicting("ContactModel", name) for name in ("msa", "dmp", "esm"))
    local = Predicting("LocalStructurePredictor", "msa")
    return {
        "msa": Call(msa, "alignment", 25, 1200, [long, lone]),
        "dmp": Call(dmp, "alignment", 16, 300, [long, lone]),
        "esm": Call(esm, "alignment", 30, 100, [long]),
        "mean_field": Call(pc.couplings.mean_field, "alignment", 35, 2000, [long, lone, deep]),
        "plm": Call(pc.couplings.plm, "alignment", 20, 1000, [long, lone, deep]),
        "psicov": Call(pc.couplings.psicov, "alignment", 16, 1000, [long, lone, deep]),
        "weights": Call(rows.weights, "alignment", 400, 4000, [deep]),
        "cd-hit": Call(partial(rows.meff, method="cd-hit"), "alignment", 100, 1000, [deep]),
        "filter": Call(partial(rows.filter, max_identity=0.9), "alignment", 400, 2000, [deep]),
        "subsample": Call(partial(rows.subsample, depth=100), "alignment", 400, 10_000, [deep]),
        "gap_fraction": Call(rows.gap_fraction, "alignment", 400, 10_000, [deep]),
        "frequencies": Call(rows.frequencies, "alignment", 400, 4000, [deep]),
        "profile": Call(pc.Profile.from_alignment, "alignment", 200, 2000, [deep]),
        "mi": Call(partial(rows.mutual_information, apc=True), "alignment", 150, 500, [long]),
        "covariance": Call(rows.covariance, "alignment", 40, 1000, [long]),
        "separation": Call(channel("separation"), "alignment", 300, None, [long]),
        "to_array": Call(all_channels, "alignment", 16, 300, [long]),
        "local": Call(local, "alignment", 1000, 2000, [lone, deep]),
        "morf": Call(Predicting("MoRFPredictor", "profile"), "sequence", 4000, None, [(90_000, 1)]),
        "morf-esm": Call(Predicting("MoRFPredictor", "esm"), "sequence", 100, None, [(90_000, 1)]),
        "search": Call(search, "sequence database", 200, 1, [lone]),
        "structure": Call(chains.contacts, "chain", 300, None, [lone]),
        "top": Call(partial(maps.top, count="L"), "scores", 300, None, [large]),
        "write": Call(lambda scores: scores.write(io.BytesIO()), "scores", 200, None, [large]),
        "precision": Call(pc.precision, "scores native", 300, None, [large]),
        "score_contacts": Call(pc.metrics.score_contacts, "scores native", 300, None, [large]),
        "calibration": Call(calibration, "scores native", 300, None, [large]),
        "lddt": Call(pc.metrics.lddt, "distances chain", 150, None, [binned]),
        "paste": Call(paste, "distances distances", 100, None, [binned]),
        "plot": Call(saved(maps.plot), "scores native", 250, None, [large]),
        "plot_distances": Call(saved(maps.plot_distances), "distances chain", 150, None, [binned]),
        "coverage": Call(saved(rows.plot), "alignment", 300, 5000, [(30_000, 200)]),
    }  # fmt: skip


def named(names: list[str]) -> dict[str, Call]:
    return {name: calls()[name] for name in names or calls() if names or "esm" not in name}


def bound(call: Call, inputs: Inputs) -> Callable[[], object]:
    function = (
        call.function.load().predict if isinstance(call.function, Predicting) else call.function
    )
    return partial(function, *(getattr(inputs, name) for name in call.arguments.split()))


def growth(chosen: list[str], factor: int) -> None:
    promises, require = [], memory.require_memory

    def recording(needed: int, job: str) -> None:
        promises.append(needed)
        require(needed, job)

    memory.require_memory = recording  # before the modules that use it are loaded
    print(
        "| call | length x depth | processor s | peak, MB | asked for, MB |\n" + "| --- " * 5 + "|"
    )
    for name, call in named(chosen).items():
        length, depth = call.length, call.depth or 1
        bound(call, Inputs(min(length, 40), min(depth, 200)))()
        sizes = [(length, depth), (factor * length, depth)]
        for size in sizes + [(length, factor * depth)] * bool(call.depth):
            run = bound(call, inputs := Inputs(*size))
            gc.collect()
            ctypes.CDLL(None).malloc_trim(0)
            Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
            promises[:], before, start = [0], peak_gigabytes(), time.process_time()
            run()
            seconds = time.process_time() - start
            peak, asked = 1000 * (peak_gigabytes() - before), max(promises) / 1e6
            shape = f"{inputs.length:,} x {inputs.depth:,}"
            print(f"| {name} | {shape} | {seconds:.3f} | {peak:.0f} | {asked:.0f} |", flush=True)


def refusals(chosen: list[str]) -> int:
    """Print how each absurd job ends, and return how many were not refused."""
    # Libraries and weights take address space too, so they are loaded before the cap.
    for module in pkgutil.walk_packages(pc.__path__, "protcontact."):
        if not module.name.endswith("dask"):
            importlib.import_module(module.name)
    inputs, failures = cache(Inputs), 0
    usual = resource.getrlimit(resource.RLIMIT_AS)
    for name, call in named(chosen).items():
        for size in call.absurd:
            run = bound(call, inputs(*size))
            cap = psutil.Process().memory_info().vms + ROOM_UNDER_THE_CAP
            resource.setrlimit(resource.RLIMIT_AS, (cap, usual[1]))
            try:
                run()
                outcome = "ran"
            except Exception as error:
                outcome = "refused" if isinstance(error, pc.MemoryLimitError) else repr(error)
            resource.setrlimit(resource.RLIMIT_AS, usual)
            failures += outcome != "refused"
            print(f"{name}, {size[0]:,} x {size[1]:,}: {outcome}", flush=True)
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", nargs="*", help="by default all that need no ESM-2")
    parser.add_argument("--factor", type=int, default=10, help="by which length and depth grow")
    parser.add_argument("--refusals", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.refusals:
        sys.exit(refusals(arguments.calls))
    growth(arguments.calls, arguments.factor)


if __name__ == "__main__":
    main()
