import numpy as np
import pytest

from protcontact.kernels.identity import mismatch_limit, sequence_weights


@pytest.mark.parametrize(
    ("depth", "length"), [(1, 1), (7, 3), (577, 64), (1300, 65), (200, 300), (70, 5000)]
)
def test_weights_equal_a_plain_comparison(related_rows, depth, length):
    states = related_rows(depth, length)
    limit = mismatch_limit(0.62, length)
    expected = [1 / np.sum((states != row).sum(axis=1) < limit) for row in states]
    assert np.array_equal(sequence_weights(states, limit), expected)


@pytest.mark.parametrize("limit", [1, 31, 32, 33, 64, 65, 70])
@pytest.mark.parametrize("threads", ["1", "3"])
def test_every_limit_is_exact(related_rows, monkeypatch, limit, threads):
    monkeypatch.setattr("protcontact.kernels.runtime._WORK_PER_THREAD", 100)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    states = related_rows(1100, 70)
    expected = [1 / np.sum((states != row).sum(axis=1) < limit) for row in states]
    assert np.array_equal(sequence_weights(states, limit), expected)


def test_equal_rows_fill_every_counter():
    assert np.array_equal(
        sequence_weights(np.ones((2049, 3), np.uint8), 1), np.full(2049, 1 / 2049)
    )


def test_the_limit_is_not_a_victim_of_rounding():
    assert [mismatch_limit(0.8, length) for length in (4, 5, 50, 100)] == [1, 1, 10, 20]
    assert mismatch_limit(0.62, 100) == 38
