"""The process behind ``protcontact`` and ``python -m protcontact``."""

import atexit
import gc

from protcontact.cli import main


def run() -> int:
    """Run the command line, in a process that does nothing else."""
    # Passes over torch's objects, most of them at exit, would take a quarter of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    return main()


if __name__ == "__main__":
    raise SystemExit(run())
