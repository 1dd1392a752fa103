"""Timing inside a process. Peers' environments import this too, so it suits Python 3.9."""

import json
import signal
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path

_MOST_RUNS = 20
_ENOUGH_SECONDS = 0.4
_REPEATED_SECONDS = 8


def best_time(run: Callable[[], object]) -> float:
    """Return the best time of 2 to 20 runs. A slow job gets one, as does one that returns False.

    The first touch of memory can take a virtual machine longer than a short job itself.
    """
    times = []
    while len(times) < 2 or (len(times) < _MOST_RUNS and sum(times) < _ENOUGH_SECONDS):
        start = time.perf_counter()
        outcome = run()
        times.append(time.perf_counter() - start)
        if outcome is False or times[0] > _REPEATED_SECONDS:
            break
    return min(times)


def peak_gigabytes() -> float:
    """Return this process's peak memory. Unlike getrusage, it does not count the parent's."""
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) * 1024 / 1e9


def measure(calls: dict[str, Callable[[Path], object]]) -> dict:
    """Time the call that the command line names. SIGALRM ends a first run that passes the limit.

    A tiny input goes first and loads all that the call needs. The first real run is therefore
    warm, and it also ends the cold time, so a slow call need not run twice.
    """
    name, tiny, folder, limit = sys.argv[1:]
    warnings.simplefilter("ignore")
    calls[name](Path(tiny))
    first = {}

    def run() -> None:
        calls[name](Path(folder))
        if not first:
            signal.setitimer(signal.ITIMER_REAL, 0)
            first.update(finished=time.time(), peak=peak_gigabytes())

    signal.setitimer(signal.ITIMER_REAL, float(limit))
    return {"seconds": best_time(run), **first}


def report(figures: dict) -> None:
    """Hand figures to the parent process, as the last line of output."""
    print("\n" + json.dumps(figures), flush=True)
