"""The training and test sets, read in place from the data folder."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import protcontact as pc

SHARED = Path(os.environ.get("PROTCONTACT_SHARED", Path(__file__).resolve().parents[2] / "shared"))
CONTACTS = SHARED / "data" / "contacts"


class Target(NamedTuple):
    """A protein, with the residue numbers of each domain that is scored (None for all)."""

    name: str
    alignment: pc.Alignment
    structure: pc.Structure
    domains: list[list[int] | None]
    family: str = ""


def table(path: Path) -> list[dict[str, str]]:
    """Return the rows of a TSV file."""
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _chains(split: str) -> Iterator[Target]:
    with np.load(CONTACTS / "train" / "structures.npz") as archive:
        offsets, atoms = archive["offsets"], archive["cb"].astype(np.float32)
    for index, row in enumerate(table(CONTACTS / "train" / "index.tsv")):
        if row["split"] == split:
            alignment = pc.Alignment.read(CONTACTS / "train" / "alignments" / f"{row['id']}.aln.xz")
            structure = pc.Structure(alignment.query, atoms[offsets[index] : offsets[index + 1]])
            yield Target(row["id"], alignment, structure, [None], row["family"])


def _test_targets(folder: Path) -> Iterator[Target]:
    domains: dict[str, list[list[int] | None]] = {}
    for row in table(folder / "domains.tsv"):
        spans = [[int(end) for end in span.split("-")] for span in row["residues"].split(",")]
        residues = [number for span in spans for number in range(span[0], span[-1] + 1)]
        domains.setdefault(row["target"], []).append(residues)
    for name, its_domains in domains.items():
        alignment = pc.Alignment.read(folder / f"{name}.aln.xz")
        yield Target(name, alignment, pc.Structure.read(folder / f"{name}.pdb.gz"), its_domains)


def targets(name: str) -> list[Target]:
    """Return the set "train", "validation", "psicov", "casp13" or "casp14"."""
    return list(
        _chains(name) if name in ("train", "validation") else _test_targets(CONTACTS / name)
    )


def domain_precisions(predicted: pc.ContactMap, target: Target) -> list[list[float]]:
    """Return the long-range top-L/5 and top-L precision of each domain, in percent."""
    native = target.structure.contacts(target.alignment.query)
    return [
        [100 * pc.precision(predicted, native, top=top, residues=domain) for top in ("L/5", "L")]
        for domain in target.domains
    ]
