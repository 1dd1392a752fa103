"""Predict contacts and distances from an alignment, or from many."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import protcontact as pc
from protcontact.cli import batches, common, writing
from protcontact.errors import InputError
from protcontact.formats.suffixes import OF_CONTACTS, format_of

if TYPE_CHECKING:
    from protcontact.alignment import Alignment

_FOR_ONE = ("fasta", "alignment", "mtx", "database", "domain", "ss2", "solv")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "inputs", nargs="*", metavar="INPUT", help="alignments or folders, or a FASTA file"
    )
    common.add_output(parser, "a file, or for many targets a folder")
    add = parser.add_argument_group("one target").add_argument
    add("-d", "--database", action="append", metavar="FASTA", help="search this for homologues")
    add("--domain", action="append", metavar="1-95,120-150", help="also predict it by itself")
    add("--ss2", help="PSIPRED's secondary structure, for the model dmp")
    add("--solv", help="solvent accessibility, for the model dmp")
    add = parser.add_argument_group("as in DeepMetaPSICOV").add_argument
    add("-i", "--fasta", help="the target; the output then has DeepMetaPSICOV's layout")
    add("-a", "--alignment", metavar="ALN", help="its alignment")
    add("-m", "--mtx", help="accepted, and not needed")
    batches.add_model(parser, "msa", "esm", "dmp")
    writing.add_arguments(parser)
    batches.add_batch(parser)
    parser.add_argument("--no-distances", action="store_true", help="store only the contacts")


def run(options: Namespace) -> int:
    """Predict one target into a file, or many into a store or a folder."""
    if bool(options.inputs) == bool(options.fasta or options.alignment):
        raise InputError("give either INPUT, such as an alignment, or -i and -a")
    has_folder = any(map(common.is_folder, [*options.inputs, options.output]))
    if options.store or options.proteins or has_folder or len(options.inputs) > 1:
        common.refuse(options, *_FOR_ONE, reason="is for one target, without --store or folders")
        return _many(options)
    for_many = ("workers", "scheduler", "overwrite", "no_distances")
    common.refuse(options, *for_many, reason="is for many targets, or a --store")
    _one(options)
    return 0


def _one(options: Namespace) -> None:
    from protcontact.formats.streams import suffix_of
    from protcontact.workflows.names import stem_of

    source = options.alignment or options.fasta or options.inputs[0]
    read = [source, options.fasta, options.mtx, options.ss2, options.solv]
    read += options.database or []
    output = common.destination(options.output, *read, batches.model_file(options))
    if options.mtx:
        common.say("note", "-m is not needed: the profile is computed from the alignment")
    layout = writing.chosen(options)
    names_format = format_of(suffix_of(options.output or ""), OF_CONTACTS) is not None
    if options.fasta and not (names_format or options.rmode):
        layout.setdefault("format", "deepmetapsicov")
    alignment = pc.Alignment.read(source)
    if options.fasta and options.alignment:
        _require_same_query(options.fasta, alignment, options.alignment)
    model = batches.chosen_model(pc.ContactModel, options)
    is_dmp = isinstance(model.architecture, pc.DMPArchitecture)
    writing.rehearse(options.output, layout, distances=not is_dmp)
    if not is_dmp:
        common.refuse(options, "ss2", "solv", reason="is read only by --model dmp")
    if options.database or options.domain:
        from protcontact.workflows.domains import predict_contacts

        common.refuse(options, "ss2", "solv", reason="does not go with --database or --domain")
        contacts = predict_contacts(
            alignment,
            options.database,
            model=model,
            domains=options.domain or "gaps",
            progress=options.progress,
        ).contacts
    else:
        stack = pc.FeatureStack.from_alignment(alignment, options.ss2, options.solv)
        contacts = model.predict(stack)
    contacts.write(output, target=stem_of(options.fasta or source), **layout)


def _require_same_query(fasta: str, alignment: "Alignment", name: str) -> None:
    from protcontact.formats.sequences import first_difference

    sequence, query = pc.read_proteins(fasta)[0].sequence, alignment.query
    if len(sequence) != len(query):
        raise InputError(f"{fasta} has {len(sequence)} residues, and {name} {len(query)} columns")
    if (index := first_difference(sequence, query)) is not None:
        found = f"{sequence[index]} in {fasta}, and {query[index]} in the first row of {name}"
        raise InputError(f"residue {index + 1} is {found}")


def _many(options: Namespace) -> int:
    from protcontact.workflows.names import file_name

    folder, layout = options.output, writing.chosen(options)
    suffix = OF_CONTACTS[options.format or "rr"][0]
    if folder == "-" or not (options.store or folder):
        raise InputError("many targets need --store results.h5, or a folder as -o")
    if folder and Path(folder).exists() and not Path(folder).is_dir():
        raise InputError(f"{folder} is a file; for many targets, -o names a folder")
    if not folder:
        common.refuse(options, *layout, reason="needs a folder as -o")
    if options.no_distances and options.rmode == 2:
        raise InputError("--rmode 2 lists distances, which --no-distances drops")
    inputs = batches.listed_inputs(options, profiles=False)
    model = batches.chosen_model(pc.ContactModel, options)
    if folder:
        is_dmp = isinstance(model.architecture, pc.DMPArchitecture)
        writing.rehearse(f"target{suffix}", layout, distances=not is_dmp)
        Path(folder).mkdir(parents=True, exist_ok=True)
    with batches.batch(model, inputs, options, distances=not options.no_distances) as report:
        if folder:
            outputs = (Path(folder, file_name(name, suffix)) for name in report.names)
            common.protect(batches.files_read(options, inputs), outputs)
            report.store.write_contacts(folder, names=report.names, suffix=suffix, **layout)
    return int(bool(report.failures))
