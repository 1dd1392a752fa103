"""The contract that every kind of MoRF predictor keeps, and training."""

import csv
import io

import numpy as np
import pytest
import torch

import protcontact as pc
from protcontact.learning.weights import load_weights, save_weights

SMALLEST_ESM = "facebook/esm2_t6_8M_UR50D"
QUICK = pc.MoRFTraining(steps=60)


def small(**options):
    return pc.MoRFPredictor(pc.MoRFArchitecture(folds=3, repeats=1, **options), device="cpu")


@pytest.fixture(scope="module", params=["profile", "esm", "svms"])
def predictor(request, planted):
    profiles, labels = (part[:12] for part in planted)
    if request.param == "svms":
        return pc.MoRFPredictor.sharma2016().fit(profiles, labels, progress=False)
    options = {}
    if request.param == "esm":
        pytest.importorskip("transformers")
        options = {"language_model": SMALLEST_ESM, "layers": (2, 3)}
    return small(**options).fit(profiles, labels, training=QUICK, progress=False)


@pytest.fixture(scope="module")
def pretrained():
    return pc.MoRFPredictor.pretrained()


def test_it_finds_what_was_planted(predictor, planted):
    profiles, labels = (part[12:] for part in planted)
    for targets in (profiles, [profile.sequence for profile in profiles]):
        assert pc.metrics.mean_protein_auc(predictor.predict_many(targets), labels) > 0.95


@pytest.mark.parametrize("sequence", ["M", "XXXXX", "mkvUOBZJx", "MKVLAGSPQ" * 130])
def test_any_sequence_gets_probabilities(predictor, sequence):
    scores = predictor.predict(sequence)
    assert (scores.shape, scores.dtype) == ((len(sequence),), np.float32)
    assert ((scores >= 0) & (scores <= 1)).all()


def test_a_batch_equals_its_single_results(predictor, planted):
    alignment = pc.Alignment.from_sequences(["MKVLAG", "MRILSG"])
    targets = [planted[0][0], "ACDEF" * 6, alignment, "ACDEF" * 10]
    for scores, target in zip(predictor.predict_many(iter(targets)), targets, strict=True):
        np.testing.assert_array_equal(scores, predictor.predict(target))


def test_saving_changes_nothing(predictor, planted, tmp_path):
    predictor.save(path := tmp_path / "model.safetensors")
    loaded = pc.MoRFPredictor.load(path, device=predictor.device)
    assert repr(loaded) == repr(predictor)
    before, after = (each.predict(planted[0][0]) for each in (predictor, loaded))
    np.testing.assert_allclose(after, before, atol=1e-6)

    tensors, configuration = load_weights(path, "MoRF predictor")
    save_weights(path, "MoRF predictor", {k: v[None] for k, v in tensors.items()}, configuration)
    with pytest.raises(pc.FormatError, match="do not fit"):
        pc.MoRFPredictor.load(path)


@pytest.mark.parametrize("make", [small, pc.MoRFPredictor.sharma2016])
def test_training_is_seeded_and_leaves_global_state_alone(make, planted, capfd):
    states = torch.get_rng_state(), np.random.get_state()[2]  # noqa: NPY002
    options = {"training": QUICK} if make is small else {}
    one, other = (make().fit(*planted, progress=False, **options) for _ in range(2))
    np.testing.assert_array_equal(one.predict("MKVLLA"), other.predict("MKVLLA"))
    assert torch.equal(states[0], torch.get_rng_state())
    assert states[1] == np.random.get_state()[2]  # noqa: NPY002
    assert capfd.readouterr() == ("", "")


def test_cross_validation_is_calibrated_and_sees_no_label_of_its_own(planted):
    profiles, labels = planted
    shuffled = [np.roll(own, 30 + 7 * index) for index, own in enumerate(labels)]
    fitted = small().fit(profiles * 2, shuffled * 2, progress=False)
    scores = fitted.cross_validation.as_given[:16]
    assert np.concatenate(scores).mean() == pytest.approx(np.concatenate(labels).mean(), rel=0.02)
    assert pc.metrics.mean_protein_auc(scores, shuffled) < 0.7
    assert pc.metrics.mean_protein_auc(fitted.predict_many(profiles), shuffled) > 0.85


def test_fitting_goes_on_from_the_pretrained_weights(pretrained, planted):
    tuned = pc.MoRFPredictor.pretrained()
    tuned.fit(*planted, training=pc.MoRFTraining(steps=1, learning_rate=1e-6), progress=False)
    before, after = (each.predict(planted[0][0]) for each in (pretrained, tuned))
    # Not quite 1, as the calibration weighs the two committees anew.
    assert np.corrcoef(before.argsort().argsort(), after.argsort().argsort())[0, 1] > 0.99


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda each: each.predict(""), "the sequence is empty"),
        (lambda each: each.predict("p53.hhm"), "not a residue"),
        (lambda each: each.predict(b"MKV"), "expected a Profile"),
        (lambda each: each.predict_many("MKVLA"), "single sequence in a list"),
        (lambda each: each.predict_many({"name": "MKVLA"}), "not dict"),
        (lambda each: list(each.predict_many(["MKV", " "])), "target 1: the sequence is empty"),
        (lambda each: list(each.predict_many(["query.hhm"])), "target 0"),
        (lambda each: each.fit(["MKV"], [[1, 0]]), "3 residues but 2 labels"),
        (lambda each: each.fit(["MKV"], [[0, 0, -1]]), "no residue is labelled 1"),
        (lambda each: each.fit(["MKV"], ["100"], families=[1, 2]), "1 targets but 2 families"),
        (lambda each: each.fit([], []), "nothing to train on"),
        (lambda each: each.regions([0.1], threshold=2), "between 0 and 1"),
        (lambda each: each.regions([0.1], min_length=0), "positive integer"),
        (lambda each: each.write(["MKV"], io.StringIO(), format="xls"), "tsv, caid"),
        (lambda each: each.pretrained("best"), "'esm', 'profile'"),
        (lambda each: each.pretrained(language_model="folder"), "uses no language model"),
        (lambda each: pc.MoRFArchitecture(language_model="folder"), "its layers"),
    ],
)
def test_errors_name_the_cause(pretrained, call, message):
    with pytest.raises(pc.InputError, match=message):
        call(pretrained)


def test_a_protein_too_long_for_the_memory_is_refused(pretrained, monkeypatch):
    monkeypatch.setattr("protcontact.memory.available_memory", lambda: 10**8)
    with pytest.raises(pc.MemoryLimitError, match="scoring 50,000 residues"):
        pretrained.predict("A" * 50_000)


def test_nothing_is_predicted_before_fitting():
    with pytest.raises(pc.NotFittedError):
        pc.MoRFPredictor.sharma2016().predict("MKV")


def test_an_odd_letter_does_not_stop_a_batch(pretrained, tmp_path):
    (path := tmp_path / "all.fasta").write_text(">a\nMK?LU\n>b\nMKXLU\n")
    for targets in (path, str(path), ["MK*LU", "MKXLU"]):
        with pytest.warns(pc.OddLetterWarning):
            np.testing.assert_array_equal(*pretrained.predict_many(targets))


def test_regions(pretrained):
    scores = [0.5] * 5 + [0.25] + [0.75] * 4 + [0] + [1] * 6
    assert pretrained.regions(scores, threshold=0.5) == [(0, 5, 0.5), (11, 17, 1)]
    assert pretrained.regions(scores, threshold=0.6, min_length=4) == [(6, 10, 0.75), (11, 17, 1)]
    assert pretrained.regions([0] * 9) == []


def test_tables(pretrained, tmp_path):
    alignment = pc.Alignment.read(io.StringIO('>=1+"2" x\nmkACDEFG\n>h\n..AC-EFW\n'))
    pretrained.write([alignment, "MK"], tmp_path / "all.tsv", threshold=0)
    with (tmp_path / "all.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [row["id"] for row in rows] == ['\'=1+"2"'] * 6 + ["protein_2"] * 2
    assert "".join(row["position"] + row["residue"] for row in rows) == "3A4C5D6E7F8G1M2K"
    assert "".join(row["morf"] for row in rows) == "11111100"
    scores = pretrained.predict(alignment)
    np.testing.assert_allclose([float(row["score"]) for row in rows[:6]], scores, atol=1e-6)

    pretrained.write(alignment, tmp_path / "one.caid", threshold=1)
    lines = (tmp_path / "one.caid").read_text().splitlines()
    assert lines[:2] == ['>=1+"2"', f"3\tA\t{scores[0]:.3f}\t0"]


def test_a_failed_batch_leaves_the_old_file(pretrained, tmp_path):
    (path := tmp_path / "all.tsv").write_text("old")
    with pytest.raises(pc.InputError):
        pretrained.write(["MKV", ""], path)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_the_plot(pretrained):
    from matplotlib.figure import Figure

    profile = pc.Profile.from_sequence("MEEPQSDPSV", name=r"$\nonsense$")
    ax = pretrained.plot(profile, "0011111000", ax=Figure().subplots())
    ax.figure.savefig(io.BytesIO(), format="png")
    np.testing.assert_array_equal(
        ax.lines[0].get_xydata().T, [range(1, 11), pretrained.predict(profile)]
    )
    assert ax.collections[1].get_paths()[0].get_extents().intervalx.tolist() == [2.5, 7.5]
