"""Reading the input of ``convert`` and ``plot``, which may be any of several things."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import protcontact as pc
from protcontact.cli import common
from protcontact.errors import InputError

if TYPE_CHECKING:
    from protcontact.contact_map import ContactMap
    from protcontact.workflows.store import ResultStore


def add_arguments(parser: ArgumentParser) -> None:
    """Add the input and what helps to read it."""
    add = parser.add_argument
    add("input", metavar="INPUT", help="an alignment, profile, contact file, structure or store")
    add("--target", metavar="NAME", help="which of a store's results to take")
    add("--sequence", metavar="FASTA", help="the target, for a structure or a file that lacks it")
    add("--chain", help="the structure's chain, if it has several")


def opened_store(options: Namespace) -> "ResultStore | None":
    """Return the input if it is a store."""
    import h5py

    from protcontact.workflows.store import ResultStore

    if h5py.is_hdf5(options.input):
        return ResultStore(options.input)
    common.refuse(options, "target", reason="chooses from a store")
    return None


def contact_map(options: Namespace) -> "ContactMap":
    """Read a contact file, a structure's contacts, or one map of a store."""
    from protcontact.formats.streams import suffix_of
    from protcontact.workflows.names import STRUCTURE_SUFFIXES

    if (store := opened_store(options)) is not None:
        if options.target is None or store.settings["kind"] != "contacts":
            raise InputError("this takes a store of contacts, and one of its names as --target")
        stored: ContactMap = store[options.target]
        return stored
    sequence = options.sequence and pc.read_proteins(options.sequence)[0].sequence
    if suffix_of(options.input) in STRUCTURE_SUFFIXES:
        return pc.Structure.read(options.input, options.chain).contacts(sequence)
    return pc.ContactMap.read(options.input, sequence)
