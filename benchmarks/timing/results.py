"""Measurements, kept as one line of JSON each so that a run can stop and resume."""

import json
from pathlib import Path
from typing import NamedTuple

from timing.jobs import JOBS


class Size(NamedTuple):
    """A depth of 0 stands for a single protein."""

    length: int
    depth: int

    def __str__(self) -> str:
        return f"{self.length:,} x {self.depth:,}" if self.depth else f"{self.length:,}"


class Key(NamedTuple):
    """`way` is "library" or "command" with a job's name, or "peer" with a peer's."""

    way: str
    name: str
    size: Size


class Result(NamedTuple):
    """Seconds and gigabytes.

    `outcome` is "done", "stopped" (after `seconds`), "refused" (for needing `peak`) or "failed".
    """

    outcome: str = "done"
    seconds: float = 0.0
    cold: float = 0.0
    peak: float = 0.0
    passes: int = 1


class Results(dict[Key, Result]):
    """The latest result for each key in a file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()
        for record in map(json.loads, path.read_text().splitlines()):
            way, name, size = record.pop("key")
            self[Key(way, name, Size(*size))] = Result(**record)

    def add(self, key: Key, result: Result) -> None:
        self[key] = result
        with self.path.open("a") as file:
            print(json.dumps({"key": key, **result._asdict()}), file=file)

    def lesser(self, job: str, size: Size) -> list[Result]:
        """Return the library's other results for this job and its parts, no longer or deeper."""
        return [
            result
            for (way, name, other), result in self.items()
            if way == "library" and name in (job, *JOBS[job].includes)
            if other.length <= size.length and other.depth <= size.depth
            if (name, other) != (job, size)
        ]

    def is_hopeless(self, job: str, size: Size) -> bool:
        return any(each.outcome == "stopped" for each in self.lesser(job, size))
