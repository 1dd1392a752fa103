"""What the committees read of ESM-2's states, which have shape (length, width)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from protcontact.morf.channels import place_channels, window_means

_COMPONENTS = 24
_REACHES = (2, 6, 15, 40, 5000)
_WINDOW = 5

CONTEXT_CHANNELS = _COMPONENTS * len(_REACHES)


class Context(nn.Module):
    """Means of the states' principal components over windows of many sizes."""

    centre: Tensor
    axes: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, _COMPONENTS))

    def fit(self, proteins: Sequence[Tensor]) -> None:
        """Find the axes along which stretches of seven residues differ most."""
        stride = 1 + sum(map(len, proteins)) // 60_000
        means = (window_means(states.numpy(), 3)[::stride].copy() for states in proteins)
        sample = torch.cat([torch.from_numpy(each) for each in means])
        centre, scale = sample.mean(0), sample.std(0, correction=0) + 1e-3
        sample = (sample - centre) / scale
        axes = torch.linalg.eigh((sample.T @ sample).double()).eigenvectors[:, -_COMPONENTS:]
        self.centre.copy_(centre)
        self.axes.copy_(axes.flip(1) / scale[:, None])

    def channels(self, states: Tensor) -> Tensor:
        """Return shape (length, CONTEXT_CHANNELS), on the processor."""
        components = (states.to(self.axes) - self.centre) @ self.axes
        return torch.from_numpy(window_means(components.cpu().numpy(), *_REACHES))


def motif_channels(states: Tensor) -> Tensor:
    """Return each channel's smoothed local maximum, which a few residues can set, and the place."""
    peaks = functional.max_pool1d(states.T.float(), _WINDOW, 1, _WINDOW // 2)
    means = functional.avg_pool1d(peaks, _WINDOW, 1, _WINDOW // 2, count_include_pad=False)
    return torch.cat([means.T, torch.from_numpy(place_channels(len(states)))], 1)
