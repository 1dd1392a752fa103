"""Options, messages and checks that several commands share."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from protcontact.errors import InputError


def say(kind: str, message: str) -> None:
    """Print one line to standard error."""
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    print(f"protcontact: {kind}: {line}", file=sys.stderr)


def count_or_name(text: str) -> int | str:
    """Read a value such as ``50``, ``L/5`` or ``long``."""
    return int(text) if text.isdecimal() else text


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """Return those of these options that were given, so that the library's defaults hold."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def refuse(options: Namespace, *names: str, reason: str) -> None:
    """Raise an error if any of these options was given."""
    for name in names:
        if (value := getattr(options, name)) is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} {reason}")


def add_output(parser: ArgumentParser, what: str) -> None:
    """Add ``-o``, whose default is standard output."""
    parser.add_argument("-o", "--output", metavar="OUT", help=f"{what} (default: standard output)")


def add_quiet(parser: ArgumentParser) -> None:
    """Add ``-q``."""
    parser.add_argument(
        "-q", "--quiet", dest="progress", action="store_false", help="show no progress"
    )


def is_folder(name: str | None) -> bool:
    """Tell whether a name is that of a folder, which need not exist if it ends in a slash."""
    return name is not None and (name.endswith("/") or Path(name).is_dir())


def destination(output: str | None, *inputs: str | Path | None) -> str | IO[Any]:
    """Return where to write, checked before any long work."""
    if output is None or output == "-":
        return getattr(sys.stdout, "buffer", sys.stdout)
    if is_folder(output):
        raise InputError(f"{output} is a folder; name a file to write")
    if not Path(output).parent.is_dir():
        raise InputError(f"cannot write {output}: the folder {Path(output).parent} does not exist")
    protect(inputs, [output])
    return output


def protect(inputs: Iterable[str | Path | None], outputs: Iterable[str | Path]) -> None:
    """Refuse to write to an input, under whatever name or link."""
    read = {_identity(path) for path in inputs if path} - {None}
    for output in outputs:
        if _identity(output) in read:
            raise InputError(f"{output} is an input, and would be overwritten; name another output")


def _identity(name: str | Path) -> object:
    if not (path := Path(name)).exists():
        return path.resolve()
    status = path.stat()
    return (status.st_dev, status.st_ino) if path.is_file() else None
