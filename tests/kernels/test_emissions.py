import numpy as np
import pytest

from protcontact.alphabet import GAP
from protcontact.kernels.diversity import diverse_rows, extents
from protcontact.kernels.emissions import emissions


def family(seed, depth, length, change):
    generator = np.random.default_rng(seed)
    states = np.tile(generator.integers(20, size=length), (depth, 1))
    changed = generator.random(states.shape) < change
    changed[0] = False
    return np.where(changed, generator.integers(22, size=states.shape), states).astype(np.uint8)


def slow_emissions(states):
    one_hot = states[:, :, None] == np.arange(20)
    places, spans = np.arange(states.shape[1]), extents(states)
    reaches = (spans[:, :1] <= places) & (places < spans[:, 1:])
    for column in places:
        rows = states[:, column] < GAP
        used = reaches[rows].mean(axis=0) >= 0.9
        part = one_hot[rows][:, used if used.sum() >= 10 else reaches[rows].any(axis=0)]
        counts = part.sum(axis=0)
        weights = (part / np.maximum(counts * (counts > 0).sum(1)[:, None], 1)).sum(axis=(1, 2))
        shares = np.einsum("r,rca->ca", weights, part)
        shares /= np.maximum(shares.sum(axis=1)[:, None], 1e-300)
        entropy = -(shares * np.log(shares + 1e-300)).sum(axis=1).mean()
        yield weights @ one_hot[rows, column] / weights.sum(), np.exp(entropy)


@pytest.mark.parametrize(("depth", "length"), [(1, 1), (5, 8), (25, 150)])
def test_emissions_match_plain_numpy(depth, length):
    states = family(depth, depth, length, 0.5)
    states[1::3, : length // 2] = GAP
    frequencies, neff = emissions(states)
    expected = list(zip(*slow_emissions(states), strict=True))
    np.testing.assert_allclose(frequencies, expected[0], atol=1e-9)
    np.testing.assert_allclose(neff, expected[1], atol=1e-9)


def test_copies_and_empty_rows_are_dropped():
    states = family(0, 10, 200, 0.6)
    everything = np.vstack([states, states, np.full((1, 200), GAP, np.uint8)])
    assert diverse_rows(everything).tolist() == list(range(10))


def test_a_deep_block_is_thinned_and_a_shallow_one_is_not():
    states = family(1, 1500, 300, np.linspace(0.1, 0.7, 1500)[:, None])
    states[1:, 150:] = GAP
    rare = family(1, 21, 300, 0.2)[1:]
    rare[:, :220] = GAP
    chosen = diverse_rows(np.vstack([states, rare]))
    assert 100 <= (chosen < 1500).sum() < 300
    assert (chosen >= 1500).sum() >= 18
