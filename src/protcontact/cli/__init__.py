"""The ``protcontact`` command. Its modules import the library only once a command runs."""

import argparse
import os
import signal
import sys
import threading
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from protcontact import __version__
from protcontact.cli import contacts, convert, couplings, evaluate, morf, plot, search
from protcontact.cli.common import say
from protcontact.errors import ProtContactError

_WARNINGS_OF_A_KIND = 3


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say("error", f"{message} (see {self.prog} --help)")
        raise SystemExit(2)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default that of ``sys.argv``, and return its exit status.

    Examples
    --------
    >>> main(["couplings", "missing.a3m"])
    1
    """
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings(), _interrupted_by(signal.SIGTERM):
            warnings.showwarning = _brief_warnings()
            status: int = options.run(options) or 0
        sys.stdout.flush()
    except BrokenPipeError:  # a reader such as head has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ProtContactError, OSError, MemoryError) as error:
        say("error", _message(error))
        return 1
    except KeyboardInterrupt as interrupt:
        say("error", "interrupted")
        cause: int = interrupt.args[0] if interrupt.args else signal.SIGINT
        # An ordinary exit would wait for the predictions that are under way.
        signal.signal(cause, signal.SIG_DFL)
        signal.raise_signal(cause)
        return 128 + cause
    return status


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="protcontact", description="Predict residue contacts and MoRFs.")
    parser.add_argument("--version", action="version", version=f"protcontact {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in contacts, morf, couplings, search, evaluate, convert, plot:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


@contextmanager
def _interrupted_by(cause: signal.Signals) -> Iterator[None]:
    """Take a signal as Ctrl-C, so that a job that is cancelled leaves no programs or files."""

    def interrupt(*details: object) -> NoReturn:
        raise KeyboardInterrupt(cause)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(cause, interrupt)
    try:
        yield
    finally:
        signal.signal(cause, before)


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__


def _brief_warnings() -> Callable[..., None]:
    counts: Counter[type] = Counter()

    def show(message: object, category: type, *place: object) -> None:
        counts[category] += 1
        if counts[category] <= _WARNINGS_OF_A_KIND:
            more = " (more of this kind are not shown)" * (counts[category] == _WARNINGS_OF_A_KIND)
            say("warning", f"{message}{more}")

    return show
