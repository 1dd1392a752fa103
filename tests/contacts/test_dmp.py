import pickle
from pathlib import Path

import attrs
import numpy as np
import pytest
import torch
from torch.nn import functional

import protcontact as pc
from protcontact.contacts.dmp import augmentation, examples, training
from protcontact.contacts.dmp.old_torch_files import as_archive
from protcontact.learning import loop

pytestmark = pytest.mark.filterwarnings("ignore::protcontact.ShallowAlignmentWarning")

DILATIONS = (1, 2, 1, 4, 1, 8, 1, 16, 1, 32, 1, 64, 1, 1, 1, 1, 1, 1)
SMALL = pc.DMPArchitecture(channels=8, dilations=(1, 16))
BRIEF = pc.DMPTraining(epochs=3, batch_size=2, learning_rate=0.01)


def authors_checkpoint(seed):
    random = torch.Generator().manual_seed(seed)
    shapes = {"redim.lin": (192, 501, 1, 1), "firstnorm": (64,), "outlayer": (1, 64, 1, 1)}
    shapes |= {f"resblocks.{k}": (64,) if k % 2 else (64, 64, 5, 5) for k in range(72)}
    tensors = {"an.unknown.key": torch.zeros(1)}
    for name, shape in (shapes | {"lastnorm": (1,)}).items():
        noise = torch.randn(shape, generator=random)
        scale = 0.3 if name.startswith("resblocks") and int(name[10:]) % 4 == 3 else 1
        tensors[f"{name}.weight"] = 0.05 * noise if len(shape) > 1 else scale * (1 + 0.2 * noise)
        tensors[f"{name}.bias"] = 0.2 * torch.randn(shape[0], generator=random)
    return tensors


def plain_forward(tensors, channels):
    def convolve(maps, name, dilation=1):
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        return functional.conv2d(maps, weight, bias, padding="same", dilation=dilation)

    def norm(maps, name):
        weight, bias = tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        return functional.instance_norm(maps, weight=weight, bias=bias)

    maps = convolve(torch.from_numpy(channels)[None], "redim.lin")
    maps = norm(maps.unflatten(1, (64, 3)).max(2).values, "firstnorm")
    for block, dilation in enumerate(DILATIONS):
        a, b, c, d = (f"resblocks.{4 * block + k}" for k in range(4))
        hidden = norm(convolve(maps, a, dilation), b).relu()
        maps = (norm(convolve(hidden, c, dilation), d) + maps).relu()
    result = norm(convolve(maps, "outlayer"), "lastnorm").sigmoid()[0, 0]
    return ((result + result.T) / 2).numpy()


def fitted(data, settings=BRIEF, architecture=SMALL, **options):
    model = pc.ContactModel(architecture, device="cpu")
    return model.fit(*data, training=settings, progress=False, **options)


def test_the_authors_checkpoints_give_the_plain_forward_pass(ras, tmp_path):
    stack = pc.FeatureStack.from_alignment(ras.subsample(60).columns(slice(70)))
    expected = []
    for seed in range(1, 6):
        tensors = authors_checkpoint(seed)
        # The authors' files predate torch's zip format.
        torch.save(
            tensors, tmp_path / f"DMP_model{seed}.pt", _use_new_zipfile_serialization=seed > 3
        )
        expected.append(plain_forward(tensors, stack.to_array()))
    for path, truth in (tmp_path / "DMP_model1.pt", expected[0]), (tmp_path, np.mean(expected, 0)):
        model = pc.ContactModel.load(path, device="cpu")
        with torch.no_grad():
            assert np.abs(model.network(*model.inputs(stack)).numpy() - truth).max() < 0.003
        assert np.abs(model.predict(stack).matrix - truth).max() < 0.04
    assert model.architecture == pc.DMPArchitecture(networks=5)


@pytest.mark.parametrize("zipped", [False, True])
def test_other_torch_files_are_refused_and_not_run(tmp_path, zipped):
    with pytest.raises(pc.FormatError, match="holds no DMP_model"):
        pc.ContactModel.load(tmp_path)
    path, tensors = tmp_path / "DMP_model1.pt", authors_checkpoint(0)
    for content, cause in [
        ({"redim.lin.weight": tmp_path}, "holds only tensors"),
        (torch.zeros(3), "not a DeepMetaPSICOV"),
        (tensors | {"outlayer.bias": torch.zeros(2)}, "outlayer.bias"),
        ({key: tensors[key] for key in tensors if key != "lastnorm.bias"}, "lacks lastnorm.bias"),
    ]:
        torch.save(content, path, _use_new_zipfile_serialization=zipped)
        with pytest.raises(pc.FormatError, match=rf"(?s)DMP_model1\.pt: .*{cause}"):
            pc.ContactModel.load(path)
    for end in -1, 50_000, 5000:
        path.write_bytes(path.read_bytes()[:end])
        with pytest.raises(pc.FormatError, match="not a whole"):
            pc.ContactModel.load(path)


def test_a_file_that_an_old_torch_wrote_keeps_its_numbers():
    # Written by torch 1.0.0 under Python 2.7.
    archive = as_archive((Path(__file__).parent / "torch_1.0.pt").read_bytes())
    tensors = torch.load(archive, weights_only=True)
    assert {name: (each.dtype, each.tolist()) for name, each in tensors.items()} == {
        "weight": (torch.float32, [[0, 1, 2], [3, 4, 5]]),
        "count": (torch.int64, 7),
        "view": (torch.float32, [1, 4]),
        "half": (torch.float16, [0.5, -2]),
    }


def test_the_shipped_network_beats_its_best_channel_on_a_real_protein(shared):
    stack = pc.FeatureStack(pc.Alignment.read(shared / "data/contacts/psicov/1a3aA.aln.xz"))
    structure = pc.Structure.read(shared / "data/contacts/psicov/1a3aA.pdb.gz")
    native = structure.contacts(stack.alignment.query)
    contacts = pc.ContactModel.pretrained("dmp").predict(stack)
    channel = pc.precision(pc.ContactMap(stack["plm"], contacts.sequence), native, top="L")
    assert pc.precision(contacts, native, top="L") > channel + 0.15


def test_the_shipped_network_agrees_with_the_default_on_ras(ras):
    model = pc.ContactModel.pretrained("dmp", device="cpu")
    assert model.architecture == pc.DMPArchitecture(channels=64, dilations=DILATIONS)
    contacts, default = model.predict(ras), pc.ContactModel.pretrained().predict(ras)
    likely = pc.ContactMap(default.matrix > 0.5, ras.query, positions=ras.positions)
    assert pc.precision(contacts, likely, top="L/5") > 0.85
    assert np.mean(contacts.matrix[np.triu_indices(ras.length, 24)] > 0.5) < 0.08
    for sequence in "A", "ACDEFGHIK":
        with pytest.warns(pc.ShallowAlignmentWarning):
            assert np.isfinite(model.predict(sequence).matrix).all()
    with pytest.raises(pc.MemoryLimitError, match=r'"msa" model needs less.* bytes'):
        model.predict("A" * 35_000)


def test_fit_learns_and_leaves_unreached_taps_at_zero(hairpin):
    model = fitted(hairpin, attrs.evolve(BRIEF, epochs=40, batch_size=1))
    contacts, native = model.predict(hairpin[0][0]), hairpin[1][0].contacts()
    assert pc.precision(contacts, native, top="L/2", separation=6) > 0.8
    used = model.network.members[0].resblocks[4].weight.abs().sum((0, 1)) > 0
    assert used[1:4, 1:4].all() and used.sum() == 9


def test_each_network_has_its_own_seed_and_the_file_keeps_all(hairpin, tmp_path):
    (alignment,), _ = hairpin
    model = fitted(hairpin, architecture=attrs.evolve(SMALL, networks=2), validation=hairpin)
    first, second = (member.outlayer.weight for member in model.network.members)
    assert not torch.equal(first, second)
    assert [row["network"] for row in model.history if row["step"] == 1 and "mcc" in row] == [0, 1]
    model.save(tmp_path / "model")
    loaded = pc.ContactModel.load(tmp_path / "model", device="cpu")
    for again in loaded, pickle.loads(pickle.dumps(model)):
        assert np.array_equal(again.predict(alignment).matrix, model.predict(alignment).matrix)


def test_an_interrupted_fit_resumes_to_the_same_weights(hairpin, tmp_path, monkeypatch):
    options = {"validation": hairpin, "checkpoint": tmp_path / "run"}
    save = loop.save_weights

    def save_then_stop(path, kind, state, configuration):
        save(path, kind, state, configuration)
        if configuration["done"] == 2:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_weights", save_then_stop)
        fitted(hairpin, **options)
    resumed, whole = fitted(hairpin, **options), fitted(hairpin, validation=hairpin)
    assert resumed.history == whole.history
    assert all(
        map(torch.equal, resumed.network.parameters(), whole.network.parameters(), strict=True)
    )


def test_settings_of_the_other_method_are_refused(hairpin):
    with pytest.raises(pc.InputError, match="takes a DMPTraining"):
        fitted(hairpin, pc.Training())
    with pytest.raises(pc.InputError, match="takes a Training"):
        fitted(hairpin, architecture=pc.Architecture())
    with pytest.raises(pc.InputError, match="32 of the letters"):
        fitted(hairpin, dssp=["HHH"])


def test_the_loss_ignores_near_and_unobserved_pairs():
    logits, labels = torch.zeros(7, 7, requires_grad=True), torch.zeros(7, 7)
    labels[1] = labels[:, 1] = torch.nan
    training.contact_loss(logits, labels).backward()
    assert logits.grad.nonzero().tolist() == [[0, 5], [0, 6], [5, 0], [6, 0]]


@pytest.fixture
def numbered():
    """Features and labels in which every value names its pair."""
    labels = torch.arange(900.0).view(30, 30)
    return labels[..., None].repeat(1, 1, 501), labels


def test_flips_keep_features_and_labels_in_step(numbered):
    features, labels = augmentation.flip(*numbered)
    assert labels[0, 1] == numbered[1][29, 28]
    assert (features == labels[..., None]).all()


def test_loop_sampling_keeps_them_in_step_and_renumbers(numbered):
    loops = np.arange(30) % 3 == 0
    features, labels = augmentation.sample_loops(*numbered, loops, np.random.default_rng(0))
    dropped = sorted(set(range(30)) - set((labels.diagonal() / 31).tolist()))
    assert dropped and loops[dropped].all()
    assert (np.delete(features.numpy(), 58, axis=2) == labels.numpy()[..., None]).all()
    shorter = pc.FeatureStack.from_alignment(pc.Alignment.from_sequences(["A" * len(labels)]))
    assert np.allclose(features[..., 58], shorter["separation"])
    assert augmentation.sample_loops(*numbered, ~loops, None)[1] is numbered[1]


def test_interpolation_mixes_every_channel_alike_and_keeps_the_labels(hairpin):
    (alignment,), (structure,) = hairpin
    deep = pc.FeatureStack.from_alignment(alignment)
    shallow = examples.shallower(alignment, np.random.default_rng(4))
    assert shallow.alignment.query == alignment.query and 5 < shallow.alignment.depth <= 20
    protein = examples.Protein(deep, shallow, structure.contacts().matrix, np.zeros(32, bool))
    sample = examples.Sampler([protein], [0], BRIEF, torch.float32)(np.random.default_rng(0))
    mixed, low, high = sample.features.permute(2, 0, 1).numpy(), shallow.to_array(), deep.to_array()
    share = (mixed - low)[42].sum() / (high - low)[42].sum()
    assert 0 < share < 1 and np.allclose(mixed, share * high + (1 - share) * low, atol=1e-3)
    assert np.array_equal(sample.labels, protein.labels)


def test_loops_are_blank_or_bend():
    assert examples.loops_of(None, "HGIEBT-S ?").tolist() == [0, 0, 0, 0, 0, 0, 1, 1, 1, 0]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_processor(hairpin, tmp_path):
    (alignment,), _ = hairpin
    on_gpu = pc.ContactModel(SMALL).fit(*hairpin, training=BRIEF, progress=False)
    on_gpu.save(tmp_path / "model")
    here = pc.ContactModel.load(tmp_path / "model", device="cpu")
    assert np.abs(on_gpu.predict(alignment).matrix - here.predict(alignment).matrix).max() < 0.05
