"""Score pairs of columns without a trained model."""

from argparse import ArgumentParser, Namespace

import protcontact as pc
from protcontact.cli import common, writing


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("alignment", metavar="ALIGNMENT")
    common.add_output(parser, "the scores")
    add("--method", choices=("plm", "mean_field", "psicov"), default="plm", help="default: plm")
    writing.add_arguments(parser)


def run(options: Namespace) -> None:
    """Compute and write the couplings."""
    from protcontact.workflows.names import stem_of

    output = common.destination(options.output, options.alignment)
    writing.rehearse(options.output, writing.chosen(options), distances=False)
    alignment = pc.Alignment.read(options.alignment)
    scores = getattr(pc.couplings, options.method)(alignment)
    name = stem_of(options.alignment)
    scores.write(output, target=name, method=options.method, **writing.chosen(options))
