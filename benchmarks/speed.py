"""Time every feature through the library and the command, cold and warm, beside its peers.

Inputs and results are kept in the work folder, so a run can be stopped and resumed. The cheapest
measurements come first. The tables go to the folder's timings.md.
"""

import argparse
import math
import time
from pathlib import Path

from timing import page
from timing.jobs import JOBS
from timing.plan import Plan
from timing.processes import Bench
from timing.results import Key, Results, Size

WAYS = ("library", "command", "peer")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="the work folder; its inputs take 1.5 GB")
    add("--jobs", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB", help="%(choices)s")
    add("--lengths", nargs="+", type=int, default=[50, 150, 400, 1000])
    add("--depths", nargs="+", type=int, default=[10, 1000, 20_000, 200_000])
    add("--ways", nargs="+", choices=WAYS, default=WAYS)
    add("--limit", type=float, default=60, help="seconds until our side is stopped")
    add("--patience", type=float, default=180, help="seconds for a peer to show a ratio above 2")
    add("--minutes", type=float, default=math.inf, help="start nothing that would end later")
    add("--again", action="store_true", help="measure our side again, and keep the peers' times")
    add("--families", choices=("casp14", "train"), default="casp14", help="tune on train only")
    add("--seed", type=int, default=0)
    add("--prody", metavar="PYTHON", help="of an environment that has ProDy")
    add("--conkit", metavar="PYTHON", help="of an environment that has ConKit")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    deadline = time.monotonic() + 60 * options.minutes
    folder = options.folder.resolve() / f"{options.families}-{options.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    pythons = {name: path for name in ("prody", "conkit") if (path := getattr(options, name))}
    bench = Bench(folder, options.seed, options.families, pythons)
    results, limits = Results(folder / "results.jsonl"), bench.limits()
    rows = [
        (name, Size(length, depth))
        for length in sorted(options.lengths)
        for depth in [0, *sorted(options.depths)]
        for name in options.jobs
        if JOBS[name].has_depth == bool(depth)
    ]
    for row in rows if options.again else ():
        results.pop(Key("library", *row), None)
        results.pop(Key("command", *row), None)
    begun = {key.name for key in results if key.way == "library"}
    bench.compile([name for name in options.jobs if name not in begun])
    peers = {peer for name in options.jobs for group in JOBS[name].peers for peer in group}
    plan = Plan(rows, bench.installed(peers), options.limit, options.patience)
    while tasks := [task for task in plan.tasks(results) if task.key.way in options.ways]:
        if not (fitting := [task for task in tasks if time.monotonic() + task.expected < deadline]):
            print(f"Out of time, with {len(tasks)} or more measurements left")
            break
        key, limit = fitting[0][:2]
        results.add(key, result := bench.measure(key, limit))
        print(
            f"{key.way} {key.name}, {key.size}: {result.outcome}, {result.seconds:.4f} s",
            flush=True,
        )
    (options.folder / "timings.md").write_text(page.render(rows, results, limits))


if __name__ == "__main__":
    main()
