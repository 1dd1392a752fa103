import os
import pickle

import attrs
import numpy as np
import pytest
import torch

import protcontact as pc
from protcontact.contacts import readings
from protcontact.contacts.batches import BatchSampler, Chain
from protcontact.contacts.inference import Runner
from protcontact.features import esm

pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings("ignore::protcontact.ShallowAlignmentWarning")

SMALLEST = "facebook/esm2_t6_8M_UR50D"
SMALL = pc.Architecture(channels=16, blocks=1, triangle_channels=4, residue_blocks=1)
BRIEF = pc.Training(steps=60, batch_pairs=1000, learning_rate=0.01)


@pytest.fixture(scope="module")
def plain(hairpin):
    model = pc.ContactModel(SMALL, device="cpu")
    return model.fit(*hairpin, training=attrs.evolve(BRIEF, steps=1), progress=False)


@pytest.fixture(scope="module")
def model(plain, hairpin):
    return plain.with_language_model(SMALLEST).fit(*hairpin, training=BRIEF, progress=False)


def test_a_new_reader_changes_nothing(plain, hairpin):
    (alignment,), _ = hairpin
    reading = plain.with_language_model(SMALLEST)
    assert np.array_equal(reading.predict(alignment).matrix, plain.predict(alignment).matrix)


@pytest.mark.filterwarnings("error")
def test_it_learns_from_the_language_model_and_takes_a_bare_sequence(model, hairpin):
    (alignment,), (structure,) = hairpin
    for target in alignment, alignment.query:
        contacts = model.predict(target)
        assert pc.precision(contacts, structure.contacts(), top="L/2", separation=6) > 0.9
    residues, blocks, reading = model.inputs(alignment.query)
    read, unread = (model.network(residues, blocks, each) for each in (reading, None))
    assert (read - unread).abs().max() > 0.5


def test_saving_and_pickling_keep_the_model_and_its_backup(model, plain, hairpin, tmp_path):
    (alignment,), _ = hairpin
    backed = model.backed_by(plain)
    backed.save(tmp_path / "model")
    expected = backed.predict(alignment).matrix
    assert not np.array_equal(expected, model.predict(alignment).matrix)
    pickled = pickle.dumps(backed)
    assert len(pickled) < 2_000_000
    for again in pc.ContactModel.load(tmp_path / "model", device="cpu"), pickle.loads(pickled):
        assert np.array_equal(again.predict(alignment).matrix, expected)


def test_a_backup_that_shares_the_blocks_gives_its_own_logits(model, plain, ras):
    runners = [Runner(each.network, each._fitted.language_model) for each in (model, plain)]
    evidence = runners[0].evidence(ras.subsample(30).columns(slice(131)))
    together = runners[0].logits(evidence, runners[1])
    for runner, logits in zip(runners, together, strict=True):
        with_gradients = runner.network(*runner.inputs(evidence))[0]
        assert (logits - with_gradients).abs().max() < 2e-3


def test_a_long_protein_is_read_in_windows(model, ras, monkeypatch):
    for module in esm, readings:
        monkeypatch.setattr(module, "CONTEXT", 64)
    sequence = ras.query[:150]
    reading = model.inputs(sequence)[2]
    seen = reading.seen[0, ..., 0].numpy()
    separations = np.abs(np.subtract.outer(range(150), range(150)))
    assert seen[separations <= 32].all() and not seen[separations >= 64].any()
    assert np.isfinite(model.predict(sequence).matrix).all()


def test_only_a_pupil_reads_disguised_sequences(ras):
    chain = Chain(ras.states, np.zeros((ras.length, 3), np.float32), 0)
    sampler = BatchSampler([chain], pairs=200_000, longest=64, lone=0.2, disguised=0.5)
    batch = sampler(np.random.default_rng(0))
    for evidence, passage in zip(batch.evidence, batch.passages, strict=True):
        assert passage.sequence[passage.start : passage.stop] == readings.spell(evidence.states[0])
    changed = [b for a, b in zip(batch.passages, batch.disguised, strict=True) if a != b]
    assert {passage.backwards for passage in changed} == {True, False}
    assert 1 in {len(evidence.states) for evidence in batch.evidence}


def test_a_pupil_learns_from_its_teacher_without_structures(model, hairpin):
    targets, (structure,) = hairpin
    pupil = pc.ContactModel(SMALL, device="cpu")
    pupil.fit(targets, [None], teacher=model, training=BRIEF, progress=False)
    contacts = pupil.predict(targets[0])
    assert pc.precision(contacts, structure.contacts(), top="L/2", separation=6) > 0.8
    with pytest.raises(pc.InputError, match="target 0: expected a Structure"):
        pupil.fit(targets, [None])


def test_mistakes_say_what_to_do(model, plain, tmp_path):
    with pytest.raises(pc.LanguageModelError, match=r"650M.*33 layers.* 6 layers"):
        pc.ContactModel.pretrained("esm", language_model=SMALLEST)
    with pytest.raises(pc.LanguageModelError, match="from Hugging Face into a folder"):
        pc.ContactModel.pretrained("esm", language_model=tmp_path)
    with pytest.raises(pc.InputError, match="already"):
        model.with_language_model(SMALLEST)
    with pytest.raises(pc.InputError, match="by one without"):
        plain.backed_by(model)
    with pytest.raises(pc.MemoryLimitError, match="bytes"):
        model.predict("A" * 35_000)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_processor(model, plain, ras, tmp_path):
    (backed := model.backed_by(plain)).save(tmp_path / "model")
    on_gpu = pc.ContactModel.load(tmp_path / "model", device="cuda")
    assert np.abs(on_gpu.predict(ras).matrix - backed.predict(ras).matrix).max() < 0.1


@pytest.mark.skipif(
    not os.environ.get("PROTCONTACT_LARGE_DOWNLOADS"), reason="fetches 2.6 GB; see the README"
)
def test_the_shipped_weights_find_the_sheet_of_ras(ras):
    """Strand 1 (residues 5-9) lies between strands 3 (54-58) and 4 (77-81)."""
    model = pc.ContactModel.pretrained("esm")
    for target in ras, ras.query:
        contacts = model.predict(target)
        assert min(contacts.matrix[i - 5, j - 5] for i, j in [(6, 55), (7, 56), (9, 80)]) > 0.8
        assert contacts.confidence > 0.9
    assert model.predict(ras.query[::-1]).confidence < 0.6
