"""The results as a page of Markdown tables."""

import math
from collections import Counter
from typing import NamedTuple

from timing.jobs import JOBS, LEAST_RATIO, SLOW_PEER
from timing.results import Key, Result, Results, Size

_INTRODUCTION = """\
# Timings

`benchmarks/speed.py` writes this page; [Benchmarks](benchmarks.md#speed) says how to read it. The
machine multiplied float32 matrices at {flops:.0f} GFLOPS and moved {bandwidth:.0f} GB/s.

## Summary

The columns count rows. "2x shown" means that the peer was stopped past 2x but short of the target.
A row is open if its peer was not run that long, or if our side did not finish.
"""
_VERDICTS = ("met", "2x shown", "open", "missed")  # from the best to the worst
_NAMES = {
    "Bio": "Biopython",
    "ccmpred": "CCMpred",
    "conkit": "ConKit",
    "freecontact": "FreeContact",
    "prody": "ProDy",
    "psicov": "PSICOV",
}


class Comparison(NamedTuple):
    """A peer's time over ours. It is only a lower bound unless the peer `finished`."""

    ratio: float
    finished: bool
    seconds: float
    peak: float
    target: int

    @property
    def verdict(self) -> str:
        if self.ratio >= self.target:
            return "met"
        if self.finished:
            return "missed"
        return "2x shown" if self.ratio >= LEAST_RATIO else "open"

    def cell(self) -> str:
        memory = f", {self.peak:.2f} GB" if self.finished else ""
        return f"{self} ({_figure(self.seconds, 2)} s{memory})"

    def __str__(self) -> str:
        return f"{'' if self.finished else 'over '}{_figure(self.ratio, 2)}x"


def render(rows: list[tuple[str, Size]], results: Results, limits: dict[str, float]) -> str:
    """Return the summary, and a table for each job."""
    summary, sections = [], []
    for name in (name for name in JOBS if name in dict(rows)):
        job, sizes = JOBS[name], sorted(size for each, size in rows if each == name)
        table = [_row(name, size, results, limits) for size in sizes]
        sections += [f"## {name}\n\n{job.title}.\n", _table(table)]
        if job.peers:
            summary.append(_summary(name, sizes, results))
    figures = {name: value / 1e9 for name, value in limits.items()}
    return "\n".join([_INTRODUCTION.format(**figures), _table(summary), *sections])


def _comparisons(name: str, size: Size, results: Results) -> dict[str, Comparison]:
    """Compare a row with each of its peers that has run."""
    job, ours, found = JOBS[name], results.get(Key("library", name, size)), {}
    for place, group in enumerate(job.peers if ours and ours.outcome == "done" else ()):
        runs = [results.get(Key("peer", each, size), Result("stopped")) for each in group]
        if seconds := sum(run.seconds for run in runs if run.outcome != "failed"):
            finished = all(run.outcome == "done" for run in runs)
            peak = max(run.peak for run in runs)
            target = LEAST_RATIO if place or seconds < SLOW_PEER else job.target
            found[_name_of(group)] = Comparison(
                seconds / ours.seconds, finished, seconds, peak, target
            )
    return found


def _verdict(comparisons: dict[str, Comparison]) -> str:
    return max((each.verdict for each in comparisons.values()), key=_VERDICTS.index, default="open")


def _summary(name: str, sizes: list[Size], results: Results) -> dict[str, str]:
    compared = {size: _comparisons(name, size, results) for size in sizes}
    counts = Counter(map(_verdict, compared.values()))
    every = [(each, size) for size, found in compared.items() for each in found.values()]
    exact = [(each, size) for each, size in every if each.finished]
    return {
        "job": name,
        "peers": ", ".join(map(_name_of, JOBS[name].peers)),
        "target": f"{JOBS[name].target}x",
        **{verdict: str(counts[verdict]) for verdict in _VERDICTS},
        "worst where the peer finished": "{} at {}".format(*min(exact)) if exact else "",
    }


def _row(name: str, size: Size, results: Results, limits: dict[str, float]) -> dict[str, str]:
    job, ours = JOBS[name], results.get(Key("library", name, size))
    cells = {"length x depth" if size.depth else "length": str(size)}
    if ours is None:
        return cells | {
            "warm, s": "too slow to try" if results.is_hopeless(name, size) else "not run"
        }
    cells["warm, s"] = _seconds(ours)
    if ours.outcome != "done":
        return cells
    cells |= {"cold, s": _figure(ours.cold, 2), "GB": f"{ours.peak:.2f}"}
    if job.command:
        command = results.get(Key("command", name, size))
        cells["command, s"] = _seconds(command, 2) if command else "not run"
        cells["its GB"] = f"{command.peak:.2f}" if command else ""
    comparisons = _comparisons(name, size, results)
    for peer in map(_name_of, job.peers):
        found = comparisons.get(peer)
        cells[peer] = found.cell() if found else "not run"
    if job.peers:
        cells["target"] = _verdict(comparisons).replace("missed", "**missed**")
    if job.work:
        flops, moved = job.work(*size)
        least, kind = max(
            (flops / limits["flops"], "product"), (moved / limits["bandwidth"], "memory")
        )
        cells["share of limit"] = f"{_figure(100 * ours.passes * least / ours.seconds, 2)}% {kind}"
    return cells


def _seconds(result: Result, digits: int = 3) -> str:
    return {
        "done": _figure(result.seconds, digits),
        "stopped": f"stopped after {result.seconds:.0f}",
        "refused": f"refused: needs {result.peak:.0f} GB",
        "failed": "failed",
    }[result.outcome]


def _name_of(group: tuple[str, ...]) -> str:
    programs = (each.split(".")[0] for each in group)
    return "five programs" if len(group) == 5 else " + ".join(_NAMES.get(p, p) for p in programs)


def _figure(value: float, digits: int) -> str:
    """Return at least so many significant digits, without an exponent."""
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(value or 1)))}f}"


def _table(rows: list[dict[str, str]]) -> str:
    columns = list(max(rows, key=len, default={}))
    lines = [columns, ["---"] * len(columns), *([row.get(c, "") for c in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
