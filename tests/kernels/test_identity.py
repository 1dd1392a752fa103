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


def test_the_limit_is_not_a_victim_of_rounding():
    assert [mismatch_limit(0.8, length) for length in (4, 5, 50, 100)] == [1, 1, 10, 20]
    assert mismatch_limit(0.62, 100) == 38
