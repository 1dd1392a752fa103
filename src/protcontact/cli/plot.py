"""Draw a contact map, an alignment's coverage, a profile or MoRF scores."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import protcontact as pc
from protcontact.cli import common, reading
from protcontact.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    reading.add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="PICTURE", help="such as map.png, .pdf or .svg")
    add("--native", metavar="STRUCTURE", help="mark the best pairs as true or false")
    add("--top", type=common.count_or_name, metavar="N", help="how many to mark (default: L)")
    add("--separation", type=common.count_or_name, metavar="S", help="of those (default: 6)")
    add("--distances", action="store_true", help="draw distances in place of contacts")
    add("--morf", action="store_true", help="draw the MoRF scores of an alignment or a profile")


def run(options: Namespace) -> None:
    """Draw, and save the picture whole or not at all."""
    common.destination(options.output, options.input, options.native, options.sequence)
    if Path(options.output).suffix.lower() not in PICTURES:
        raise InputError(f"the name of the picture must end in one of {', '.join(PICTURES)}")
    from matplotlib import pyplot

    from protcontact.files import replacing
    from protcontact.formats.streams import suffix_of
    from protcontact.workflows.batch_inputs import read_input
    from protcontact.workflows.names import PROFILE_SUFFIXES, ROW_SUFFIXES

    pyplot.switch_backend("agg")
    if options.morf or suffix_of(options.input) in ROW_SUFFIXES | PROFILE_SUFFIXES:
        for_maps = ("native", "top", "separation", "distances", "target", "sequence", "chain")
        common.refuse(options, *for_maps, reason="is for a contact map")
        source = read_input(Path(options.input))
        if options.morf:
            pc.MoRFPredictor.pretrained().plot(source)
        else:
            source.plot()
    else:
        _contacts(options)
    with replacing(options.output) as temporary:
        pyplot.savefig(temporary, dpi=150)
    pyplot.close()


def _contacts(options: Namespace) -> "Axes":
    if options.distances or not options.native:
        common.refuse(options, "top", "separation", reason="marks contacts against a --native")
    contacts = reading.contact_map(options)
    chain = pc.Structure.read(options.native, options.chain) if options.native else None
    if options.distances:
        return contacts.plot_distances(chain)
    if chain is not None and contacts.sequence is None:
        raise InputError(f"{options.input} holds no sequence to align to; give --sequence")
    native = None if chain is None else chain.contacts(contacts.sequence)
    return contacts.plot(native, **common.given(options, "top", "separation"))
