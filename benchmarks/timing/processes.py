"""Each measurement, in a new process.

A child's peak memory counts its parent's, so this process loads no large library.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import peers

from timing import clock
from timing.jobs import JOBS
from timing.results import Key, Result, Size

_BENCHMARKS = Path(__file__).resolve().parents[1]
_ENVIRONMENT = os.environ | {"PYTHONPATH": str(_BENCHMARKS), "MPLBACKEND": "agg"}
# Enough for a new process to load any model.
_START_SECONDS = 15


class Bench:
    """A folder of inputs, and the Python of each library that has an environment of its own."""

    def __init__(self, folder: Path, seed: int, families: str, pythons: dict[str, str]) -> None:
        self._folder, self._source, self._pythons = folder, (seed, families), pythons

    def installed(self, names: set[str]) -> set[str]:
        """Return those of the peers that can run, and say which cannot."""
        found = peers.available(sorted(names & peers.ARGUMENTS.keys()))
        for module in sorted({name.split(".")[0] for name in names - peers.ARGUMENTS.keys()}):
            check = "import importlib.util as u, sys; sys.exit(not u.find_spec(sys.argv[1]))"
            if subprocess.call([self._python(module), "-c", check, module]):
                print(f"Not installed, so left out: {module}")
            else:
                found |= {name for name in names if name.startswith(f"{module}.")}
        return found

    def limits(self) -> dict[str, float]:
        """Return the machine's "flops" and "bandwidth", measured once."""
        if not (path := self._folder / "machine.json").exists():
            command = [sys.executable, "-m", "timing.machine"]
            path.write_bytes(subprocess.check_output(command, env=_ENVIRONMENT))
        return json.loads(path.read_text())

    def inputs(self, size: Size) -> Path:
        """Return the folder with the files of this size, written on first use."""
        if not (folder := self._folder / f"{size.length}x{size.depth}").exists():
            (unfinished := self._folder / "unfinished").mkdir(exist_ok=True)
            arguments = map(str, (unfinished, *size, *self._source))
            subprocess.check_call([sys.executable, _BENCHMARKS / "inputs.py", *arguments])
            unfinished.rename(folder)
        return folder

    def compile(self, jobs: list[str]) -> None:
        """Run the jobs on small inputs, so that no measurement includes a kernel's compilation."""
        calls = [
            f"{name}={self.inputs(Size(30, depth))}"
            for name in jobs
            for depth in ((10, 2000) if JOBS[name].has_depth else (0,))
        ]
        command = [sys.executable, "-W", "ignore", "-m", "timing.ours", "compile", *calls]
        subprocess.check_call(command, env=_ENVIRONMENT)

    def measure(self, key: Key, limit: float) -> Result:
        """Run something for `limit` seconds at most."""
        folder = self.inputs(key.size)
        if key.way == "command":
            result = self._command(JOBS[key.name].command, folder, limit + _START_SECONDS)
        elif key.way == "library":
            result = self._call([sys.executable, "-m", "timing.ours"], key, limit)
        elif key.name in peers.ARGUMENTS:
            result = self._program(key, folder, limit)
        else:
            python = self._python(key.name.split(".")[0])
            result = self._call([python, "-m", "timing.libraries"], key, limit)
        if result.outcome == "failed":
            print((folder / "out.log").read_text(errors="replace")[-600:], file=sys.stderr)
        for output in folder.glob("out.*"):
            output.unlink()
        return result

    def _python(self, module: str) -> str:
        return self._pythons.get(module, sys.executable)

    def _call(self, command: list[str], key: Key, limit: float) -> Result:
        # Deep alignments take other solvers than shallow ones, and those must be loaded.
        length, depth = key.size
        tiny = self.inputs(Size(30, 2000 if depth > 7 * length else min(depth, 10)))
        folder = self.inputs(key.size)
        started = time.time()
        with (folder / "out.log").open("w") as log:
            ended = subprocess.run(
                [*command, key.name, tiny, folder, str(limit)],
                stdout=subprocess.PIPE,
                stderr=log,
                env=_ENVIRONMENT,
            )
        if ended.returncode:
            return Result("stopped" if ended.returncode == -signal.SIGALRM else "failed", limit)
        figures = json.loads(ended.stdout.splitlines()[-1])
        return Result(cold=figures.pop("finished", started) - started, **figures)

    def _command(self, arguments: str, folder: Path, limit: float) -> Result:
        command = [sys.executable, "-m", "protcontact", *arguments.split()]
        started = time.perf_counter()
        with (folder / "out.log").open("w") as log:
            process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, process_group=0)
        outcome, peak = _wait(process, limit)
        return Result(outcome, time.perf_counter() - started, peak=peak)

    def _program(self, key: Key, folder: Path, limit: float) -> Result:
        endings = []

        def finishes() -> bool:
            endings.append(_wait(peers.start(key.name, folder, key.size.depth), limit))
            return endings[-1][0] == "done"

        seconds = clock.best_time(finishes)
        outcome, peak = endings[0]
        return Result(outcome, min(seconds, limit), peak=peak)


def _wait(process: subprocess.Popen, limit: float) -> tuple[str, float]:
    """Return the outcome and the peak of a group's leader. `Popen.wait` would poll, adding time."""
    stop = partial(os.killpg, process.pid, signal.SIGKILL)
    (timer := threading.Timer(limit, stop)).start()
    try:
        _, status, usage = os.wait4(process.pid, 0)
    except KeyboardInterrupt:
        stop()
        raise
    finally:
        timer.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    outcome = {0: "done", -signal.SIGKILL: "stopped"}.get(process.returncode, "failed")
    return outcome, usage.ru_maxrss * 1024 / 1e9
