"""Score a prediction against a structure, or a folder of them against a folder of structures."""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import protcontact as pc
from protcontact.cli import common
from protcontact.errors import InputError

if TYPE_CHECKING:
    from protcontact.workflows.evaluation_results import Evaluation


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("predictions", metavar="PREDICTION", help="a contact file, or a folder of them")
    add("natives", metavar="NATIVE", help="a PDB or mmCIF file, or a folder of them")
    add("-o", "--output", metavar="TSV", help="write every score of every domain here")
    several: dict[str, Any] = {"action": "append", "type": common.count_or_name}
    add("--top", dest="tops", metavar="N", help="such as L/5 or 50; repeat for more", **several)
    add("--separation", dest="separations", metavar="S", help="default: long", **several)
    add("--metric", action="append", help="what to print, such as f1 (default: precision)")
    add("--rounding", choices=("nearest", "down", "up"), help="of a share of L (default: nearest)")
    add("--sequences", metavar="FASTA", help="the targets, if the predictions lack them")
    add = parser.add_argument_group("one prediction").add_argument
    add("--chain", help="the native's chain, if it has several")
    add("--residues", metavar="8-18,34-81", help="the domain to score")
    add = parser.add_argument_group("folders").add_argument
    add("--pattern", help="which predictions to take, such as '*.rr'")
    add("--domains", metavar="TSV", help="with the columns target, domain and residues")
    add("--alignments", metavar="FOLDER", help="for sequences, and a breakdown by Meff")
    add("--compare", metavar="FOLDER", help="another method's predictions, for a paired test")
    common.add_quiet(parser)


def run(options: Namespace) -> None:
    """Print the summary, and write the rows if asked to."""
    named = (options.predictions, options.natives, options.alignments, options.compare)
    paths = [Path(name) for name in (*named, options.domains, options.sequences) if name]
    within = (file for path in paths if path.is_dir() for file in path.iterdir())
    output = common.destination(options.output, *paths, *within)
    metrics = options.metric or ["precision"]
    conventions = common.given(options, "tops", "separations", "rounding")
    if Path(options.natives).is_dir():
        common.refuse(options, "chain", "residues", reason="is for one prediction, not a folder")
        conventions |= common.given(options, "pattern", "domains", "alignments", "sequences")
        evaluation, *others = (
            pc.evaluate_folder(folder, options.natives, progress=options.progress, **conventions)
            for folder in filter(None, (options.predictions, options.compare))
        )
        tables = [evaluation.summary(metrics)]
        tables += [evaluation.by_meff(metrics)] if options.alignments else []
        tables += [evaluation.compare(other, metrics) for other in others]
    else:
        if Path(options.predictions).is_dir():
            raise InputError(
                f"a folder of predictions needs a folder of natives, not {options.natives}"
            )
        for_folders = ("pattern", "domains", "alignments", "compare")
        common.refuse(options, *for_folders, reason="needs a folder of natives")
        evaluation = _one(options, conventions)
        summary = evaluation.summary(metrics)  # whose intervals mean nothing for one domain
        columns = ("metric", "separation", "top", "mean")
        rows = tuple(zip(*(summary[column] for column in columns), strict=True))
        tables = [pc.Table((*columns[:-1], "score"), rows)]
    if options.output:
        evaluation.write(output)
    if options.output != "-":
        print(*tables, sep="\n\n")


def _one(options: Namespace, conventions: dict[str, Any]) -> "Evaluation":
    from protcontact.formats.positions import parse_positions
    from protcontact.workflows.names import stem_of

    sequence = options.sequences and pc.read_proteins(options.sequences)[0].sequence
    predicted = pc.ContactMap.read(options.predictions, sequence)
    native, domains = pc.Structure.read(options.natives, options.chain), None
    if options.residues is not None:
        if (residues := parse_positions(options.residues, 10**6)) is None:
            raise InputError(f"--residues must be such as 8-18,34-81, not {options.residues!r}")
        domains = {options.residues: residues.tolist()}
    name = stem_of(options.predictions)
    case = pc.EvaluationCase(name, predicted, native, domains=domains, sequence=sequence)
    with warnings.catch_warnings(record=True) as held:  # a failure needs only its error
        evaluation = pc.evaluate([case], progress=False, **conventions)
    if failures := evaluation.failures:
        raise InputError(next(iter(failures.values())))
    for warning in held:
        common.say("warning", str(warning.message))
    return evaluation
