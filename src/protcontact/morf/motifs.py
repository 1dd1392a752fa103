"""A committee of convolutional networks, which learn to rank the residues within a protein."""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn
from torch.nn import functional

_TAPS = 5
_REACHES = (4, 15, 50)
_MARGIN = _REACHES[-1] + _TAPS // 2
_BLOCK = 512
_SMOOTHING = 2.0


class MotifCommittee(nn.Module):
    """Each member finds short patterns, then weighs them against their surroundings.

    As in `Committee`, the outputs are the logit and how the auxiliary labels differ.
    """

    def __init__(self, channels: int, members: int, hidden: int, generator: torch.Generator):
        super().__init__()
        inputs = (channels, _TAPS * hidden, (1 + len(_REACHES)) * hidden, hidden)
        outputs = (hidden, hidden, hidden, 2)
        self.weights, self.biases = nn.ParameterList(), nn.ParameterList()
        for rows, columns in zip(inputs, outputs, strict=True):
            start = torch.randn(members, rows, columns, generator=generator) / (3 * rows) ** 0.5
            self.weights.append(nn.Parameter(start))
            self.biases.append(nn.Parameter(torch.zeros(members, 1, columns)))

    def forward(self, channels: Tensor, dropout: float = 0.0) -> Tensor:
        """Map (members, windows, length, channels) to (members, windows, length, 2)."""

        def layer(index: int, inputs: Tensor) -> Tensor:
            outputs = torch.baddbmm(self.biases[index], inputs.flatten(1, 2), self.weights[index])
            return outputs.view(*inputs.shape[:3], -1)

        def dropped(values: Tensor) -> Tensor:
            """Drop whole channels of a window: a neighbour would fill in for a single residue."""
            if not dropout:
                return values
            return values * functional.dropout(torch.ones_like(values[:, :, :1]), dropout)

        length = channels.shape[2]
        hidden = functional.gelu(layer(0, dropped(channels)))
        padded = functional.pad(hidden, (0, 0, _TAPS // 2, _TAPS // 2))
        taps = torch.cat([padded[:, :, tap : tap + length] for tap in range(_TAPS)], dim=-1)
        hidden = hidden + dropped(functional.gelu(layer(1, taps)))
        surroundings = torch.cat([hidden, *_window_means(hidden)], dim=-1)
        return layer(3, functional.gelu(layer(2, dropped(surroundings))))

    @torch.no_grad()
    def vote(self, channels: Tensor, voters: Tensor | slice = slice(None)) -> NDArray[np.float32]:
        """Return the mean logit of `voters` along one protein, smoothed; shape (length,)."""
        members, parts = len(self.weights[0]), []
        for start in range(0, len(channels), _BLOCK):
            before = min(start, _MARGIN)
            block = channels[start - before : start + _BLOCK + _MARGIN].to(self.weights[0])
            logits = self(block.expand(members, 1, -1, -1))[:, 0, before : before + _BLOCK, 0]
            parts.append(logits[voters if isinstance(voters, slice) else voters[:members]].mean(0))
        votes = torch.cat(parts).cpu().numpy()
        return np.asarray(gaussian_filter1d(votes, _SMOOTHING, mode="nearest"))


def _window_means(values: Tensor) -> list[Tensor]:
    length, far = values.shape[2], _REACHES[-1]
    rows = torch.arange(length, device=values.device)[:, None]
    sums, means = functional.pad(values.float(), (0, 0, far + 1, far)).cumsum(2), []
    for reach in _REACHES:
        total = sums.narrow(2, far + reach + 1, length) - sums.narrow(2, far - reach, length)
        inside = rows.clamp(max=reach) + rows.flip(0).clamp(max=reach) + 1
        means.append((total * (1 / inside.float())).to(values.dtype))
    return means
