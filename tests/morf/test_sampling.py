import numpy as np
import pytest

from protcontact import MoRFArchitecture
from protcontact.morf.sampling import ResidueSampler, held_out

LABELS = [np.array([1, 0, -1, 0], np.int8)] * 20
AUXILIARY = np.arange(20) >= 15


def test_each_family_is_held_out_whole_and_once_a_repeat():
    families = [index // 2 for index in range(20)]
    hidden = held_out(families, LABELS, AUXILIARY, MoRFArchitecture(folds=5, repeats=2), 0)
    assert hidden.sum(axis=1).tolist() == [4] * 10
    assert hidden.sum(axis=0).tolist() == [2] * 20
    assert (hidden[:, ::2] == hidden[:, 1::2]).all()


def test_the_only_family_is_never_held_out():
    assert not held_out(["one"] * 20, LABELS, AUXILIARY, MoRFArchitecture(), 0).any()


@pytest.mark.parametrize("label", [0, 1])
def test_members_see_no_held_out_or_unscored_residue(label):
    hidden = held_out(range(20), LABELS, AUXILIARY, MoRFArchitecture(folds=10, repeats=1), 0)
    sampler = ResidueSampler(LABELS, label, hidden, AUXILIARY, 0.4)
    proteins, rows = sampler.draw(np.random.default_rng(0), 1000)
    assert not np.take_along_axis(hidden, proteins, axis=1).any()
    assert (rows // 4 == proteins).all()
    assert (np.concatenate(LABELS)[rows] == label).all()
    assert AUXILIARY[proteins].mean() == pytest.approx(0.4, abs=0.02)
