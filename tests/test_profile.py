import csv
import gzip
import io
import pickle

import numpy as np
import pyhmmer
import pytest

from protcontact import Alignment, FormatError, InputError, Profile
from protcontact.alphabet import AMINO_ACIDS
from protcontact.formats.psiblast import BACKGROUND

STARS = "\t*" * 18
HHM = f"""HHsearch 1.5
NAME  tiny one
LENG  2 match states, 2 columns in multiple alignment
SEQ
>ss_pred
CH
>tiny one
AC
#
HMM    A C D E F G H I K L M N P Q R S T V W Y
       M->M M->I M->D I->M I->I D->M D->D Neff Neff_I Neff_D
       0 * * 0 * 0 * * * *
A 1    1000\t1000{STARS}\t1
       0 * * * * * * 2500 0 0

C 2    *\t0{STARS}\t2
       1000 2000 2000 0 * * * 1000 1250 0

//
"""
REAL = [
    "formats/hhm/csb_d1b24a2.hhm",
    "formats/hmmer3/PF02826.hmm",
    "formats/pssm/3e7u.pssm",
    "formats/mtx/1guuA.mtx",
]


def read(content):
    return Profile.read(io.BytesIO(content.encode() if isinstance(content, str) else content))


def written(profile):
    profile.write(stream := io.BytesIO())
    return stream.getvalue()


def test_stars_are_zeros_and_neff_is_no_probability():
    profile = read(HHM)
    expected = np.zeros((2, 20))
    expected[0, [0, 4]], expected[1, 4] = 0.5, 1
    np.testing.assert_array_equal(profile.probabilities, expected)
    assert profile.transitions.tolist() == [[1, 0, 0, 0, 0, 0, 0], [0.5, 0.25, 0.25, 1, 0, 0, 0]]
    assert profile.neff.tolist() == [2.5, 1]
    assert profile.gap_neff.tolist() == [[0, 0], [1.25, 0]]
    assert (profile.sequence, profile.name) == ("AC", "tiny one")
    assert profile.secondary_structure == {"ss_pred": "CH"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("//\n", "", "line 17: the file is cut short"),
        ("LENG  2", "LENG  3", "line 19: the header gives a length of 3, but 2 positions follow"),
        ("LENG  2", "LENG  0", "line 3: expected a length from 1"),
        ("LENG  2", "LENG  " + "9" * 5000, "line 3: expected a length from 1"),
        ("       0 * * * * * * 2500 0 0\n", "", "a line is missing"),
        ("1000\t1000", "1000", "line 13: expected 23 fields, not 22"),
        ("1000\t1000", "1000\t1,0", "line 13: '1,0' is not a number"),
        ("1000\t1000", "1000\tnan", "line 13: scores must be 0 or more"),
        ("1000\t1000", "1000\t2000", "line 13: the probabilities do not sum to 1"),
        ("C 2", "C 3", "line 16: expected position 2"),
        ("C 2", "7 2", "line 16: '7' is not a residue"),
        ("CH\n", "CHH\n", "line 5: ss_pred has 3 positions, not 2"),
        ("//\n", "//\n" + HHM, "line 20: more follows the end"),
        (HHM, ">q\nACDE\n", "use Profile.from_alignment"),
        (HHM, "<!DOCTYPE html>", "DOCTYPE.*hhm, hmmer3, pssm, mtx"),
        (HHM, "", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_name_the_file_the_line_and_the_cause(tmp_path, old, new, message):
    (path := tmp_path / "bad.hhm").write_text(HHM.replace(old, new))
    with pytest.raises(FormatError, match=f"bad.hhm.*{message}"):
        Profile.read(path)


@pytest.mark.parametrize("format", ["hhm", "hmmer3", "pssm", "mtx"])
def test_real_files_read_as_expected(shared, format):
    with (shared / "formats/expected.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["format"] == format]
    assert rows
    for row in rows:
        facts = dict(detail.split("=") for detail in row["details"].split("; "))
        profile = Profile.read(shared / "formats" / row["file"])
        assert profile == Profile.read(shared / "formats" / row["file"], format=format)
        assert profile.probabilities.shape == (int(row["length"]), 20)
        assert profile.sequence.startswith(facts.get("first10", ""))
        np.testing.assert_allclose(profile.probabilities.sum(axis=1), 1, atol=1e-3)
        if "row1_max" in facts:
            first = profile.probabilities[0]
            assert f"{AMINO_ACIDS[first.argmax()]}:{first.max():.4f}" == facts["row1_max"]
        if format == "hhm":
            assert (profile.probabilities == 0).sum() == int(facts["stars"])
            assert ("ss_dssp" in profile.secondary_structure) == ("ss_dssp" in row["note"])


def test_hmmer_profile_agrees_with_hmmer(shared):
    with pyhmmer.plan7.HMMFile(shared / REAL[1]) as file:
        hmm = file.read()
    profile = Profile.read(shared / REAL[1])
    order = [hmm.alphabet.symbols.index(letter) for letter in AMINO_ACIDS]
    emissions = np.asarray(hmm.match_emissions)[1:, order]
    np.testing.assert_allclose(profile.probabilities, emissions, atol=1e-6)
    transitions = np.asarray(hmm.transition_probabilities)[1:]
    np.testing.assert_allclose(profile.transitions, transitions, atol=1e-6)
    assert profile.sequence == hmm.consensus.upper()


def test_log_odds_go_through_the_background(shared):
    assert BACKGROUND.sum() == pytest.approx(1)
    odds = np.log(Profile.read(shared / REAL[2]).probabilities[0] / BACKGROUND)
    assert odds[AMINO_ACIDS.index("G")] - odds[0] == pytest.approx(6 * 0.3176, abs=1e-4)
    odds = np.log(Profile.read(shared / REAL[3]).probabilities[0] / BACKGROUND)
    assert odds[AMINO_ACIDS.index("K")] - odds[0] == pytest.approx(14.56 * 0.3176, abs=1e-4)


@pytest.mark.parametrize("name", REAL)
def test_files_as_users_save_them(shared, name):
    content = (shared / name).read_bytes()
    for changed in (
        content.replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + content,
        b"\n" + content.replace(b"\n", b" \n\n") + b"\0",
        content.replace(b"\t", b"  "),
        content.lower(),
        gzip.compress(content),
    ):
        assert read(changed) == read(content)


@pytest.mark.parametrize("name", REAL)
def test_a_truncated_file_never_passes(shared, name):
    content = (shared / name).read_bytes()
    line_ends = [index for index, byte in enumerate(content) if byte == ord("\n")]
    for size in [*range(1, len(content) - 200, len(content) // 60), *line_ends[:-8:3]]:
        with pytest.raises(FormatError):
            read(content[:size])


@pytest.mark.parametrize("name", REAL)
def test_writing_keeps_everything(shared, name):
    profile = Profile.read(shared / name)
    again = read(written(profile))
    np.testing.assert_allclose(again.probabilities, profile.probabilities, rtol=4e-4)
    assert (again.neff is None, again.transitions is None) == (
        profile.neff is None,
        profile.transitions is None,
    )
    assert again == (profile if name.endswith(".hhm") else read(written(again)))


def test_residue_numbers_survive_a_file(tmp_path):
    profile = Profile.from_alignment(Alignment.read(io.StringIO(">q\nmkACDE\n>h\n..AC-E\n")))
    profile.write(tmp_path / "q.hhm.gz")
    assert Profile.read(tmp_path / "q.hhm.gz").positions.tolist() == [3, 4, 5, 6]


def test_the_same_rows_in_three_formats():
    texts = [
        ">q\nACDE\n>a\nA--E\n>b\nA--E\n",
        ">q\nACDE\n>a\nAw--E\n>b\nA--E\n",
        "# STOCKHOLM 1.0\nq ACDE\na A--E\nb A..E\n//\n",
    ]
    profiles = {Profile.from_alignment(Alignment.read(io.StringIO(text))) for text in texts}
    assert [profile.length for profile in profiles] == [4]


def test_odd_letters_and_empty_rows_in_an_alignment():
    profile = Profile.from_alignment(Alignment.from_sequences(["ACUE", "XBOZ", "----", "XXXX"]))
    assert profile.sequence == "ACUE"
    assert profile.probabilities.sum(axis=1).tolist() == pytest.approx([1, 1, 0, 1])
    assert read(written(profile)).sequence == "ACUE"


def test_only_inner_gaps_are_deletions():
    profile = Profile.from_alignment(Alignment.from_sequences(["ACDE", "W-YF", "KL--"]))
    np.testing.assert_allclose(profile.transitions[:, 2], [1 / 3, 0, 0, 0])


def test_a_multimer_is_refused():
    alignment = Alignment.read(io.StringIO("#2,3\t1,1\n>101\t102\nACDEF\n"))
    with pytest.raises(InputError, match=r"alignment\.chain\(0\)"):
        Profile.from_alignment(alignment)


def test_weights_and_neff_are_those_of_hhmake(shared, hhmake):
    alignment = Alignment.read(shared / "formats/a3m/hhsuite_query.a3m")
    ours, theirs = Profile.from_alignment(alignment), hhmake(alignment)
    np.testing.assert_allclose(ours.probabilities, theirs.probabilities, atol=2e-3)
    np.testing.assert_allclose(ours.neff, theirs.neff, atol=5e-3)


def test_hhmake_reads_what_is_written(shared, hhmake):
    profile = Profile.read(shared / REAL[0])
    again = hhmake(profile)
    assert again.sequence == profile.sequence
    np.testing.assert_allclose(again.probabilities, profile.probabilities, atol=2e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sequence": ""}, "empty"),
        ({"sequence": "ACD"}, r"shape \(3, 20\)"),
        ({"probabilities": np.full((2, 20), 0.5)}, "residue 1 sum to 10"),
        ({"probabilities": np.full((2, 20), np.nan)}, "from 0 to 1"),
        ({"neff": [1, -1]}, "neff must be"),
        ({"transitions": np.zeros((2, 3))}, "transitions must have shape"),
        ({"positions": [2, 2]}, "rising"),
        ({"secondary_structure": {"ss_pred": "C"}}, "2 letters"),
    ],
)
def test_the_constructor_checks(changes, message):
    with pytest.raises(InputError, match=message):
        Profile(**{"sequence": "AC", "probabilities": np.eye(2, 20)} | changes)


def test_a_profile_is_a_frozen_value():
    profile = Profile("ar", source := np.eye(2, 20, dtype=np.float32))
    source[:] = 0
    assert profile == Profile.from_sequence("AR") == pickle.loads(pickle.dumps(profile))
    assert not profile.probabilities.flags.writeable
