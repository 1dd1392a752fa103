"""A small file of each format that we read, and what reading it gives."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gemmi
import numpy as np
import pyhmmer
import pytest

import protcontact as pc
from protcontact.formats.databases import read_pieces
from protcontact.formats.domain_table import read_domains
from protcontact.formats.hhr import read_hits
from protcontact.formats.psipred import read_solv, read_ss2

ROWS = ["ACDE", "A--E", "-CWE"]
PAIRS = [(1, 3, 0.75), (1, 4, 0.5), (2, 4, 0.25)]


class Sample(NamedTuple):
    """`read` returns plain values that can be compared."""

    content: bytes
    read: Callable[[Path], object]


def plain(*values):
    return [value.tobytes() if isinstance(value, np.ndarray) else value for value in values]


def read_alignment(path):
    found = pc.Alignment.read(path)
    assert found.codes.shape == (len(found.names), len(found.query))
    assert found.query.isalpha()
    assert sum(found.chain_lengths) == found.length
    return plain(found.sequences, found.positions, found.chain_lengths)


def read_profile(path):
    found = pc.Profile.read(path)
    return plain(found.sequence, found.probabilities, found.transitions, found.neff)


def read_contacts(path):
    found = pc.ContactMap.read(path)
    return plain(found.sequence, found.matrix, found.positions, found.distances)


def read_structure(path):
    found = pc.Structure.read(path)
    return plain(found.sequence, found.coordinates, found.contacts().matrix)


def read_database(path):
    return [piece.sequence(k) for piece in read_pieces(path, 16) for k in range(len(piece))]


def written(value, **options):
    value.write(stream := io.BytesIO(), **options)
    return stream.getvalue()


def each_pair(layout):
    return "".join(layout.format(*pair, *("ACDE"[i - 1] for i in pair[:2])) for pair in PAIRS)


def each_residue(layout):
    return "".join(layout.format(number, letter) for number, letter in enumerate("ACDE", 1))


def contact_map():
    bins = np.full((4, 4, 10), 0.1)
    return pc.ContactMap(bins[..., :3].sum(2), "ACDE", positions=[2, 3, 5, 6], distances=bins)


def hmmer_profile():
    amino = pyhmmer.easel.Alphabet.amino()
    rows = pc.Alignment.from_sequences(ROWS).to_pyhmmer().digitize(amino)
    profile = pyhmmer.plan7.Builder(amino).build_msa(rows, pyhmmer.plan7.Background(amino))[0]
    profile.creation_time = profile.command_line = None
    return written(profile)


def pdb_text():
    atoms = [(name, atom) for name in ("ALA", "MSE", "TRP") for atom in ("N", "CA", "C", "CB")]
    lines = (
        f"ATOM  {index + 1:5}  {atom:3} {name} A{index // 4 + 1:4}    "
        f"{index:8.3f}{-index / 2:8.3f}{1:8.3f}  1.00  0.00           {atom[0]}\n"
        for index, (name, atom) in enumerate(atoms)
    )
    return f"REMARK   1 a peptide\n{''.join(lines)}TER\nEND\n"


def mmcif_text():
    structure = gemmi.read_pdb_string(pdb_text())
    structure.setup_entities()
    return structure.make_mmcif_document(gemmi.MmcifOutputGroups(False, atoms=True)).as_string()


SCORES = " ".join(str(score % 7 - 3) for score in range(20))
FASTA = ">one first\nACDE\nFGH\n>two\nKLMNP*\n"
TEXTS = {
    read_alignment: {
        "a3m": "#2,2\t1,1\n>ss_pred\nCHHC\n>q positions=3-6\nACDE\n>h\nAkk--E\n>i\n-CWEy\n",
        "a2m": ">q\nmA..CDE.\n>h\n.Akk--E.\n>i\n.-..CWEy\n",
        "fasta": ">q one\nAC-\nDE\n>h\nA-K\n-E\n>i\n-C.\nWE\n",
        "psicov": "AC-E\nA--E\n-CWE\n",
        "stockholm": "# STOCKHOLM 1.0\nq AC.\nh A-K\n#=GC RF xx.\n\nq DE\nh -E\n//\n",
        "clustal": "CLUSTAL W\n\nq AC- 2\nh A-K 2\n  *\n\nq DE 4\nh -E 3\n   *\n",
    },
    read_profile: {
        "hhm": lambda: written(
            pc.Profile("AR", np.eye(2, 20), neff=[1, 2], secondary_structure={"ss_pred": "CH"})
        ),
        "hmmer3": hmmer_profile,
        "pssm": f"Last position-specific scoring matrix\n   {' '.join('ARNDCQEGHILKMFPSTWYV')}\n"
        + each_residue(f"  {{}} {{}}  {SCORES}\n")
        + "\n  K Lambda\nStandard Ungapped 0.1 0.3\n",
        "mtx": "4\nACDE\n" + "0.1\n" * 12 + f"-32768 {SCORES} 1 2 3 4 5 6 7\n" * 4,
    },
    read_contacts: {
        "rr": "PFRMAT RR\nMETHOD by eye\nMODEL 1\nACDE\n" + each_pair("{} {} 0 8 {}\n") + "END\n",
        "rmode2": lambda: written(contact_map(), rmode=2),
        "pairs": each_pair("{} {} 0 8 {}\n"),
        "ccmpred": "0 0.5 0.25\n0.5 0 1\n0.25 1 0\n#>POSITIONS> 3-5\n",
        "freecontact": each_pair("{0} {3} {1} {4} 0 {2}\n"),
        "evcouplings": "i,A_i,j,A_j,fn,cn\n" + each_pair("{0},{3},{1},{4},0,{2}\n"),
    },
    read_structure: {"pdb": pdb_text, "mmcif": mmcif_text},
    read_hits: {
        "hhr": "Query q\nMatch_columns 40\n\n No Hit  Prob E-value P-value  Score SS Cols\n"
        "  1 2xyz a kinase  24.4 1.1E+02  0.0016   -8.1  -2.0   20    9-28     91-110 (165)\n"
        "\nNo 1\n"
    },
    (lambda path: plain(*read_ss2(path))): {
        "ss2": "# PSIPRED VFORMAT\n\n" + each_residue("   {} {} C   0.750  0.250  0.000\n")
    },
    (lambda path: plain(*read_solv(path))): {"solv": each_residue("   {} {}  0.250\n")},
    read_domains: {"domains": "target\tdomain\tresidues\nT1\tD1\t8-18, 34-81\nT1\tD2\t90-99\n"},
    pc.read_proteins: {"proteins": FASTA},
    read_database: {"database": FASTA},
}
SAMPLES = {name: (text, read) for read, texts in TEXTS.items() for name, text in texts.items()}


@pytest.fixture(scope="session", params=SAMPLES)
def sample(request):
    """Each text format in turn."""
    text, read = SAMPLES[request.param]
    content = text() if callable(text) else text
    return Sample(content.encode() if isinstance(content, str) else content, read)


@pytest.fixture(scope="session")
def archive():
    """A contact map as npz."""
    return Sample(written(contact_map(), format="npz"), read_contacts)
