import sys

import numpy as np
import pytest
import torch

from protcontact import InputError, LanguageModelError
from protcontact.alphabet import AMINO_ACIDS
from protcontact.features import esm

transformers = pytest.importorskip("transformers")

SMALLEST = "facebook/esm2_t6_8M_UR50D"
CPU = torch.device("cpu")


def protein(length):
    return "".join(np.random.default_rng(0).choice(list(AMINO_ACIDS), length))


@pytest.fixture(scope="module")
def model():
    return esm.LanguageModel.load(SMALLEST, CPU)


def test_states_are_those_of_transformers(model, monkeypatch):
    sequence = protein(300) + "XUBZO"
    tokens = transformers.AutoTokenizer.from_pretrained(SMALLEST)(sequence, return_tensors="pt")
    peer = transformers.EsmModel.from_pretrained(SMALLEST, add_pooling_layer=False)
    with torch.no_grad():
        states = peer(**tokens, output_hidden_states=True).hidden_states
    expected = torch.nn.functional.layer_norm(torch.stack([states[5], states[2]], 2), [320])[
        0, 1:-1
    ]
    assert (model.embed(sequence, [5, 2]) - expected).abs().mean() < 0.02
    monkeypatch.setattr(esm, "fastest_dtype", lambda device: torch.float32)
    exact = esm.LanguageModel.load(SMALLEST, CPU, layers=5).embed(sequence, [5, 2])
    torch.testing.assert_close(exact, expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize("kind", ["EsmModel", "EsmForMaskedLM"])
def test_a_model_that_transformers_saved_keeps_its_settings(kind, tmp_path, monkeypatch):
    configuration = transformers.EsmConfig.from_pretrained(
        SMALLEST, num_hidden_layers=2, token_dropout=False, layer_norm_eps=1e-3
    )
    peer = getattr(transformers, kind)(configuration).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALLEST)
    for part in peer, tokenizer:
        part.save_pretrained(tmp_path)
    with torch.no_grad():
        output = peer(**tokenizer(protein(30), return_tensors="pt"), output_hidden_states=True)
    monkeypatch.setattr(esm, "fastest_dtype", lambda device: torch.float32)
    first, _ = esm.LanguageModel.load(tmp_path, CPU).layers([esm.Passage(protein(30), 0, 30)])
    torch.testing.assert_close(first.states, output.hidden_states[1][:, 1:-1])

    configuration.num_hidden_layers = 3
    configuration.save_pretrained(tmp_path)
    with pytest.raises(LanguageModelError, match=r"lacks 'encoder\.layer\.2\."):
        esm.LanguageModel.load(tmp_path, CPU)


def test_attention_is_that_of_transformers(model):
    sequence = protein(50)
    tokens = transformers.AutoTokenizer.from_pretrained(SMALLEST)(sequence, return_tensors="pt")
    peer = transformers.EsmModel.from_pretrained(SMALLEST, attn_implementation="eager")
    with torch.no_grad():
        expected = torch.cat(peer(**tokens, output_attentions=True).attentions)[..., 11:41, 11:41]
    # The second passage is longer, so the first is padded.
    passages = [esm.Passage(sequence, 10, 40, flank=64), esm.Passage(protein(200), 80, 110, 64)]
    found = torch.stack([layer.attention[0] for layer in model.layers(passages, attention=True)])
    assert (found - expected).norm() < 0.04 * expected.norm()


def test_a_passage_read_backwards_is_the_reversed_protein(model):
    sequence = protein(40)
    passages = [esm.Passage(sequence, 0, 40, backwards=True), esm.Passage(sequence[::-1], 0, 40)]
    *_, last = model.layers(passages)
    backwards, reverse = last.states.float()
    assert (backwards - reverse.flip(0)).norm() < 0.04 * reverse.norm()


def test_windows_cover_every_length():
    for length in [*range(1, 4000), 35_000]:
        spans = np.array(esm.windows(length))
        assert (spans[0, 0], spans[-1, 1]) == (0, length)
        assert np.diff(spans).max() <= esm.CONTEXT
        assert (spans[:-1, 1] - spans[1:, 0] == esm.OVERLAP).all()


def test_windows_leave_no_seam(model):
    # With one repeated residue, any step between neighbours far from the ends is an artefact.
    states = model.embed("S" * 1500, [3])[:, 0].float()
    steps = states.diff(dim=0).norm(dim=1)
    (_, stop), (start, _) = esm.windows(1500)
    assert steps[start - 5 : stop + 5].max() < 1.5 * steps[100 : start - 5].max()


def test_errors_say_what_to_do(model, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="layers 1 to 6"):
        model.embed("MKV", [7])
    with pytest.raises(LanguageModelError, match=r"model\.safetensors from Hugging Face"):
        esm.LanguageModel.load(tmp_path, CPU)
    for name in ("config.json", "vocab.txt", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(LanguageModelError, match="not a whole ESM-2"):
        esm.LanguageModel.load(tmp_path, CPU)
    monkeypatch.setitem(sys.modules, "transformers.utils.hub", None)
    with pytest.raises(LanguageModelError, match=r"protcontact\[esm\]"):
        esm.LanguageModel.load(SMALLEST, CPU)
