"""DeepMetaPSICOV's network. The modules have the names that the authors' checkpoints use."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from protcontact.contacts.dmp.settings import DMPArchitecture
from protcontact.features.layout import PLANES

_POOL = 3
_KERNEL = 5


class InstanceNorm(nn.Module):
    """An affine instance norm for one map, which unlike torch's own stays channels-last."""

    def __init__(self, channels: int, scale: float = 1.0, shift: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full([channels], scale))
        self.bias = nn.Parameter(torch.full([channels], shift))

    def forward(self, maps: Tensor) -> Tensor:
        """Normalise each channel of (1, channels, length, length)."""
        weight, bias = self.weight.float(), self.bias.float()
        return torch.batch_norm(maps, weight, bias, None, None, True, 0.0, 1e-5, False)


class Maxout(nn.Module):
    """A 1 x 1 convolution, then the maximum of each three consecutive channels."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.lin = nn.Conv2d(len(PLANES), _POOL * channels, 1)

    def forward(self, strip: Tensor) -> Tensor:
        """Reduce (rows, length, 501) to (rows, length, channels)."""
        # With the pool as the outer axis, the maximum runs over contiguous channels.
        weight = self.lin.weight.view(-1, _POOL, len(PLANES)).transpose(0, 1).flatten(0, 1)
        bias = self.lin.bias
        pools = nn.functional.linear(
            strip.to(weight.device),
            weight,
            None if bias is None else bias.view(-1, _POOL).T.flatten(),
        )
        return pools.view(*strip.shape[:2], _POOL, -1).amax(2)


class DMPNetwork(nn.Module):
    """One network: from the 501 channels of one protein to contact logits."""

    def __init__(self, architecture: DMPArchitecture) -> None:
        super().__init__()
        width = architecture.channels
        self.redim = Maxout(width)
        self.firstnorm = InstanceNorm(width)
        self.resblocks = nn.ModuleList()
        for dilation in architecture.dilations:
            # Quiet residual branches, and below an output at the odds of a contact, save epochs.
            for scale in 1.0, 0.2:
                reach = dilation * (_KERNEL // 2)
                convolution = nn.Conv2d(width, width, _KERNEL, padding=reach, dilation=dilation)
                self.resblocks.extend([convolution, InstanceNorm(width, scale)])
        self.outlayer = nn.Conv2d(width, 1, 1)
        self.lastnorm = InstanceNorm(1, scale=2.0, shift=-4.5)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.xavier_uniform_(module.weight)
        self.to(memory_format=torch.channels_last)

    def forward(self, reduced: Tensor) -> Tensor:
        """Map the output of `redim`, (length, length, channels), to logits (length, length)."""
        maps = self.firstnorm(reduced[None].permute(0, 3, 1, 2))
        layers = iter(self.resblocks)
        for first, first_norm, second, second_norm in zip(*[layers] * 4, strict=True):
            hidden = first_norm(first(maps)).relu_()
            maps = second_norm(second(hidden)).add_(maps).relu_()
        logits: Tensor = self.lastnorm(self.outlayer(maps).float())
        return logits[0, 0]

    def far_taps(self, length: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield each kernel with a mask of the taps that chains of `length` hardly ever reach."""
        for layer in self.resblocks:
            if isinstance(layer, nn.Conv2d):
                offsets = (torch.arange(_KERNEL) - _KERNEL // 2).abs() * layer.dilation[0]
                far = (offsets > 0.75 * length).to(layer.weight.device)
                if far.any():
                    yield layer.weight, far[:, None] | far


class DMPEnsemble(nn.Module):
    """The mean of several networks' probabilities, and of the pairs (i, j) and (j, i)."""

    def __init__(self, networks: Iterable[DMPNetwork]) -> None:
        super().__init__()
        self.networks = nn.ModuleList(networks)

    @property
    def members(self) -> list[DMPNetwork]:
        """The networks."""
        return [network for network in self.networks if isinstance(network, DMPNetwork)]

    def forward(self, strips: Iterable[Tensor]) -> Tensor:
        """Map the strips (rows, length, 501) of one protein to probabilities (length, length)."""
        dtype = self.members[0].outlayer.weight.dtype
        strips = (strip.to(dtype) for strip in strips)
        reduced = [[member.redim(strip) for member in self.members] for strip in strips]
        maps = [
            member(torch.cat([each.pop(0) for each in reduced])).sigmoid()
            for member in self.members
        ]
        mean = torch.stack(maps).mean(0)
        return (mean + mean.T) / 2
