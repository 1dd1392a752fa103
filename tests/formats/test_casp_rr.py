import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protcontact.contact_map import ContactMap
from protcontact.errors import FormatError, MemoryLimitError, ProtContactError

CLASSIC = "PFRMAT RR\nTARGET T1\nMODEL 1\nACDE\n1 4 0 8 0.72\n1 3 0 8 -2.5\nEND\n"


def read(text, sequence=None):
    return ContactMap.read(io.StringIO(text), sequence)


def written(contacts, **options):
    stream = io.StringIO()
    contacts.write(stream, **options)
    return stream.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        CLASSIC,
        CLASSIC.replace("\n", " \r\n\r\n"),
        CLASSIC.replace(" ", "\t").lower(),
        CLASSIC.replace("END", "ENDMDL\nMODEL 2\n1 2 0 8 1\nEND"),
        "ACDE\n3 1 0 6 -25e-1\n4 1 3.5 8 .72\n1 4 0 8 .72",
        "# scores\nREMARK SEQ AC\nREMARK SEQ DE\nRMODE 1\n1 4 0.72\nREMARK x\n1 3 -2.5\n",
    ],
)
def test_loose_forms(text):
    contacts = read(text)
    assert contacts.sequence == "ACDE"
    assert contacts.top(9, "all") == [(0, 3, np.float32(0.72)), (0, 2, -2.5)]


@pytest.mark.parametrize("tail", ["END", "METHOD", "PARENT"])
def test_a_sequence_line_may_spell_a_keyword(tail):
    sequence = "A" * 50 + tail
    for score in (0.5, np.nan):
        contacts = ContactMap(np.full((len(sequence),) * 2, score), sequence)
        assert read(written(contacts)).sequence == sequence


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (CLASSIC[:-6], 6, "cut short"),
        (CLASSIC.replace("RR", "TS"), 1, "expected 'PFRMAT RR'"),
        (CLASSIC.replace("1 3", "1 5"), 6, "outside the sequence of 4"),
        (CLASSIC.replace("1 3", "0 3"), 6, "whole numbers from 1"),
        (CLASSIC.replace("1 3", "4 1"), 5, "listed again"),
        (CLASSIC.replace("0.72", "0,72"), 5, "not a number"),
        (CLASSIC.replace("0.72", "1e99"), 5, "finite"),
        (CLASSIC.replace(" -2.5", ""), 6, "expected 5 numbers"),
        ("1 2 0 8 0.1 0.2", 1, "expected 'i j 0 8 p'"),
        ("<html>", 1, "'<html>' is not a header line"),
        ("PFRMAT RR\nMODEL 1\nACDE", None, "no pairs"),
    ],
)
def test_errors_name_line_and_cause(text, line, cause):
    with pytest.raises(FormatError, match=cause) as raised:
        read(text)
    assert raised.value.line == line


def test_a_given_sequence_must_agree_with_the_file():
    with pytest.raises(FormatError, match="residue 3 is D, but W was given"):
        read(CLASSIC, "ACWE")
    with pytest.raises(FormatError, match="4 residues and the given one has 5"):
        read(CLASSIC, "ACDEF")


def test_a_stray_large_index_is_refused_before_allocating():
    for line in "1 30000 0.5", "1 A 30000 C 0 0.5":
        with pytest.raises(FormatError, match=r"30,000 residues .* give the target's sequence"):
            read(line)
    with pytest.raises(MemoryLimitError, match="99,999 residues"):
        read("1 99999 0.5" + " 0.1" * 10, "A" * 99_999)
    assert read("1 3001 0.5", "A" * 3001).length == 3001


def test_pairs_are_numbered_along_the_target():
    text = written(ContactMap(np.fliplr(np.eye(4)), "ACDE", positions=[3, 4, 5, 6]), max_pairs=2)
    assert text.endswith("MODEL 1\nXXACDE\n3 6 0 8 1.000\n4 5 0 8 1.000\nEND\n")
    assert read(text, "ACDE").positions.tolist() == [3, 4, 5, 6]
    assert read(text, "MKACDEF").top(1, "all") == [(2, 5, 1.0)]


def test_user_text_cannot_break_the_header():
    text = written(ContactMap(np.eye(2)), target="T1\nEND", author="é\r1 2 0 8 9", method="a " * 99)
    assert text.splitlines()[1:3] == ["TARGET T1 END", "AUTHOR é 1 2 0 8 9"]
    assert max(map(len, text.splitlines())) <= 80
    assert read(text).top(9, "all") == [(0, 1, 0.0)]


def test_rmode_2_adds_up_as_casp_asks():
    bins = np.random.default_rng(0).dirichlet(np.ones(10), (12, 12))
    bins = (bins + bins.swapaxes(0, 1)) / 2
    text = written(ContactMap(bins[..., :3].sum(axis=2), "A" * 12, distances=bins), rmode=2)
    head, pairs = text.removesuffix("END\n").split("RMODE 2\nMODEL 1\n")
    table = np.loadtxt(io.StringIO(pairs))
    assert head.endswith("REMARK SEQ AAAAAAAAAAAA\n")
    assert (np.diff(table[:, 2]) <= 0).all()
    np.testing.assert_allclose(table[:, 2], table[:, 3:6].sum(axis=1))
    np.testing.assert_allclose(table[:, 3:].sum(axis=1), 1)
    off_diagonal = ~np.eye(12, dtype=bool)
    np.testing.assert_allclose(read(text).distances[off_diagonal], bins[off_diagonal], atol=0.00101)


@settings(derandomize=True, deadline=None, max_examples=80, database=None)
@given(
    st.lists(st.floats(width=32, allow_infinity=False), min_size=6, max_size=6),
    st.sets(st.integers(1, 200), min_size=4, max_size=4).map(sorted),
    st.sampled_from([None, "ACXE"]),
    st.sampled_from([None, 1]),
)
def test_round_trip_is_exact(scores, positions, sequence, rmode):
    matrix = np.full((4, 4), np.nan)
    matrix[np.triu_indices(4, 1)] = matrix.T[np.triu_indices(4, 1)] = scores
    found = read(written(ContactMap(matrix, sequence, positions=positions), rmode=rmode))
    np.testing.assert_array_equal(found.matrix, matrix)
    assert (found.sequence, found.positions.tolist()) == (sequence, positions)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.integers(0, 70), st.integers(0, 70), st.text("\n 19.-eEna#é\0", max_size=3))
def test_damaged_files_read_or_raise_our_error(start, cut, noise):
    try:
        contacts = read(CLASSIC[:start] + noise + CLASSIC[start + cut :])
    except ProtContactError as error:
        assert "<stream>" in str(error)
    else:
        assert contacts.length == len(contacts.positions)
