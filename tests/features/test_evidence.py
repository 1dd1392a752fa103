from itertools import combinations_with_replacement

import numpy as np
import pytest
import torch

from protcontact.features.evidence import RESIDUE_CHANNELS, Evidence


@pytest.mark.parametrize(("depth", "length"), [(1, 5), (30, 70), (200, 9), (800, 110), (700, 170)])
def test_every_route_gives_the_defined_blocks(related_rows, depth, length):
    evidence = Evidence.of(related_rows(depth, length))
    indicators = np.eye(21)[evidence.states].reshape(depth, -1)
    centred = indicators - np.average(indicators, axis=0, weights=evidence.weights)
    covariance = centred.T @ (centred * evidence.weights[:, None]) / evidence.weights.sum()
    ridge = 4.5 / np.sqrt(evidence.weights.sum()) * np.eye(21 * length)
    off_diagonal = np.kron(1 - np.eye(length), np.ones((21, 21)))

    found = evidence.blocks(torch.device("cpu"), torch.float32)

    assert evidence.residues.shape == (length, RESIDUE_CHANNELS)
    expected = covariance, np.linalg.solve(covariance + ridge, covariance)
    spans = [slice(21 * start, 21 * (start + 48)) for start in range(0, length, 48)]
    for tiles, matrix in zip(found, expected, strict=True):
        for tile, place in zip(tiles, combinations_with_replacement(spans, 2), strict=True):
            difference = tile.flatten(2).flatten(0, 1).numpy() - matrix[place]
            assert np.abs(difference * off_diagonal[place]).max() < 1e-5


def test_the_couplings_may_be_read_before_the_covariance(related_rows):
    evidence, cpu = Evidence.of(related_rows(500, 60)), torch.device("cpu")
    expected = [list(tiles) for tiles in evidence.blocks(cpu, torch.float32)]
    backwards = [list(tiles) for tiles in reversed(evidence.blocks(cpu, torch.float32))]
    torch.testing.assert_close(backwards[::-1], expected, rtol=0, atol=0)
