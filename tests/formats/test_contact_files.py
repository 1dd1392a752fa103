import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from protcontact import ContactMap, FormatError, InputError, Structure

LIST = "3 A 4 C 0 0.5\n3 A 6 E 0 -1.5\n"
TABLE = "i,A_i,j,A_j,fn,cn\n3,A,4,C,0,0.5\n3,A,6,E,0,-1.5\n"
MATRIX = "0 0.5 0.25\n0.5 0 1\n0.25 1 0\n"


def read(text, sequence=None, **options):
    return ContactMap.read(io.StringIO(text), sequence, **options)


def written(contacts, **options):
    contacts.write(stream := io.StringIO(), **options)
    return stream.getvalue()


def archive(**arrays):
    fields = {"kind": "protcontact.ContactMap", "format_version": 1, "matrix": np.eye(2)}
    np.savez(file := io.BytesIO(), **fields | {"positions": [1, 2]} | arrays)
    return file.getvalue()


@pytest.fixture
def contacts():
    bins = np.random.default_rng(0).dirichlet(np.ones(10), (12, 12))
    bins = (bins + bins.swapaxes(0, 1)) / 2
    bins[0, 9] = bins[9, 0] = np.nan
    return ContactMap(
        bins[..., :3].sum(axis=2),
        "ACDEFGHIKLMN",
        positions=[*range(3, 9), *range(11, 17)],
        distances=bins,
        confidence=0.7,
    )


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeff" + LIST.lower().replace(" ", "\t").replace("\n", " \r\n\r\n"),
        "6 E 3 A 9 9 9 -1.5\n3 A 4 C 9 9 9 0.5",
        TABLE,
        TABLE.replace(",", ";").replace("_", " ") + ";;;;;\n",
        '"","cn","i","j","A_i","A_j"\n"1",0.5,3,4,"A","C"\n"2",-1.5,3,6,"A","E"\n',
    ],
)
def test_lists_of_couplings(text):
    found = read(text)
    assert (found.sequence, found.positions.tolist()) == ("ACXE", [3, 4, 5, 6])
    assert found.top(9, "all") == [(0, 1, 0.5), (0, 3, -1.5)]


def test_a_given_sequence_is_the_listed_residues_or_the_whole_target():
    assert read(LIST, "ACDE").positions.tolist() == [3, 4, 5, 6]
    assert read(LIST, "MKACDEF").top(1, "all") == [(2, 3, 0.5)]
    assert read("1 - 2 - 0 0.5").sequence is None
    with pytest.raises(FormatError, match="residue 4 is C, but W was given"):
        read(LIST, "MKAWDEF")
    with pytest.raises(FormatError, match="3 residues and the given one has 4"):
        read(MATRIX, "ACDE")


def test_a_small_matrix_is_told_from_as_many_pairs():
    assert read(MATRIX + "#>META> {}").matrix[1].tolist() == [0.5, 0, 1]
    assert read("1 1 0\n1 1 1\n0 1 1").matrix[0].tolist() == [1, 1, 0]
    assert read("1 2 0.5\n2 3 1\n1 4 0.25").length == 4
    assert read("1 2 3\n2 1 3\n3 3 1", format="ccmpred").matrix[0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (LIST + "3 W 5 D 0 1", 3, "must keep its letter"),
        (LIST + "3 A 5 D 0", 3, "expected 6 fields"),
        (LIST + "4 C 3 A 0 1", 1, "listed again"),
        (TABLE.replace("-1.5", "high"), 3, "not a number"),
        (TABLE.replace("cn", "other"), 1, "expected the columns"),
        (TABLE.split()[0], None, "no pairs"),
        ("i,j,cn,segment_i,segment_j\n1,2,1,A_1,A_1\n1,3,1,A_1,B_1", 3, "one segment"),
        ("0 0.5 1 1\n0.5 0 1 1\n", None, "4 columns has 2 rows"),
        (MATRIX.replace("1 0\n", "1\n"), 3, "expected 3 numbers"),
        (MATRIX.replace("0.25 1 0", "0.75 1 0"), None, "must be symmetric"),
        ("# nothing\n", None, "no pairs"),
    ],
)
def test_errors_name_line_and_cause(text, line, cause):
    with pytest.raises(FormatError, match=cause) as raised:
        read(text)
    assert raised.value.line == line


@pytest.mark.parametrize("name", ["map.npz", "map.NPZ.gz"])
def test_npz_keeps_everything(contacts, tmp_path, name):
    contacts.write(tmp_path / name)
    found = ContactMap.read((tmp_path / name).rename(tmp_path / "no suffix"))
    for field in ("matrix", "sequence", "positions", "distances", "confidence"):
        np.testing.assert_array_equal(getattr(found, field), getattr(contacts, field))
    assert not found.matrix.flags.writeable
    whole = ContactMap.read(tmp_path / "no suffix", "WWACDEFGWWHIKLMNW")
    np.testing.assert_array_equal(whole.distances[2, 10], contacts.distances[0, 6])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (archive(format_version=2), "upgrade protcontact"),
        (archive(kind="other"), "not written by ContactMap.write"),
        (archive(sequence=np.array({}, object)), "allow_pickle"),
        (archive(sequence="ACD"), "3 residues and matrix 2 rows"),
        (archive()[:-40], "cut short"),
    ],
    ids=range(5),
)
def test_bad_archives(content, cause):
    with pytest.raises(FormatError, match=cause):
        ContactMap.read(io.BytesIO(content))


def test_the_ccmpred_layout_keeps_scores_and_numbering(contacts, tmp_path):
    contacts.write(path := tmp_path / "map.mat")
    np.testing.assert_array_equal(np.loadtxt(path, "f4", delimiter="\t"), contacts.matrix)
    found = ContactMap.read(path)
    np.testing.assert_array_equal(found.matrix, contacts.matrix)
    np.testing.assert_array_equal(found.positions, contacts.positions)


def test_the_deepmetapsicov_layout():
    text = written(ContactMap(np.add.outer(range(4), range(4))), format="deepmetapsicov")
    assert text == "1 3 0 8 2.000\n1 4 0 8 3.000\n2 4 0 8 4.000\n"


def test_rosetta_restraints():
    listed = read("GAAAAAAAGA\n1 8 4\n2 9 2\n1 2 9\n3 10 -1")
    assert written(listed, format="rosetta").splitlines() == [
        "AtomPair CA 1 CB 8 SCALARWEIGHTEDFUNC 1 SUMFUNC 2 SIGMOID 9.0 3.0 CONSTANTFUNC -0.5",
        "AtomPair CB 2 CA 9 SCALARWEIGHTEDFUNC 0.5 SUMFUNC 2 SIGMOID 9.0 3.0 CONSTANTFUNC -0.5",
    ]
    assert written(listed, format="rosetta", max_pairs="L/5", separation=1).count("\n") == 2
    with pytest.raises(InputError, match="need the sequence"):
        written(read("1 8 0.5"), format="rosetta")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"format": "xml"}, "choose from rr, "),
        ({"format": "npz"}, "binary"),
        ({"format": "ccmpred", "max_pairs": 5}, "max_pairs does not apply"),
        ({"format": "rosetta", "rmode": 1}, "rmode does not apply"),
        ({"format": "pymol", "chain": "A; quit"}, "letters or digits"),
        ({"format": "pymol", "separation": 50}, "no known pair"),
    ],
)
def test_bad_options(contacts, options, cause):
    with pytest.raises(InputError, match=cause):
        written(contacts, **options)


def test_a_name_cannot_become_a_pymol_command(contacts):
    script = written(contacts, format="pymol", target="T1; quit\n/print(1)\\")
    assert script == written(contacts, format="pymol").replace("query", "T1_quit_print_1")


def test_pymol_draws_the_pairs_and_finds_the_true_ones(shared, tmp_path):
    if not (pymol := shutil.which("pymol")):
        pytest.skip("needs PyMOL")
    structure = shared / "formats/pdb/3E7U.pdb"
    predicted = ContactMap.read(shared / "formats/casp_rr/3e7u.dncon2.rr")
    native = Structure.read(structure).contacts(predicted.sequence)
    predicted.write(tmp_path / "3e7u.pml", target="3e7u")
    (tmp_path / "count.py").write_text(
        "import json\n"
        "objects = filter(None, cmd.get_session('3e7u_*ed', partial=1)['names'])\n"
        "print(json.dumps({each[0]: each[5][2][0][0] // 2 for each in objects}))\n"
    )
    # Debian's launcher runs the first python3 on PATH, which must be the one beside it.
    environment = os.environ | {"PATH": f"{Path(pymol).parent}{os.pathsep}{os.defpath}"}
    command = [pymol, "-cqk", structure, "3e7u.pml", "count.py"]
    log = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    true = sum(native.matrix[i, j] for i, j, _ in predicted.top("L", 6))
    assert "Error" not in log
    assert json.loads(log.splitlines()[-1]) == {"3e7u_predicted": 40, "3e7u_satisfied": true}
