"""The options of the commands that write contacts."""

import io
from argparse import ArgumentParser, Namespace
from typing import Any

import protcontact as pc
from protcontact.cli.common import count_or_name, given
from protcontact.formats.suffixes import OF_CONTACTS


def add_arguments(parser: ArgumentParser, *other_formats: str) -> None:
    """Add the options of `ContactMap.write`."""
    add = parser.add_argument_group("writing").add_argument
    formats = (*OF_CONTACTS, *other_formats)
    add("--format", choices=formats, help="default: by suffix, or else rr")
    add("--rmode", type=int, choices=(1, 2), help="CASP's RR mode; 2 lists distances")
    add("--max-pairs", type=count_or_name, metavar="N", help="only the best, such as 500 or 2L")
    add("--separation", type=count_or_name, metavar="S", help="short, medium, long or a minimum")


def chosen(options: Namespace) -> dict[str, Any]:
    """Return what `add_arguments` has read."""
    return given(options, "format", "rmode", "max_pairs", "separation")


def rehearse(name: str | None, writing: dict[str, Any], *, distances: bool) -> None:
    """Write a tiny map to memory, so that options that cannot work fail before any long work."""
    bins = [[[0.1] * 10] * 3] * 3 if distances else None
    tiny, stream = pc.ContactMap([[1] * 3] * 3, "AAA", distances=bins), io.BytesIO()
    if "separation" in writing:
        tiny.top(1, writing["separation"])
        writing = writing | {"separation": "all"}
    stream.name = name or ""
    tiny.write(stream, **writing)
