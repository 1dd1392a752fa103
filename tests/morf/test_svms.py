import numpy as np
import pytest
import torch

from protcontact import InputError, MoRFPredictor, MoRFTraining, Profile
from protcontact.morf import svms


def test_scores_are_those_of_scikit_learn(planted, monkeypatch):
    monkeypatch.setattr(svms, "_RESIDUE_BLOCK", 25)
    monkeypatch.setattr(svms, "_VECTOR_BLOCK", 30)
    profiles, labels = planted
    classifiers = svms.fit_classifiers(profiles[1:], labels[1:], seed=0, progress=False)
    expected = [
        classifier.predict_proba(svms.windows(profiles[0].probabilities, recipe.window))[:, 1]
        for classifier, recipe in zip(classifiers, svms.RECIPES, strict=True)
    ]
    machines = svms.Machines.from_classifiers(classifiers, torch.device("cpu"))
    np.testing.assert_allclose(machines.score(profiles[0]), np.mean(expected, axis=0), atol=1e-5)
    sizes = [each.calibrated_classifiers_[0].estimator.shape_fit_ for each in classifiers]
    assert sizes == [(150 * (1 + each[3]), 20 * each.window) for each in svms.RECIPES]


def test_windows_are_zero_beyond_the_ends():
    rows = Profile.from_sequence("AR").probabilities
    assert np.argwhere(svms.windows(rows, 3)).tolist() == [[0, 20], [0, 41], [1, 0], [1, 21]]


def test_negatives_lie_beyond_the_flanks_and_are_scored():
    labels = np.array([0] * 14 + [1] * 5 + [0] * 13 + [-1, 0], np.int8)
    assert np.flatnonzero(svms.other_residues(labels)).tolist() == [0, 1, 31, 33]
    assert svms.other_residues(np.zeros(3, np.int8)).tolist() == [True] * 3


def test_refusals():
    with pytest.raises(InputError, match="over 12 from any MoRF; there are 5 and 0"):
        MoRFPredictor.sharma2016().fit(["ACDEFGH"], ["0111110"])
    with pytest.raises(InputError, match="takes no"):
        MoRFPredictor.sharma2016().fit(["ACDEFGH"], ["0111110"], training=MoRFTraining())
