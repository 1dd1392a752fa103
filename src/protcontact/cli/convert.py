"""Write an alignment, a profile, a contact map or a store's results in another format."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import protcontact as pc
from protcontact.cli import common, reading, writing
from protcontact.cli.plot import PICTURES
from protcontact.errors import InputError
from protcontact.formats.suffixes import OF_ALIGNMENTS, OF_CONTACTS

if TYPE_CHECKING:
    from protcontact.workflows.store import ResultStore

_MORF_FORMATS = ("tsv", "caid")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    reading.add_arguments(parser)
    parser.add_argument("output", nargs="?", metavar="OUT", help="the same as -o")
    parser.add_argument(
        "-o",
        "--output",
        dest="named",
        metavar="OUT",
        help="a file; for a whole store of contacts, a folder",
    )
    writing.add_arguments(parser, *OF_ALIGNMENTS, "hhm", *_MORF_FORMATS)


def run(options: Namespace) -> None:
    """Read the input as whatever the output's format holds."""
    from protcontact.formats.streams import suffix_of
    from protcontact.workflows import names
    from protcontact.workflows.batch_inputs import read_input

    if options.output and options.named:
        raise InputError("name one output")
    options.output = options.output or options.named
    if (store := reading.opened_store(options)) is not None and _wrote_many(store, options):
        return
    output = common.destination(options.output, options.input, options.sequence)
    format, suffix = options.format, suffix_of(options.output or "")
    of_columns = names.ROW_SUFFIXES | names.PROFILE_SUFFIXES
    if not format and suffix in PICTURES:
        raise InputError(f"{options.output} names a picture; draw it with protcontact plot")
    if format in _MORF_FORMATS:
        raise InputError(f"--format {format} is for a store of MoRF scores")
    if format in OF_CONTACTS or (not format and suffix not in of_columns):
        if suffix_of(options.input) in names.NO_CONTACT_SUFFIXES:
            raise InputError(
                f"{options.input} holds no contacts; choose --format a3m, fasta, psicov or hhm"
            )
        name = options.target or names.stem_of(options.input)
        reading.contact_map(options).write(output, target=name, **writing.chosen(options))
        return
    for_contacts = ("rmode", "max_pairs", "separation", "sequence", "chain")
    common.refuse(options, *for_contacts, reason="is for contacts")
    if format == "hhm" or (not format and suffix == ".hhm"):
        source = read_input(Path(options.input))
        profile = source if isinstance(source, pc.Profile) else pc.Profile.from_alignment(source)
        profile.write(output)
    elif suffix_of(options.input) in names.PROFILE_SUFFIXES:
        raise InputError(f"{options.input} is a profile, which can only be written as .hhm")
    else:
        pc.Alignment.read(options.input).write(output, format=format)


def _wrote_many(store: "ResultStore", options: Namespace) -> bool:
    """Write MoRF scores as a table, or all maps to a folder; False if one map is wanted."""
    if store.settings["kind"] == "morf":
        common.refuse(options, "rmode", "max_pairs", "separation", reason="is for contacts")
        output = common.destination(options.output, options.input)
        names = None if options.target is None else [options.target]
        store.write_scores(output, names=names, format=options.format)
    elif options.target is not None:
        return False
    elif options.output in (None, "-") or options.format not in (None, *OF_CONTACTS):
        raise InputError("a store of contacts is written to a folder, or one --target to a file")
    else:
        suffix = OF_CONTACTS[options.format or "rr"][0]
        store.write_contacts(options.output, suffix=suffix, **writing.chosen(options))
    return True
