import numpy as np
import pytest
import torch

from protcontact.kernels.potts import fit_couplings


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


@pytest.mark.parametrize(("depth", "length"), [(60, 2), (200, 7), (2100, 6)])
def test_the_fit_is_the_minimum_of_the_plain_loss(related_rows, depth, length):
    states = related_rows(depth, length, states=21)
    weights = np.random.default_rng(0).uniform(0.1, 1, depth)
    blocks = fit_couplings(states, weights, penalty=2.0, tolerance=0, max_iterations=200)
    at_start = np.abs(plain_gradient(states, weights, np.zeros_like(blocks), 2.0)).max()
    assert np.abs(plain_gradient(states, weights, blocks, 2.0)).max() < 2e-3 * at_start


def test_two_unrelated_clades_do_not_derail_the_fit(related_rows):
    """Every column then predicts every other, and a first step overshoots by far."""
    random = np.random.default_rng(0)
    states = random.integers(20, size=(2, 90), dtype=np.uint8)[random.integers(2, size=500)]
    noisy = random.random(states.shape) < 0.05
    states[noisy] = related_rows(500, 90, states=21)[noisy]
    fit = {"states": states, "weights": np.ones(500), "penalty": 18.0}
    quick = fit_couplings(**fit, tolerance=0.002, max_iterations=100)
    converged = fit_couplings(**fit, tolerance=0, max_iterations=150)
    assert np.linalg.norm(quick - converged) < 0.3 * np.linalg.norm(converged)
