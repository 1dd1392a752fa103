"""What every predictor promises to a program that has set torch up for its own needs."""

from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import torch

import protcontact as pc
from protcontact import LocalStructureArchitecture, LocalStructureTraining


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


SETTINGS = {
    "autocast to bfloat16": partial(torch.autocast, "cpu", torch.bfloat16),
    "autocast to float16": partial(torch.autocast, "cpu", torch.float16),
    "bfloat16 by default": partial(default_dtype, torch.bfloat16),
    "float64 by default": partial(default_dtype, torch.float64),
    "another device": partial(torch.device, "cuda" if torch.cuda.is_available() else "meta"),
    "inference mode": torch.inference_mode,
    "no gradients": torch.no_grad,
}
every_setting = pytest.mark.parametrize("setting", SETTINGS.values(), ids=SETTINGS)


@pytest.fixture(scope="module")
def alignment(ras):
    return ras.subsample(30).columns(slice(40))


@every_setting
@pytest.mark.parametrize(
    ("kind", "name", "field"),
    [
        ("ContactModel", "msa", "matrix"),
        ("ContactModel", "dmp", "matrix"),
        ("LocalStructurePredictor", "msa", "accessibility"),
        ("MoRFPredictor", "profile", "real"),
    ],
)
def test_a_callers_setting_changes_no_prediction(kind, name, field, setting, alignment):
    def predicted():
        return getattr(getattr(pc, kind).pretrained(name, device="cpu").predict(alignment), field)

    with setting():
        inside = predicted()
    assert np.array_equal(inside, predicted())


def contacts(architecture, training, alignment):
    chain = pc.Structure(alignment.query, [[3 * (k % 20), 5 * (k // 20), 0] for k in range(40)])
    data = [alignment], [chain]
    model = pc.ContactModel(architecture, device="cpu")
    model.fit(*data, validation=data, training=training, progress=False)
    return model.predict(alignment).matrix


def local_structure(alignment):
    labels = pc.LocalStructure.from_dssp(alignment.query, "HHEC" * 10, np.linspace(0, 1, 40))
    model = pc.LocalStructurePredictor(LocalStructureArchitecture(channels=8), device="cpu")
    model.fit([alignment], [labels], training=LocalStructureTraining(steps=2), progress=False)
    return model.predict(alignment).accessibility


def morfs(alignment):
    proteins = [row.replace("-", "A") for row in alignment.sequences[:6]]
    labels = [np.arange(40) // 10 == index % 4 for index in range(6)]
    model = pc.MoRFPredictor(pc.MoRFArchitecture(folds=2, repeats=1), device="cpu")
    model.fit(proteins, labels, training=pc.MoRFTraining(steps=2), progress=False)
    return model.predict(alignment)


TRAININGS = {
    "msa": partial(
        contacts, pc.Architecture(channels=8, blocks=1), pc.Training(steps=2, batch_pairs=1000)
    ),
    "dmp": partial(
        contacts, pc.DMPArchitecture(channels=4, dilations=[1]), pc.DMPTraining(epochs=1)
    ),
    "local structure": local_structure,
    "MoRFs": morfs,
}


@every_setting
@pytest.mark.parametrize("trained", TRAININGS.values(), ids=TRAININGS)
def test_a_callers_setting_changes_no_training(trained, setting, alignment):
    with setting():
        inside = trained(alignment)
    assert np.array_equal(inside, trained(alignment))
