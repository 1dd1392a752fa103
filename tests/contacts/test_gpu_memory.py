from contextlib import contextmanager

import numpy as np
import pytest
import torch

import protcontact as pc
from protcontact.features.esm import LanguageModel

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
    pytest.mark.filterwarnings("ignore::protcontact.ShallowAlignmentWarning"),
]


@contextmanager
def room_on_the_gpu(size):
    torch.cuda.empty_cache()
    share = (torch.cuda.memory_allocated() + size) / torch.cuda.mem_get_info()[1]
    torch.cuda.set_per_process_memory_fraction(share)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize(
    ("name", "depth", "length"),
    [
        ("msa", 1, 900),
        ("msa", 10, 400),
        ("msa", 10, 2000),
        ("msa", 4000, 50),
        ("msa", 4000, 150),
        ("msa", 4000, 800),
        ("msa", 5000, 400),
        ("msa", 5000, 800),
        ("msa", 20_000, 2000),
        ("dmp", 10, 50),
        ("dmp", 10, 300),
    ],
)
def test_a_prediction_is_refused_or_fits_in_what_it_asks_for(related_rows, name, depth, length):
    model = pc.ContactModel.pretrained(name, device="cuda")
    alignment = pc.Alignment.from_array(related_rows(depth, length, states=20))
    with room_on_the_gpu(0), pytest.raises(pc.MemoryLimitError, match="on the GPU") as refusal:
        model.predict(alignment)
    with room_on_the_gpu(refusal.value.needed + 1000):
        assert np.isfinite(model.predict(alignment).matrix).all()


def test_a_language_model_that_would_not_fit_is_refused():
    pytest.importorskip("transformers")
    with room_on_the_gpu(10**6), pytest.raises(pc.MemoryLimitError, match="loading facebook"):
        LanguageModel.load("facebook/esm2_t6_8M_UR50D", torch.device("cuda", 0))
