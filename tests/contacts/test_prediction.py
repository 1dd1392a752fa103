import io
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch

import protcontact as pc
from protcontact.contacts.layers import room_for_strips
from protcontact.contacts.outputs import as_contact_map
from protcontact.features import evidence


@pytest.fixture(scope="module")
def model():
    return pc.ContactModel.pretrained(device="cpu")


@pytest.fixture(scope="module")
def piece(ras):
    return pc.Alignment.from_sequences([row[:50] for row in ras.sequences[:150]])


def test_known_contacts_of_ras_are_found(model, ras):
    """Strand 1 (residues 5-9) lies between strands 3 (54-58) and 4 (77-81)."""
    contacts = model.predict(ras)
    for i, j in (6, 55), (7, 56), (8, 79), (9, 80):
        assert contacts.matrix[i - 5, j - 5] > 0.8
    assert np.mean(contacts.matrix[np.triu_indices(ras.length, 24)] > 0.5) < 0.05


def test_confidence_is_high_for_a_family_and_low_without_one(model, ras, piece):
    contacts = model.predict(ras)
    assert contacts.confidence == pytest.approx(np.mean([p for *_, p in contacts.top("L/5")]))
    assert contacts.confidence > 0.9
    for seed in range(3):
        shuffled = "".join(np.random.default_rng(seed).permutation(list(ras.query)))
        with pytest.warns(pc.ShallowAlignmentWarning):
            assert model.predict(shuffled).confidence < 0.5
    assert model.predict(piece.columns(slice(24))).confidence is None


def test_a_real_protein_is_predicted_well(model, shared):
    alignment = pc.Alignment.read(shared / "data/contacts/psicov/1a3aA.aln.xz")
    native = pc.Structure.read(shared / "data/contacts/psicov/1a3aA.pdb.gz")
    assert pc.precision(model.predict(alignment), native.contacts(alignment.query), top="L") > 0.75


def test_distances_are_a_distribution_that_holds_the_contacts(model, piece):
    contacts = model.predict(piece)
    assert np.allclose(contacts.distances.sum(axis=-1), 1, atol=1e-5)
    assert np.allclose(contacts.distances[..., :3].sum(axis=-1), contacts.matrix, atol=1e-6)
    assert np.array_equal(contacts.matrix, contacts.matrix.T)
    assert contacts.matrix.diagonal(1).min() > 0.9


@pytest.mark.parametrize("sequence", ["ACDEFGHIK", "A", "acdexbzou"])
def test_the_query_alone_gives_a_finite_map_and_a_warning(model, sequence):
    with pytest.warns(pc.ShallowAlignmentWarning, match="too shallow"):
        contacts = model.predict(sequence)
    assert contacts.sequence == sequence.upper()
    assert np.isfinite(contacts.matrix).all()


def test_positions_reach_the_file(model):
    alignment = pc.Alignment.read(io.StringIO(">q\nmkACDE\n>h\n..AC-E\n"))
    with pytest.warns(pc.ShallowAlignmentWarning):
        model.predict(alignment).write(text := io.StringIO())
    assert "\n3 6 0 8 " in text.getvalue()


def test_a_multimer_is_refused_and_its_chain_is_not(model):
    alignment = pc.Alignment.read(io.StringIO("#2,3\t1,1\n>101\t102\nACDEF\n>a\tb\nA-DEW\n"))
    with pytest.raises(pc.InputError, match="single chains"):
        model.predict(alignment)
    with pytest.warns(pc.ShallowAlignmentWarning):
        contacts = model.predict(alignment.chain(1))
    assert (contacts.sequence, contacts.positions.tolist()) == ("DEF", [1, 2, 3])


def test_batches_threads_and_stacks_equal_single_calls(model, piece):
    targets = [pc.Alignment.from_sequences([row[:30] for row in piece.sequences]), piece]
    single = [model.predict(target).matrix for target in targets]
    with ThreadPoolExecutor(2) as pool:
        threaded = list(pool.map(model.predict, targets))
    stacked = model.predict_many(map(pc.FeatureStack.from_alignment, targets))
    for results in model.predict_many(targets), threaded, stacked:
        for result, expected in zip(results, single, strict=True):
            assert np.array_equal(result.matrix, expected)


def test_the_callers_torch_state_is_neither_felt_nor_changed(piece):
    before = torch.get_rng_state()
    model = pc.ContactModel.pretrained(device="cpu")
    with torch.autocast("cpu"):
        inside = model.predict(piece)
    assert np.array_equal(inside.matrix, model.predict(piece).matrix)
    assert torch.equal(before, torch.get_rng_state())


def test_float32_agrees_with_the_fastest_format(model, piece):
    with torch.no_grad():
        exact = as_contact_map(model.network(*model.inputs(piece))[0], piece)
    assert np.abs(exact.matrix - model.predict(piece).matrix).max() < 0.06


@pytest.mark.parametrize(("index", "length"), [(3, 129), (4, 150), (5, 191)])
def test_strips_give_the_result_of_the_whole_map(model, index, length):
    block, inputs = model.network.trunk[index], torch.randn(2, 1, length, length, 96)
    whole = block(*inputs.clone())
    with torch.no_grad():
        room = room_for_strips(inputs[0], model.network.architecture)
        assert room is not None
        assert torch.allclose(torch.stack(block(*inputs, room)), torch.stack(whole), atol=1e-3)


def test_tiles_and_strips_give_the_logits_of_one_whole_map(model, ras, monkeypatch):
    alignment = ras.subsample(40).columns(slice(131))
    with torch.no_grad():
        in_parts = model.network(*model.inputs(alignment))
    monkeypatch.setattr(evidence, "_TILE", alignment.length)
    assert torch.allclose(in_parts, model.network(*model.inputs(alignment)), atol=2e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("gpu_dual_rows", [0, 10_000])
def test_cuda_agrees_with_the_processor(model, ras, gpu_dual_rows, monkeypatch):
    monkeypatch.setattr(evidence, "_GPU_TILE", 64)
    monkeypatch.setattr(evidence, "_GPU_DUAL_ROWS", gpu_dual_rows)
    alignment = ras.columns(slice(130))
    on_gpu = pc.ContactModel.pretrained(device="cuda").predict(alignment)
    assert np.abs(on_gpu.matrix - model.predict(alignment).matrix).max() < 0.1


def test_very_deep_alignments_are_sampled_whatever_their_order(model, related_rows):
    letters = np.frombuffer(b"ARNDCQEGHILKMFPSTWYV", "S1")[related_rows(45_000, 24, states=20)]
    query, *others = [row.tobytes().decode() for row in letters]
    maps = [
        model.predict(pc.Alignment.from_sequences([query, *rows]))
        for rows in (others, others[::-1])
    ]
    assert np.array_equal(maps[0].matrix, maps[1].matrix)


@pytest.mark.parametrize("target", ["target.a3m", "", 7, ["ACDE"]])
def test_what_is_no_target_is_refused(model, target):
    with pytest.raises(pc.InputError):
        model.predict(target)


def test_too_long_a_target_is_refused_with_the_bytes_needed(model):
    with pytest.raises(pc.MemoryLimitError, match=r"35,000.* bytes"):
        model.predict("A" * 35_000)


def test_no_prediction_without_training():
    with pytest.raises(pc.NotFittedError):
        pc.ContactModel().predict("ACDE")
    with pytest.raises(pc.InputError, match="'msa'"):
        pc.ContactModel.pretrained("best")
    with pytest.raises(pc.InputError, match="no language model"):
        pc.ContactModel.pretrained(language_model="esm2")
    with pytest.raises(pc.InputError, match="device"):
        pc.ContactModel.pretrained(device="abacus")


def test_a_saved_model_is_the_same_model(model, piece, tmp_path):
    model.save(tmp_path / "model")
    loaded = pc.ContactModel.load(tmp_path / "model", device="cpu")
    assert np.array_equal(loaded.predict(piece).matrix, model.predict(piece).matrix)


def test_a_file_of_the_first_release_still_predicts_the_same():
    model = pc.ContactModel.load(Path(__file__).parents[1] / "released" / "0.1.0.safetensors")
    with pytest.warns(pc.ShallowAlignmentWarning):
        first_row = model.predict("AELLKKAE").matrix[0]
    assert np.allclose(first_row, [1, 0.642, 0.898, 0.931, 0.894, 0.804, 0.117, 0.201], atol=0.02)


def test_damaged_foreign_and_newer_files_are_named(model, tmp_path):
    model.save(path := tmp_path / "model")
    header = {"kind": "contact model", "format_version": 99, "configuration": {}}
    for content, cause in [
        (path.read_bytes()[:-100], "not a whole"),
        (safetensors.torch.save({"x": torch.zeros(1)}), "not a whole"),
        (safetensors.torch.save({}, {"protcontact": json.dumps(header)}), "upgrade"),
    ]:
        path.write_bytes(content)
        with pytest.raises(pc.FormatError, match=f"model: .*{cause}"):
            pc.ContactModel.load(path)
