import numpy as np
import pytest
import torch

from protcontact.kernels.potts import fit_couplings


def fitted_blocks(states, weights, **options):
    return np.concatenate(list(fit_couplings(states, weights, **options).couplings.blocks()))


def plain_gradient(states, weights, blocks, penalty):
    """The gradient at `blocks` by automatic differentiation, with the best fields for them."""
    length = states.shape[1]
    indicators = torch.eye(21).double()[states.astype(int)]
    weights = torch.tensor(weights)
    centred = indicators - torch.einsum("n,nia->ia", weights, indicators) / weights.sum()
    blocks = torch.tensor(blocks).double().requires_grad_()
    fields = torch.zeros(length, 21).double().requires_grad_()
    couplings = torch.zeros(length, length, 21, 21).double()
    couplings[tuple(torch.triu_indices(length, length, 1))] = blocks
    effects = torch.einsum("nia,ijab->njb", centred, couplings + couplings.permute(1, 0, 3, 2))

    def loss(effects):
        fit = ((effects + fields).log_softmax(-1) * indicators).sum((1, 2)) @ weights
        return 0.01 * fields.square().sum() - fit

    def closure():
        fields.grad = None
        (value := loss(effects.detach())).backward()
        return value

    torch.optim.LBFGS([fields], max_iter=300, line_search_fn="strong_wolfe").step(closure)
    (loss(effects) + penalty * blocks.square().sum()).backward()
    return blocks.grad.numpy()


@pytest.mark.parametrize(("depth", "length"), [(5, 9), (20, 11), (60, 2), (200, 7), (2100, 6)])
def test_the_fit_is_the_minimum_of_the_plain_loss(related_rows, depth, length):
    states = related_rows(depth, length, states=21)
    weights = np.random.default_rng(0).uniform(0.1, 1, depth)
    blocks = fitted_blocks(states, weights, penalty=2.0, tolerance=0, max_iterations=200)
    at_start = np.abs(plain_gradient(states, weights, np.zeros_like(blocks), 2.0)).max()
    assert np.abs(plain_gradient(states, weights, blocks, 2.0)).max() < 2e-3 * at_start


@pytest.mark.parametrize("depth", [150, 500])
def test_two_unrelated_clades_do_not_derail_the_fit(related_rows, depth):
    """Every column then predicts every other, and a first step overshoots by far."""
    random = np.random.default_rng(0)
    states = random.integers(20, size=(2, 90), dtype=np.uint8)[random.integers(2, size=depth)]
    noisy = random.random(states.shape) < 0.05
    states[noisy] = related_rows(depth, 90, states=21)[noisy]
    fit = {"states": states, "weights": np.ones(depth), "penalty": 18.0}
    quick = fitted_blocks(**fit, tolerance=0.002, max_iterations=100)
    converged = fitted_blocks(**fit, tolerance=0, max_iterations=150)
    assert np.linalg.norm(quick - converged) < 0.3 * np.linalg.norm(converged)


@pytest.mark.parametrize("depth", [6, 40])
def test_mean_effects_are_those_of_the_blocks(related_rows, depth):
    states = related_rows(depth, 10, states=21)
    fit = fit_couplings(states, np.ones(depth), penalty=2.0, tolerance=0.01, max_iterations=9)
    couplings = np.zeros((10, 10, 21, 21))
    couplings[np.triu_indices(10, 1)] = np.concatenate(list(fit.couplings.blocks()))
    couplings += couplings.transpose(1, 0, 3, 2)
    expected = np.einsum("ijab,jb->ia", couplings, fit.frequencies)
    assert np.allclose(fit.couplings.mean_effects(), expected, atol=1e-6)
