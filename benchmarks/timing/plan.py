"""What is left to measure, and how long each measurement may take."""

from collections.abc import Iterator
from typing import NamedTuple

from timing.jobs import JOBS, LEAST_RATIO
from timing.results import Key, Results, Size

# A peer is stopped when it has passed its ratio by this factor, but is always given this long.
_MARGIN = 1.15
_LEAST_SECONDS = 0.6
# A guess at how much longer a job takes at the next size.
_GROWTH = 5
# A slow command only repeats what its library call showed, so it waits for other measurements.
_COMMAND_DELAY = 8


class Task(NamedTuple):
    """A measurement, the seconds after which it is stopped, and a guess at how many it takes."""

    key: Key
    limit: float
    expected: float
    delay: float = 0


class Plan(NamedTuple):
    """`limit` is for our side. A peer gets `patience` seconds to show a target above 2x."""

    rows: list[tuple[str, Size]]
    installed: set[str]
    limit: float
    patience: float

    def tasks(self, results: Results) -> list[Task]:
        """Return what can be measured next, the cheapest first."""
        longest: dict[Key, Task] = {}
        for name, size in self.rows:
            for task in self._of_row(name, size, results):
                longest[task.key] = max(task, longest.get(task.key, task))
        return sorted(longest.values(), key=lambda task: task.expected + task.delay)

    def _of_row(self, name: str, size: Size, results: Results) -> Iterator[Task]:
        job, key = JOBS[name], Key("library", name, size)
        ours = results.get(key)
        if not ours or (ours.outcome == "stopped" and ours.seconds < self.limit):
            if not results.is_hopeless(name, size):
                slowest = max((each.seconds for each in results.lesser(name, size)), default=0)
                yield Task(key, self.limit, min(_GROWTH * slowest, self.limit))
        elif ours.outcome == "done":
            if job.command and (command := Key("command", name, size)) not in results:
                yield Task(command, self.limit, ours.cold, _COMMAND_DELAY * ours.seconds)
            for place, group in enumerate(job.peers):
                target = LEAST_RATIO if place else job.target
                wanted = min(target * ours.seconds, max(LEAST_RATIO * ours.seconds, self.patience))
                if job.is_close:
                    wanted = max(wanted, self.patience)
                if self.installed.issuperset(group):
                    yield from _of_peers(
                        [Key("peer", each, size) for each in group], wanted, results
                    )


def _of_peers(keys: list[Key], wanted: float, results: Results) -> Iterator[Task]:
    """Yield the run that brings these peers' total time nearer to `wanted`, if any can."""
    spent = {key: results[key].seconds if key in results else 0.0 for key in keys}
    unfinished = [key for key in keys if key not in results or results[key].outcome == "stopped"]
    if unfinished and (total := sum(spent.values())) < max(wanted, _LEAST_SECONDS):
        key = min(unfinished, key=spent.__getitem__)
        limit = max(_MARGIN * wanted - total + spent[key], _MARGIN * _LEAST_SECONDS)
        yield Task(key, limit, limit)
