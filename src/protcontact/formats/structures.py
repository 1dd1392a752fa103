"""Protein chains of PDB and mmCIF files, through gemmi."""

import re
from typing import NamedTuple

import gemmi
import numpy as np
from numpy.typing import NDArray

from protcontact.errors import FormatError
from protcontact.formats.streams import Source, name_of, quoted, read_bytes
from protcontact.formats.text import cleaned
from protcontact.memory import require_memory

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
_IS_CIF = re.compile(r"(?:\s|#.*)*+(?:data_|\{)", re.IGNORECASE)
# Past the segment id, old PDB files and those of SCOP and CATH hold a line number, not a charge.
_PDB_COLUMNS = 76
_CARBON = re.compile(r"\n(?:ATOM..|HETATM).{6}(?= {0,2}C[AB]\b).{18}(.{8})(.{8})(.{8})")
_ASCII = bytes(range(128)).replace(b"\r", b"\n").ljust(256, b"?")
_FARTHEST = 1e7
_ABSENT = [np.nan] * 3


class Chain(NamedTuple):
    """The observed residues of one chain, with the meanings that `Structure` gives them."""

    sequence: str
    coordinates: NDArray[np.float64]
    numbers: NDArray[np.int64]
    bonded: NDArray[np.bool_]


def read_chains(source: Source) -> dict[str, Chain]:
    """Return the protein chains of the first model by the author's id. There is at least one."""
    name = name_of(source)
    text = _text(read_bytes(source), name)
    if not (start := text.lstrip()[:100]):
        raise FormatError(name, "the file is empty")
    try:
        structure = _parse_cif(text) if _IS_CIF.match(text) else _parse_pdb(text, name)
        structure.setup_entities()
        model = structure[0] if len(structure) else ()
        residues = {chain.name: _amino_acids(chain) for chain in model}
    except FormatError:
        raise
    except (RuntimeError, ValueError, IndexError) as error:
        message = " ".join(str(error).split())
        place = _PLACE.match(message)
        cause = f"not a readable PDB or mmCIF file ({_PLACE.sub('', message)[:200]})"
        raise FormatError(name, cause, int(place[1]) if place else None) from error
    if not any(residues.values()):
        first_line = quoted(start.partition("\n")[0])
        cause = f"no protein chain in PDB or mmCIF format; the file starts with {first_line}"
        raise FormatError(name, cause)
    return {key: _as_arrays(chain, name) for key, chain in residues.items() if chain}


def _text(content: NDArray[np.uint8], name: str) -> str:
    require_memory(8 * len(content), f"reading {name}")
    plain = cleaned(content.tobytes(), name).replace(b"\r\n", b"\n")
    # One character for each byte, so that a stray accent cannot shift the columns of a PDB file.
    return plain.translate(_ASCII, b"\0").decode() + "\n"


def _parse_cif(text: str) -> gemmi.Structure:
    return gemmi.read_structure_string(text, format=gemmi.CoorFormat.Detect)


def _parse_pdb(text: str, name: str) -> gemmi.Structure:
    structure = gemmi.read_pdb_string(text, max_line_length=_PDB_COLUMNS)
    structure.merge_chain_parts()
    # gemmi reads what is no number as 0, such as the stars of an overflow or shifted columns.
    for carbon in _CARBON.finditer("\n" + text):
        try:
            list(map(float, carbon.groups()))
        except ValueError:
            cause = f"columns 31 to 54 hold {''.join(carbon.groups())!r}, not three coordinates"
            raise FormatError(name, cause, 1 + text.count("\n", 0, carbon.start())) from None
    return structure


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


def _as_arrays(residues: list[gemmi.Residue], source: str) -> Chain:
    sequence = "".join(_letter(residue) or "X" for residue in residues)
    alpha, beta = (
        np.array([_atom(residue, name) for residue in residues]) for name in ("CA", "CB")
    )
    if (np.abs([alpha, beta]) > _FARTHEST).any():
        raise FormatError(source, f"a coordinate is beyond {_FARTHEST:,.0f} angstroms")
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
