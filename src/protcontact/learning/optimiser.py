"""Muon (Jordan et al., 2024) for hidden matrices, and Adam for all other parameters."""

from collections import defaultdict
from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Optimiser:
    """Step all of a network's parameters. Matrices of one shape are handled as one batch.

    Attributes
    ----------
    state : dict of Tensor
        All that must be saved, and copied back, to resume.
    """

    def __init__(
        self, network: nn.Module, hidden: Collection[nn.Parameter], dtype: torch.dtype
    ) -> None:
        self._dtype = dtype
        groups: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in hidden:
            groups[matrix.shape].append(matrix)
        self._groups = list(groups.values())
        taken = {id(matrix) for matrix in hidden}
        self._others: list[Tensor] = [p for p in network.parameters() if id(p) not in taken]
        self._momenta = [
            group[0].new_zeros(len(group), *group[0].flatten(1).shape) for group in self._groups
        ]
        self._means = [torch.zeros_like(other) for other in self._others]
        self._squares = [torch.zeros_like(other) for other in self._others]
        self._counts = [torch.zeros((), dtype=torch.float32) for _ in self._others]
        buffers = self._momenta + self._means + self._squares + self._counts
        self.state = {str(index): buffer for index, buffer in enumerate(buffers)}

    @torch.no_grad()
    def step(self, rate: float, weight_decay: float) -> None:
        """Apply the gradients. Both methods' updates have the same size for a given `rate`."""
        for group, momentum in zip(self._groups, self._momenta, strict=True):
            gradients = torch.stack([_gradient(matrix) for matrix in group]).flatten(2)
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalise(gradients.lerp_(momentum, _MOMENTUM).to(self._dtype))
            size = 0.2 * max(momentum.shape[1:]) ** 0.5
            shaped = updates.float().reshape(len(group), *group[0].shape)
            stacked = torch.stack(group).mul_(1 - rate * weight_decay)
            torch._foreach_copy_(group, stacked.add_(shaped, alpha=-rate * size).unbind())
        adam(
            self._others,
            grads=[_gradient(other) for other in self._others],
            exp_avgs=self._means,
            exp_avg_sqs=self._squares,
            max_exp_avg_sqs=[],
            state_steps=self._counts,
            foreach=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.98,
            lr=rate,
            weight_decay=0.0,
            eps=1e-8,
            maximize=False,
        )


def _gradient(parameter: Tensor) -> Tensor:
    if parameter.grad is None:
        return torch.zeros_like(parameter)
    return parameter.grad.nan_to_num_(0, 0, 0)


def _orthogonalise(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices
