"""Committees of small networks, and how their votes become probabilities."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from protcontact.morf.channels import (
    PLACE_CHANNELS,
    PROFILE_CHANNELS,
    RESIDUE_CHANNELS,
    Residues,
    log_length,
    profile_channels,
    residue_channels,
)
from protcontact.morf.language import CONTEXT_CHANNELS, Context, motif_channels
from protcontact.morf.motifs import MotifCommittee
from protcontact.morf.settings import MoRFArchitecture
from protcontact.profile import Profile

_BLOCK = 512
_SMOOTHING = 3.0


class Committee(nn.Module):
    """Networks with one hidden layer, run together as one matrix product.

    A member has two outputs: the logit, and how the auxiliary proteins' labels differ from others.
    """

    centre: Tensor
    scale: Tensor

    def __init__(self, channels: int, members: int, hidden: int, generator: torch.Generator):
        super().__init__()
        first = torch.randn(members, hidden, channels, generator=generator)
        self.first = nn.Parameter(0.5 * first / channels**0.5)
        self.first_bias = nn.Parameter(torch.zeros(members, 1, hidden))
        self.second = nn.Parameter(0.01 * torch.randn(members, hidden, 2, generator=generator))
        self.second_bias = nn.Parameter(torch.zeros(members, 1, 2))
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))

    def standardise(self, sample: Tensor) -> None:
        """Set each channel's centre and scale from a sample of shape (residues, channels)."""
        self.centre.copy_(sample.mean(0))
        # The floor keeps a channel that hardly varies here from exploding on other proteins.
        self.scale.copy_(sample.std(0).clamp(min=0.01).where(sample.std(0) > 0, 1))

    def forward(self, channels: Tensor, kept: Tensor, kept_hidden: Tensor) -> Tensor:
        """Map (members, residues, channels) to (members, residues, 2), under dropout's masks."""
        scaled = (channels - self.centre).mul_(kept).div_(self.scale)
        hidden = functional.gelu(torch.baddbmm(self.first_bias, scaled, self.first.mT))
        return torch.baddbmm(self.second_bias, hidden * kept_hidden, self.second)

    @torch.no_grad()
    def vote(self, channels: Tensor, voters: Tensor | slice = slice(None)) -> NDArray[np.float32]:
        """Return the mean logit of `voters` along one protein, smoothed; shape (length,)."""
        first, second = self.first[voters], self.second[voters, :, 0].flatten()
        bias = self.first_bias[voters].flatten()
        sums = []
        for block in torch.split(channels, _BLOCK):
            scaled = (block.to(first) - self.centre) / self.scale
            sums.append(
                functional.gelu(functional.linear(scaled, first.flatten(0, 1), bias)) @ second
            )
        logits = torch.cat(sums) / len(first) + self.second_bias[voters, 0, 0].mean()
        return np.asarray(gaussian_filter1d(logits.cpu().numpy(), _SMOOTHING, mode="nearest"))


class MoRFNetwork(nn.Module):
    """The profile committee, a second that reads ESM-2 or convolves, and their calibration.

    Attributes
    ----------
    calibration : Tensor, shape (2, committees + 3)
        The weights of `evidence` in the final logit: with a profile, and for a bare sequence.
    """

    calibration: Tensor

    def __init__(self, architecture: MoRFArchitecture, language_width: int, seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        sizes = architecture.folds * architecture.repeats, architecture.hidden
        self.context = Context(language_width) if language_width else None
        width = PROFILE_CHANNELS + CONTEXT_CHANNELS * (language_width > 0)
        self.profile = Committee(width, *sizes, generator)
        width = language_width + PLACE_CHANNELS
        self.language = Committee(width, *sizes, generator) if language_width else None
        # Beside ESM-2, convolutions over the profile add nothing.
        self.motifs = (
            None
            if language_width
            else MotifCommittee(
                RESIDUE_CHANNELS, architecture.folds, architecture.hidden, generator
            )
        )
        # The plain mean of the votes. Training weighs all proteins alike, so a residue's odds fall
        # with its protein's length.
        self.register_buffer("calibration", torch.tensor([[0.5, 0.5, 0, -1, 0]] * 2))

    @property
    def committees(self) -> list[Committee | MotifCommittee]:
        """The two committees."""
        return [each for each in (self.profile, self.language, self.motifs) if each is not None]

    def channels(self, views: Sequence[Profile], states: Tensor | None) -> list[Tensor]:
        """Return each committee's input for profiles of one protein: (views, length, channels)."""
        described = [Residues.of(view) for view in views]
        profile = torch.from_numpy(np.stack(list(map(profile_channels, described))))
        if self.context is None or states is None:
            return [profile, torch.from_numpy(np.stack(list(map(residue_channels, described))))]
        context = self.context.channels(states).expand(*profile.shape[:-1], -1)
        return [torch.cat([profile, context], -1), motif_channels(states)[None]]

    def evidence(
        self, channels: Sequence[Tensor], voters: Tensor | slice = slice(None)
    ) -> NDArray[np.float32]:
        """Return each committee's vote, then the protein's log mean odds, its log length, and 1.

        The shape is (length, committees + 3). A strong site elsewhere in the protein counts against
        a weak one, as labelled proteins have few MoRFs each.
        """
        pairs = zip(self.committees, channels, strict=True)
        votes = [committee.vote(own, voters) for committee, own in pairs]
        length = len(votes[0])
        odds = np.logaddexp.reduce(np.mean(votes, axis=0, dtype=np.float64)) - np.log(length)
        constants = np.broadcast_to([odds, log_length(length), 1], (length, 3))
        return np.column_stack([*votes, constants]).astype(np.float32)

    def probabilities(self, evidence: NDArray[np.float32], bare: bool) -> NDArray[np.float32]:
        """Return the calibrated probabilities, shape (length,)."""
        return np.asarray(expit((evidence * self.calibration[int(bare)].cpu().numpy()).sum(axis=1)))
