"""Protein chains of PDB and mmCIF files, through gemmi."""

import re
from typing import NamedTuple

import gemmi
import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.streams import Source, name_of, quoted, read_bytes

# Neighbouring C-alpha atoms are 3.8 angstroms apart, and at least 5 with a residue between them.
_LONGEST_BOND = 4.3
_FORCE_FIELD_NAMES = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "H"),
    **dict.fromkeys(["CYX", "CYM"], "C"),
    "ASH": "D",
    "GLH": "E",
    "LYN": "K",
}
_PLACE = re.compile(r"^(?:Problem in line |string:)(\d+)\S*\s*")
_ABSENT = [np.nan] * 3


class Chain(NamedTuple):
    """The observed residues of one chain, with the meanings that `Structure` gives them."""

    sequence: str
    coordinates: NDArray[np.float64]
    numbers: NDArray[np.int64]
    bonded: NDArray[np.bool_]


def read_chains(source: Source) -> dict[str, Chain]:
    """Return the protein chains of the first model by the author's id. There is at least one."""
    lines = read_bytes(source).tobytes().replace(b"\0", b"").splitlines()
    first_line = next(filter(bytes.strip, lines), None)
    if first_line is None:
        raise FormatError(name_of(source), "the file is empty")
    # One character for each byte, so that a stray accent cannot shift the columns of a PDB file.
    text = b"\n".join([*lines, b""]).decode("ascii", "replace").replace("\ufffd", "?")
    try:
        structure = gemmi.read_structure_string(text, format=gemmi.CoorFormat.Detect)
        structure.setup_entities()
    except (RuntimeError, ValueError, IndexError) as error:
        message = " ".join(str(error).split())
        place = _PLACE.match(message)
        cause = f"not a readable PDB or mmCIF file ({_PLACE.sub('', message)[:200]})"
        raise FormatError(name_of(source), cause, int(place[1]) if place else None) from error

    residues = {chain.name: _amino_acids(chain) for chain in structure[0]} if len(structure) else {}
    if not any(residues.values()):
        cause = (
            f"no protein chain in PDB or mmCIF format; the file starts with {quoted(first_line)}"
        )
        raise FormatError(name_of(source), cause)
    return {name: _as_arrays(chain) for name, chain in residues.items() if chain}


def _amino_acids(chain: gemmi.Chain) -> list[gemmi.Residue]:
    """Return the chain's residues, without amino acids that are only bound to it."""
    residues = [residue for residue in chain.first_conformer() if _letter(residue)]
    # After a TER record at a chain break gemmi sees only ligands, so ATOM records count too.
    while residues and not (
        residues[-1].het_flag == "A" or residues[-1].entity_type == gemmi.EntityType.Polymer
    ):
        residues.pop()
    return residues


def _letter(residue: gemmi.Residue) -> str | None:
    if residue.name in _FORCE_FIELD_NAMES:
        return _FORCE_FIELD_NAMES[residue.name]
    known = gemmi.find_tabulated_residue(residue.name)
    if known is not None and known.is_amino_acid():
        return known.one_letter_code.upper().strip() or "X"
    return "X" if all(residue.find_atom(name, "*") for name in ("N", "CA", "C")) else None


def _as_arrays(residues: list[gemmi.Residue]) -> Chain:
    sequence = "".join(_letter(residue) or "X" for residue in residues)
    alpha, beta = (
        np.array([_atom(residue, name) for residue in residues]) for name in ("CA", "CB")
    )
    use_alpha = np.isnan(beta[:, 0]) | (np.array(list(sequence)) == "G")
    return Chain(
        sequence,
        np.where(use_alpha[:, None], alpha, beta),
        np.array([residue.seqid.num or 0 for residue in residues], np.int64),
        np.linalg.norm(np.diff(alpha, axis=0), axis=1) < _LONGEST_BOND,
    )


def _atom(residue: gemmi.Residue, name: str) -> list[float]:
    atom = residue.find_atom(name, "*")
    return atom.pos.tolist() if atom else _ABSENT
