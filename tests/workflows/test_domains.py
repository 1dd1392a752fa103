import io
import shutil

import numpy as np
import pytest

import protcontact as pc
from protcontact import search
from protcontact.alphabet import GAP
from protcontact.workflows.domains import predict_contacts
from protcontact.workflows.pasting import paste
from protcontact.workflows.regions import sparse_regions, untemplated_regions

FIRST, SECOND = slice(0, 50), slice(50, 95)


@pytest.fixture(scope="module")
def model():
    return pc.ContactModel.pretrained(device="cpu")


@pytest.fixture(scope="module")
def family(ras):
    """Full-length rows, whose two halves stand for two domains."""
    return pc.Alignment.from_array(ras.columns(slice(95)).filter(coverage=0.9).codes[:100])


@pytest.fixture(scope="module")
def database(family, tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "halves.fasta"
    rows = [row for half in (FIRST, SECOND) for row in family.columns(half).sequences[1:]]
    path.write_text("".join(f">{k}\n{row.replace('-', '')}\n" for k, row in enumerate(rows)))
    return path


def thinned(alignment, rows, columns=SECOND):
    codes = alignment.to_array()
    codes[rows:, columns] = GAP
    return pc.Alignment.from_array(codes)


def report(length, *hits):
    lines = [f"1 t {chance} 1 1 1 0 9 {span} 1-9 (9)" for chance, span in hits]
    return io.StringIO("\n".join(["Query q", f"Match_columns {length}", "No Hit", *lines]))


def test_sparse_regions(family):
    assert sparse_regions(family) == sparse_regions(family.subsample(1)) == []
    assert sparse_regions(thinned(family, 8)) == [range(51, 96)]
    assert sparse_regions(thinned(family, 20)) == []
    assert sparse_regions(thinned(family, 20), share=0.3) == [range(51, 96)]
    assert sparse_regions(thinned(family, 1, slice(30, 60))) == [range(31, 61)]
    assert sparse_regions(thinned(family, 1, slice(30, 59))) == []
    assert sparse_regions(thinned(family, 1).columns(slice(9, None))) == [range(51, 96)]
    assert sparse_regions(pc.Alignment.from_sequences(["AC", "A-"])) == []


def test_a_few_well_covered_columns_do_not_split_a_region():
    row = "C" * 40 + "-" * 20 + "CCC" + "-" * 20
    assert sparse_regions(pc.Alignment.from_sequences(["A" * 83, row])) == [range(41, 84)]


def test_untemplated_regions(family):
    hits = (99, "31-60"), (96, "50-90"), (80, "1-200"), (100, "120-160")
    assert untemplated_regions(report(200, *hits)) == [range(1, 31), range(161, 201)]
    assert untemplated_regions(report(200, *hits), min_probability=0.5) == []
    part = family.columns(slice(10, 90))
    assert untemplated_regions(report(80, (99, "1-40")), part) == [range(51, 91)]
    with pytest.raises(pc.InputError, match="200 residues, and the alignment has 95"):
        untemplated_regions(report(200), family)


def test_paste_blends_only_known_pairs_of_the_part():
    whole = pc.ContactMap(np.full((4, 4), 0.25), "ACDE", positions=[2, 3, 5, 30], confidence=0.25)
    part = pc.ContactMap([[np.nan, 0.75], [0.75, 0.75]], "AE", positions=[2, 30])
    pasted = paste(whole, part, weight=0.5)
    expected = np.full((4, 4), 0.25)
    expected[[0, 3, 3], [3, 0, 3]] = 0.5
    assert np.array_equal(pasted.matrix, expected)
    assert pasted.confidence == 0.5
    with pytest.raises(pc.InputError, match="residue 2 is A in the whole and W"):
        paste(whole, pc.ContactMap([[1]], "W", positions=[2]))


def test_a_covered_target_is_left_alone(family, model):
    found = predict_contacts(family, model=model, hhr=report(95))
    assert found.domains == ()
    assert np.array_equal(found.contacts.matrix, model.predict(family).matrix)


@pytest.mark.filterwarnings("ignore::protcontact.ShallowAlignmentWarning")
def test_a_sliced_region_is_averaged(family, model):
    alignment = thinned(family, 8)
    found = predict_contacts(alignment, model=model)
    whole, part = model.predict(alignment), model.predict(alignment.columns(SECOND))
    assert [(list(each), each.weight) for each in found.domains] == [([*range(51, 96)], 0.5)]
    assert np.array_equal(found.contacts.matrix[FIRST], whole.matrix[FIRST])
    mean = (whole.distances[SECOND, SECOND] + part.distances) / 2
    assert np.allclose(found.contacts.distances[SECOND, SECOND], mean)
    assert np.allclose(found.contacts.distances[..., :3].sum(-1), found.contacts.matrix, atol=1e-5)
    assert predict_contacts(alignment, model=model, domains=None).domains == ()


@pytest.mark.filterwarnings("error")
def test_a_bare_region_needs_a_database(family, model, database):
    alignment = thinned(family, 1)
    assert predict_contacts(alignment, model=model).domains == ()
    found = predict_contacts(alignment, database, model=model)
    (domain,) = found.domains
    assert found.alignment == alignment
    assert domain.alignment.depth > 60
    assert domain.weight > 0.9
    assert np.allclose(found.contacts.matrix[SECOND, SECOND], domain.contacts.matrix, atol=0.1)


def test_from_a_sequence(family, database):
    found = predict_contacts(family.query, database, domains=["51-95"], progress=False)
    assert found.contacts.sequence == found.alignment.query == family.query
    assert found.alignment.depth > 120
    assert len(found.alignment.plot(domains=found.domains).figure.axes) == 2


@pytest.mark.parametrize(
    "options",
    [
        {"domains": ["51-95"]},
        {"domains": [(51, 95), range(51, 96)]},
        {"domains": {"D2": range(51, 96)}},
        {"hhr": report(95, (99, "1-50"))},
    ],
)
def test_named_regions_are_replaced(family, model, options):
    found = predict_contacts(family, model=model, **options)
    alone = model.predict(family.columns(SECOND))
    assert len(found.domains) == 1
    assert np.array_equal(found.contacts.distances[SECOND, SECOND], alone.distances)


def test_domains_without_the_whole(family, model):
    found = predict_contacts(family, model=model, domains=["1-20,61-80", "21-60"], whole=False)
    known = ~np.isnan(found.contacts.matrix)
    assert known.sum() == 2 * 40**2
    assert known[0, 70]
    assert np.array_equal(known, ~np.isnan(found.contacts.distances).any(axis=2))


@pytest.mark.skipif(not shutil.which("hhblits"), reason="needs HH-suite")
def test_a_real_template_search(family, model, tmp_path):
    search.build_hhblits_database([family.columns(FIRST)], tmp_path / "templates")
    (domain,) = predict_contacts(family, model=model, templates=tmp_path / "templates").domains
    assert (domain.origin, max(domain)) == ("templates", 95)
    assert 48 <= min(domain) <= 53


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"domains": "1-50"}, "a list such as"),
        ({"domains": (1, 50)}, "a list of domains"),
        ({"domains": [(0, 50)]}, "from 1 on"),
        ({"domains": ["60-50"]}, "rising"),
        ({"domains": ["50-96"]}, "from 1 to 95"),
        ({"whole": False}, "list them in domains="),
        ({"model": "msa"}, "ContactModel.pretrained"),
        ({"hhr": "a.hhr", "templates": "pdb70"}, "either"),
    ],
)
def test_bad_options_are_refused_before_a_search(family, tmp_path, options, message):
    with pytest.raises(pc.InputError, match=message):
        predict_contacts(family.query, tmp_path / "absent.fasta", **options)


@pytest.mark.parametrize("name", ["msa", "dmp"])
def test_too_long_a_target_is_refused_before_the_search(name, tmp_path):
    model = pc.ContactModel.pretrained(name, device="cpu")
    with pytest.raises(pc.MemoryLimitError, match="36,000 residues"):
        predict_contacts("MKVLAGSRI" * 4000, tmp_path / "never opened.fasta", model=model)
