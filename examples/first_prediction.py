"""Predict a protein's contacts from its alignment, and write a CASP RR file and a picture.

    python examples/first_prediction.py [ALIGNMENT] [--native STRUCTURE] [--output FOLDER]

The default is human H-Ras with 998 homologues from the Ras family of Pfam (PF00071, public domain).
"""

import argparse
from pathlib import Path

import protcontact as pc

parser = argparse.ArgumentParser(description="Predict contacts from an alignment.")
parser.add_argument(
    "alignment", nargs="?", type=Path, default=Path(__file__).parent / "ras.fasta.xz"
)
parser.add_argument("--native", type=Path, help="a PDB or mmCIF file to compare with")
parser.add_argument("--chain", help="its chain, if it has several")
parser.add_argument("--output", type=Path, default=Path(), help="the folder to write to")
arguments = parser.parse_args()

try:
    alignment = pc.Alignment.read(arguments.alignment)
    native = None
    if arguments.native:
        native = pc.Structure.read(arguments.native, arguments.chain).contacts(alignment.query)
    contacts = pc.ContactModel.pretrained().predict(alignment)

    name = arguments.alignment.name.lstrip(".").split(".")[0]
    arguments.output.mkdir(parents=True, exist_ok=True)
    pairs, picture = (arguments.output / f"{name}.{suffix}" for suffix in ("rr", "png"))
    contacts.write(pairs, target=name)
    contacts.plot(native).figure.savefig(picture, dpi=150)

    print(f"{alignment.length} residues, {alignment.depth} rows, Meff {alignment.meff():.0f}")
    print(f"Wrote {pairs} and {picture}")
    if native is not None:
        print(f"Long-range top-L/5 precision: {pc.precision(contacts, native):.0%}")
except (pc.ProtContactError, OSError) as error:
    raise SystemExit(f"error: {error}") from error
