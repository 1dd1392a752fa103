import numpy as np
import pytest

from protcontact.kernels.counts import column_counts, covariance_matrix, pair_statistics
from protcontact.potential import CONTACT_POTENTIAL


@pytest.mark.parametrize(("depth", "length"), [(1, 1), (1, 9), (40, 8), (300, 17), (500, 61)])
def test_statistics_equal_their_definitions(related_rows, depth, length):
    states = related_rows(depth, length)
    weights = np.random.default_rng(1).uniform(0.01, 1, depth)
    indicators = np.eye(22)[states][..., :21]
    counts = np.einsum("n,nia->ia", weights, indicators)
    pairs = np.einsum("n,nia,njb->ijab", weights, indicators, indicators, optimize=True)
    single, joint = (1 + counts) / (21 + weights.sum()), (1 / 21 + pairs) / (21 + weights.sum())
    product = np.einsum("ia,jb->ijab", single, single)
    off_diagonal = 1 - np.eye(length)

    covariance = np.full((length, length, 21, 21), np.nan, np.float32)
    information, potential = pair_statistics(states, weights, pseudocount=21, covariance=covariance)

    assert np.allclose(column_counts(states, weights), counts)
    assert np.allclose(covariance, joint - product, atol=2e-7)
    expected = (joint * np.log(joint / product))[..., :20, :20].sum((2, 3))
    assert np.allclose(information, expected * off_diagonal, atol=1e-6)
    expected = (pairs[..., :20, :20] * CONTACT_POTENTIAL).sum((2, 3)) / weights.sum()
    assert np.allclose(potential, expected * off_diagonal, atol=1e-6)


@pytest.mark.parametrize("kept", [20, 21])
def test_the_square_matrix_is_the_weighted_covariance(related_rows, kept):
    states, weights = related_rows(90, 11, states=21), np.linspace(0.1, 1, 90)
    indicators = np.eye(21)[states][..., :kept].reshape(90, -1)
    expected = np.cov(indicators.T, aweights=weights, bias=True)
    assert np.allclose(
        covariance_matrix(states, weights, kept=kept, mirror=True), expected, atol=2e-7
    )


def test_results_do_not_depend_on_threads(related_rows, monkeypatch):
    states, results = related_rows(900, 70), []
    for threads in "1", "3":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(covariance_matrix(states, np.linspace(0.1, 1, 900), mirror=True))
    assert np.array_equal(*results)
