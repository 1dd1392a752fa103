import shutil
from pathlib import Path

import attrs
import numpy as np
import pytest
import torch

import protcontact as pc
from protcontact.contacts.batches import BatchSampler, Chain
from protcontact.contacts.bins import FINE_BINS, casp_distribution, fine_bins
from protcontact.contacts.training import distance_loss
from protcontact.learning.augmentation import augment
from protcontact.learning.weights import load_weights

SMALL = pc.Architecture(channels=16, blocks=1, triangle_channels=4, residue_blocks=1)
BRIEF = pc.Training(steps=4, batch_pairs=1000, learning_rate=0.01)
pytestmark = pytest.mark.filterwarnings("ignore::protcontact.ShallowAlignmentWarning")


def fitted(data, training=BRIEF, **options):
    model = pc.ContactModel(SMALL, device="cpu")
    return model.fit(*data, training=training, progress=False, **options)


def test_fit_learns_a_structure(hairpin):
    model = fitted(hairpin, attrs.evolve(BRIEF, steps=80), validation=hairpin)
    assert model.history[-1]["loss"] < model.history[0]["loss"] * 0.7
    contacts, native = model.predict(hairpin[0][0]), hairpin[1][0].contacts()
    assert pc.precision(contacts, native, top="L/2", separation=6) > 0.9
    assert model.history[-1]["top_L5"] > 0.9


def test_the_seed_alone_decides_the_result(hairpin):
    before = torch.get_rng_state()
    runs = fitted(hairpin), fitted(hairpin, workers=1), fitted(hairpin, attrs.evolve(BRIEF, seed=1))
    first, again, other = (model.predict(hairpin[0][0]).matrix for model in runs)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_a_checkpoint_of_another_run_is_refused_and_kept(hairpin, tmp_path):
    fitted(hairpin, checkpoint=(path := tmp_path / "run"))
    content = path.read_bytes()
    with pytest.raises(pc.InputError, match="other steps"):
        fitted(hairpin, attrs.evolve(BRIEF, steps=5), checkpoint=path)
    assert path.read_bytes() == content


def test_a_checkpoint_of_the_first_release_resumes(tmp_path):
    path = shutil.copy(Path(__file__).parents[1] / "released" / "0.1.0.checkpoint", tmp_path)
    line = pc.Structure("AELLKKAE", [[3 * k, 0, 0] for k in range(8)])
    sizes = dict.fromkeys(attrs.fields_dict(pc.Architecture).keys() - {"dropout"}, 1)
    model = pc.ContactModel(pc.Architecture(**sizes | {"channels": 4}), device="cpu")
    training = pc.Training(steps=10, batch_pairs=64)
    model.fit([line.sequence], [line], training=training, checkpoint=path, progress=False)
    _, stored = load_weights(
        Path(__file__).parents[1] / "released" / Path(path).name, "training checkpoint"
    )
    assert model.history[:5] == stored["history"] and len(model.history) == 10


def test_fine_tuning_starts_from_the_pretrained_weights(hairpin):
    model = pc.ContactModel.pretrained(device="cpu")
    before = model.predict(hairpin[0][0]).matrix
    model.fit(*hairpin, training=pc.Training(steps=1, batch_pairs=1000), progress=False)
    after = model.predict(hairpin[0][0]).matrix
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.9
    assert not np.array_equal(before, after)


def test_bad_training_data_names_the_target(hairpin):
    targets, structures = hairpin
    for data, cause in [
        ((targets * 2, structures), "2 targets but 1 structures"),
        (([], []), "nothing to train on"),
        (([*targets, "W" * 32], structures * 2), "target 1: .*identity"),
    ]:
        with pytest.raises(pc.InputError, match=cause):
            fitted(data)
    with pytest.raises(pc.InputError, match="steps"):
        pc.Training(steps=0)


def test_crops_keep_columns_and_coordinates_in_step():
    states = np.tile(np.arange(70, dtype=np.uint8) % 20, (200, 1))
    coordinates = np.repeat(np.arange(70, dtype=np.float32)[:, None], 3, axis=1)
    sampler = BatchSampler([Chain(states, coordinates, 0)], pairs=20_000, longest=32)
    batch = sampler(np.random.default_rng(0))
    queries = np.array([each.states[0] for each in batch.evidence])
    assert np.mean(queries == batch.coordinates[..., 0] % 20) > 0.97
    assert len(np.unique(batch.coordinates[:, 0, 0])) > 5


def test_augmentation_leaves_its_input_and_a_whole_query(ras):
    results = [augment(ras.states, np.random.default_rng(seed)) for seed in range(60)]
    assert all(rows.shape[1] == ras.length and 20 not in rows[0] for rows in results)
    assert min(map(len, results)) < 30 and max(map(len, results)) > 800


def test_fine_bins_nest_in_casps():
    distances = torch.tensor([0, 3.9, 4, 7.99, 8, 19.9, 20, 99])
    coarse = casp_distribution(torch.eye(FINE_BINS)[fine_bins(distances)])
    assert coarse.argmax(-1).tolist() == [0, 0, 1, 2, 3, 8, 9, 9]


def test_unobserved_residues_give_no_gradient():
    logits = torch.zeros(1, 3, 3, FINE_BINS, requires_grad=True)
    distance_loss(logits, torch.tensor([[[0, 0, 0], [np.nan] * 3, [5, 0, 0]]])).backward()
    assert logits.grad[0].abs().sum(-1).bool().tolist() == [[1, 0, 1], [0, 0, 0], [1, 0, 1]]
