"""Files that earlier releases wrote. The 0.2.0 ones hold the 0.1.0 model's results for ROWS."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import protcontact as pc

RELEASED = Path(__file__).parent / "released"
ROWS = ["MKVLAG", "SRILGA", "TEFIDS", "AQYCNT", "GHWMPC"]


@pytest.fixture
def model():
    return pc.ContactModel.load(RELEASED / "0.1.0.safetensors", device="cpu")


def test_a_store_opens_whole_and_its_batch_goes_on(model, tmp_path):
    path = shutil.copy(RELEASED / "0.2.0-store.h5", tmp_path)
    alignment = pc.Alignment.from_sequences(ROWS)
    store = pc.ResultStore(path)
    assert (list(store), list(store.failures)) == (["α one"], ["bad"])  # noqa: RUF001
    (name,) = store

    report = pc.predict_batch(model, {name: alignment, "two": alignment}, path, progress=False)

    assert (report.skipped, report.predicted) == (1, 1)
    assert report.store[name].matrix == pytest.approx(report.store["two"].matrix, abs=0.02)
    assert report.store[name].distances.shape == (6, 6, 10)


def test_a_stack_opens_whole():
    stack = pc.FeatureStack.load(RELEASED / "0.2.0-stack.h5")
    assert list(stack.alignment.sequences) == ROWS
    assert np.allclose(stack["mi"], pc.FeatureStack.from_alignment(stack.alignment)["mi"])


def test_a_map_opens_whole(model):
    stored = pc.ContactMap.read(RELEASED / "0.2.0-map.npz")
    fresh = model.predict(pc.Alignment.from_sequences(ROWS))
    assert stored.sequence == ROWS[0]
    assert stored.distances == pytest.approx(fresh.distances, abs=0.02)
