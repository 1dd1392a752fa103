import io

import numpy as np
import pytest

import protcontact as pc

METHODS = {
    "freecontact": pc.couplings.mean_field,
    "ccmpred": pc.couplings.plm,
    "psicov": pc.couplings.psicov,
}
each_method = pytest.mark.parametrize("method", METHODS.values())


def shared_top(contacts, matrix):
    maps = contacts, pc.ContactMap(matrix)
    ours, theirs = ({pair[:2] for pair in each.top("L", separation=6)} for each in maps)
    return len(ours & theirs) / contacts.length


@pytest.mark.parametrize(
    ("program", "least_shared"), [("freecontact", 0.95), ("ccmpred", 0.8), ("psicov", 0.9)]
)
def test_scores_agree_with_the_original_program(reference, program, least_shared):
    alignment, outputs = reference
    contacts = METHODS[program](alignment)
    pairs = np.triu_indices(alignment.length, 1)
    ours, theirs = contacts.matrix[pairs], outputs[program][pairs]
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.95
    assert ours.std() == pytest.approx(theirs.std(), rel=0.25)
    assert abs(ours).mean() == pytest.approx(abs(theirs).mean(), rel=0.25)
    assert shared_top(contacts, outputs[program]) >= least_shared


def test_mean_field_equals_freecontact(reference):
    alignment, outputs = reference
    assert np.allclose(pc.couplings.mean_field(alignment).matrix, outputs["freecontact"], atol=0.01)


@pytest.mark.parametrize("depth", [8, 70])
@pytest.mark.parametrize(
    ("method", "module", "share"),
    [("mean_field", "couplings.direct_coupling", 1e-3), ("plm", "kernels.potts", 0.03)],
)
def test_both_solvers_give_the_same_scores(ras, monkeypatch, depth, method, module, share):
    alignment, maps = ras.subsample(depth).columns(slice(40)), []
    for rows_a_column in 0, 99:
        monkeypatch.setattr(f"protcontact.{module}._ROWS_A_COLUMN", rows_a_column)
        maps.append(getattr(pc.couplings, method)(alignment).matrix)
    assert 0 < np.ptp(maps, axis=0).max() < share * np.ptp(maps)


@each_method
def test_a_planted_pair_between_chains_is_found(method):
    random = np.random.default_rng(0)
    rows = random.choice(list("ACDEFGHIKL"), size=(400, 12))
    rows[:, 9] = rows[:, 2]
    text = "#5,7\t1,1\n" + "".join(f">a\tb\n{''.join(row)}\n" for row in rows)
    assert method(pc.Alignment.read(io.StringIO(text))).top(1, separation=1)[0][:2] == (2, 9)


@each_method
def test_rows_of_weight_zero_count_for_nothing(method, ras):
    rows = [row[:30] for row in ras.sequences[:300]]
    whole, half = pc.Alignment.from_sequences(rows), pc.Alignment.from_sequences(rows[:150])
    weights = half.weights(identity=0.8)
    padded = method(whole, weights=np.pad(weights, (0, 150))).matrix
    assert np.allclose(padded, method(half, weights=weights).matrix, atol=2e-3)
    assert not np.allclose(padded, method(whole).matrix, atol=2e-3)


@each_method
@pytest.mark.parametrize("weights", [[1, 1], [0] * 5, [1, 1, 1, 1, -1], [np.nan] * 5, "many"])
def test_bad_weights_are_refused(method, weights):
    with pytest.raises(pc.InputError, match="weights"):
        method(pc.Alignment.from_sequences(["ACDE"] * 5), weights=weights)


@each_method
def test_too_few_rows_give_zeros_and_a_warning(method):
    with pytest.warns(pc.ShallowAlignmentWarning):
        contacts = method(pc.Alignment.read(io.StringIO(">q\nmkACDE\n>h\n..AC-E\n")))
    assert not contacts.matrix.any()
    assert contacts.positions.tolist() == [3, 4, 5, 6]


@each_method
@pytest.mark.parametrize("rows", [["ACDE"] * 6, ["A"] * 6, ["AC", *["--"] * 30], ["XX"] * 5])
def test_degenerate_alignments_give_finite_scores(method, rows):
    assert np.isfinite(method(pc.Alignment.from_sequences(rows)).matrix).all()


@each_method
def test_too_long_a_target_is_refused_beforehand(method):
    with pytest.raises(pc.MemoryLimitError, match="bytes") as refusal:
        method(pc.Alignment.from_sequences(["A" * 100_000] * 5))
    assert refusal.value.needed > 2e11


@each_method
def test_a_path_is_not_an_alignment(method):
    with pytest.raises(pc.InputError, match=r"Alignment\.read"):
        method("family.a3m")
