"""Whatever we write reads back as what the format promises to keep."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import protcontact as pc
from protcontact.alphabet import LETTERS
from protcontact.formats.batch_entries import packed, unpacked
from protcontact.formats.batch_file import BatchFile, Record
from protcontact.formats.pair_scores import Scores

seeded = settings(derandomize=True, deadline=None, max_examples=20, database=None)
RESIDUES = LETTERS.replace("-", "")
NAMES = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" "), max_size=9)
FLOATS = st.floats(allow_infinity=False, width=32)


def sequences(length, letters=RESIDUES):
    return st.text(letters, min_size=length, max_size=length)


def positions(length):
    return arrays(np.int64, length, elements=st.integers(1, 3)).map(np.cumsum)


def distributions(draw, shape):
    weights = draw(arrays(np.int64, shape, elements=st.integers(0, 999)))
    weights[..., 0] += 1
    return weights / weights.sum(axis=-1, keepdims=True)


def mirrored(array):
    upper = np.triu_indices(len(array))
    array[upper[::-1]] = array[upper]
    return array


@st.composite
def alignments(draw):
    length = draw(st.integers(1, 20))
    rows = [draw(sequences(length)), *draw(st.lists(sequences(length, LETTERS), max_size=4))]
    names = [draw(NAMES).strip() for _ in rows]
    letters = [[*row] for row in rows]
    return pc.Alignment.from_array(letters, names=names, positions=draw(positions(length)))


@st.composite
def contact_maps(draw):
    length = draw(st.integers(3, 7))
    matrix = mirrored(draw(arrays(np.float32, (length, length), elements=FLOATS)))
    matrix[0, -1] = matrix[-1, 0] = 0.5
    return pc.ContactMap(
        matrix,
        draw(st.none() | sequences(length)),
        positions=draw(positions(length)),
        distances=mirrored(distributions(draw, (length, length, 10))),
        confidence=draw(st.none() | st.floats(0, 1)),
    )


@st.composite
def profiles(draw):
    length = draw(st.integers(1, 5))
    return pc.Profile(
        draw(sequences(length)),
        distributions(draw, (length, 20)),
        transitions=distributions(draw, (length, 7)) if draw(st.booleans()) else None,
        neff=draw(st.none() | arrays(np.float32, length, elements=st.floats(1, 20, width=32))),
        secondary_structure=draw(
            st.dictionaries(st.sampled_from(["ss_pred", "ss_dssp"]), sequences(length, "CHE-"))
        ),
        positions=draw(positions(length)),
        name=" ".join(draw(NAMES).split()) or "query",
    )


def again(value, **options):
    value.write(stream := io.BytesIO(), **options)
    return io.BytesIO(stream.getvalue())


def assert_same_pairs(found, expected, least=1):
    far = np.abs(np.subtract.outer(expected.positions, expected.positions)) >= least
    np.testing.assert_array_equal(found[far], expected.matrix[far])


@seeded
@given(alignments(), st.sampled_from(["a3m", "fasta", "psicov"]))
def test_alignments(alignment, format):
    found = pc.Alignment.read(again(alignment, format=format))
    assert found.sequences == alignment.sequences
    assert format == "psicov" or (found == alignment and found.names == alignment.names)


def test_gaps_in_a_psicov_query_keep_their_columns_on_every_route():
    rows = ["-CD-", "ACDE"]
    alignment = pc.Alignment.read(io.StringIO("\n".join(rows)))
    assert alignment == pc.Alignment.from_sequences(rows, keep_query_gaps=True)
    assert alignment == pc.Alignment.read(again(alignment, format="psicov"))
    for found in (
        alignment,
        pc.Alignment.from_sequences(alignment.sequences),
        pc.Alignment.read(again(alignment)),
    ):
        assert found.sequences == ("XCDX", "ACDE")
    assert pc.Alignment.from_sequences(rows).sequences == ("CD", "CD")


@seeded
@given(profiles())
def test_hhm(profile):
    found = pc.Profile.read(again(profile))
    for field in "sequence", "name", "secondary_structure", "positions":
        np.testing.assert_equal(getattr(found, field), getattr(profile, field))
    for field in "probabilities", "transitions", "neff":
        ours, theirs = getattr(profile, field), getattr(found, field)
        assert theirs is None if ours is None else np.allclose(theirs, ours, atol=6e-4)


@pytest.mark.parametrize("rmode", [None, 1, 2])
@seeded
@given(contacts=contact_maps(), method=NAMES)
def test_rr(rmode, contacts, method):
    found = pc.ContactMap.read(again(contacts, rmode=rmode, method=f"{method}."))
    assert found.sequence == contacts.sequence
    np.testing.assert_array_equal(found.positions, contacts.positions)
    if rmode == 2:
        listed = ~np.isnan(contacts.matrix) & ~np.eye(contacts.length, dtype=bool)
        np.testing.assert_allclose(found.distances[listed], contacts.distances[listed], atol=1.1e-3)
    else:
        assert_same_pairs(found.matrix, contacts)


@seeded
@given(contact_maps())
def test_deepmetapsicov(contacts):
    found = pc.ContactMap.read(again(contacts, format="deepmetapsicov"))
    rows = contacts.positions - 1
    assert_same_pairs(found.matrix[np.ix_(rows, rows)], contacts, least=2)


@seeded
@given(contact_maps())
def test_ccmpred(contacts):
    found = pc.ContactMap.read(again(contacts, format="ccmpred"), format="ccmpred")
    np.testing.assert_array_equal(found.positions, contacts.positions)
    assert_same_pairs(found.matrix, contacts)


@seeded
@given(contact_maps())
def test_npz(contacts):
    found = pc.ContactMap.read(again(contacts, format="npz"))
    for field in Scores._fields:
        np.testing.assert_equal(getattr(found, field), getattr(contacts, field))


@seeded
@given(alignment=alignments())
def test_feature_stack(tmp_path_factory, alignment):
    path = tmp_path_factory.mktemp("stack") / "stack.h5"
    given = np.ones((alignment.length, alignment.length))
    stack = pc.FeatureStack.from_alignment(alignment).with_channels({"mi": given})
    stack.save(path)
    found = pc.FeatureStack.load(path)
    assert (found, found.alignment.names) == (stack, alignment.names)


@seeded
@given(contacts=contact_maps(), name=NAMES.filter(bool))
def test_result_store(tmp_path_factory, contacts, name):
    file = BatchFile(tmp_path_factory.mktemp("store") / "store.h5")
    file.create({"kind": "contacts", "name": name})
    scores = Scores(*(getattr(contacts, field) for field in Scores._fields))
    file.add(Record(name, "input", packed(scores._replace(sequence="A" * contacts.length))))
    assert (file.names(), file.settings()["name"]) == ([name], name)
    found = unpacked(file.entry(name))
    np.testing.assert_array_equal(found.matrix, contacts.matrix)
    np.testing.assert_allclose(found.distances, contacts.distances, atol=1.1e-3)
    assert found.confidence == contacts.confidence


@seeded
@given(st.lists(st.tuples(NAMES, st.floats(allow_nan=False)), min_size=1, max_size=4))
def test_tables(rows):
    text = again(pc.Table(("name", "score"), tuple(rows))).read().decode()
    _, *found = csv.reader(io.StringIO(text), "excel-tab")
    for (name, score), (own_name, own_score) in zip(found, rows, strict=True):
        assert name in (own_name, f"'{own_name}")
        assert float(score) == pytest.approx(own_score, rel=1e-5)
