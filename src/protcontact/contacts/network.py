"""The network of the "msa" model: from an alignment's evidence to distance logits."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from protcontact.alphabet import GAP, STATES
from protcontact.contacts.bins import FINE_BINS
from protcontact.contacts.settings import Architecture
from protcontact.features.evidence import RESIDUE_CHANNELS

_NORMS = 3
_SUMMARIES = 2 * _NORMS + 3
_FAR = 48


def _zeroed(layer: nn.Linear | nn.Conv2d) -> nn.Module:
    """Start a residual branch at zero, so that depth costs nothing early in training."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _add_update(pairs: Tensor, update: Tensor, dropout: float, training: bool) -> Tensor:
    """Add, with dropout shared by rows: neighbouring pairs would fill in for a dropped one."""
    if not training:
        return update.add_(pairs)
    return pairs + update * functional.dropout(torch.ones_like(update[:, :1]), dropout)


class Norm(nn.LayerNorm):
    """A layer norm that keeps its input's number format under autocast."""

    def forward(self, input: Tensor) -> Tensor:
        """Normalise the last axis."""
        return super().forward(input).to(input.dtype)


class BlockReader(nn.Module):
    """Reduce each 21 x 21 block of a pair matrix to learned projections and a few norms."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Linear(STATES * STATES, channels, bias=False)
        nn.init.normal_(self.project.weight, std=0.5)

    def forward(self, strips: Iterable[Tensor], residues: Tensor) -> Tensor:
        """Map strips (batch, columns, 21, length, 21) to (batch, length, length, channels + 9)."""
        frequencies, query = residues[..., :STATES], residues[..., STATES : 2 * STATES]
        amino = (torch.arange(STATES, device=residues.device) < GAP).expand_as(frequencies)
        # Norms that weigh the amino acids alike, the rare ones more and the common ones more.
        emphasis = torch.stack([amino, amino / (frequencies + 0.03), amino * frequencies], dim=2)
        parts, start = [], 0
        for strip in strips:
            own = slice(start, start + strip.shape[1])
            parts.append(self.reduce(strip, emphasis[:, own], emphasis, query[:, own], query))
            start = own.stop
        projected, summaries = (torch.cat(part, dim=1) for part in zip(*parts, strict=True))
        return self.normalise(projected, summaries)

    def reduce(
        self,
        strip: Tensor,
        own_emphasis: Tensor,
        emphasis: Tensor,
        own_query: Tensor,
        query: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Return the projections and the raw summaries of one strip."""
        batch, columns, _, length, _ = strip.shape
        rows = strip.flatten(3)
        by_state = (batch, columns, -1, length, STATES)
        squares = (own_emphasis.to(strip.dtype) @ (rows * rows)).view(by_state)
        norms = (squares * emphasis.transpose(1, 2)[:, None]).sum(-1).sqrt()
        of_query = (own_query[:, :, None].to(strip.dtype) @ rows).view(by_state)
        of_query = (of_query * query[:, None, None]).sum(-1)
        of_gaps = strip[:, :, GAP:, :, GAP].float()
        summaries = torch.cat([norms, of_query, of_gaps], dim=2).transpose(2, 3)
        return self.project(strip.transpose(2, 3).flatten(3)), summaries

    def normalise(self, projected: Tensor, summaries: Tensor) -> Tensor:
        """Scale by the map's own mean norm, which depends on depth and length, and squash."""
        place = torch.arange(summaries.shape[1], device=summaries.device)
        off_diagonal = (place[:, None] != place)[..., None]
        summaries = summaries * off_diagonal
        typical = summaries[..., :_NORMS].mean((1, 2), keepdim=True) + 1e-5
        norms = summaries[..., :_NORMS] / typical
        row_means = norms.mean(2, keepdim=True)
        corrected = (norms - row_means * row_means.transpose(1, 2)) * off_diagonal
        spread = corrected.square().mean((1, 2), keepdim=True).sqrt() + 1e-2
        unit = off_diagonal / typical[..., :1]
        signed = summaries[..., _NORMS:] * unit
        scalars = torch.cat([norms, corrected / spread, signed, corrected[..., :1]], dim=-1)
        features = torch.cat(
            [projected * unit.to(projected.dtype), scalars.to(projected.dtype)], -1
        )
        # Like asinh, but several times faster on a processor.
        return features * (1 + features.abs()).rsqrt()


class ResidueBlock(nn.Module):
    """A dilated convolution along the sequence."""

    def __init__(self, channels: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = Norm(channels)
        self.update = nn.Sequential(
            nn.Linear(5 * channels, channels),
            nn.GELU(),
            nn.Dropout(2 * dropout),
            _zeroed(nn.Linear(channels, channels)),
        )

    def forward(self, residues: Tensor) -> Tensor:
        """Update (batch, length, channels)."""
        reach = 2 * self.dilation
        padded = functional.pad(self.norm(residues), (0, 0, reach, reach))
        windows = padded.unfold(1, 2 * reach + 1, 1)[..., :: self.dilation]
        update: Tensor = self.update(windows.flatten(2))
        return residues + update


class TriangleUpdate(nn.Module):
    """Let each pair (i, j) learn from the pairs (i, k) and (k, j), for every k.

    It holds all the memory-bound work between two blocks' convolutions, so that a compiler can
    fuse it.
    """

    def __init__(self, channels: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.norm, self.next_norm = Norm(channels), Norm(channels)
        self.project = nn.Linear(channels, 5 * hidden, bias=False)
        self.out = _zeroed(nn.Linear(hidden, channels, bias=False))

    def forward(self, pairs: Tensor, convolved: Tensor) -> tuple[Tensor, Tensor]:
        """Add `convolved` and the update to `pairs`; return the result, raw and normalised."""
        pairs = _add_update(pairs, convolved, self.dropout, self.training)
        length = pairs.shape[1]
        # Multiplying from the left puts channels first, as the product over k needs them.
        projected = self.project.weight @ self.norm(pairs).flatten(0, 2).T
        left, left_gate, right, right_gate, gate = projected.chunk(5)
        paths = torch.bmm(
            (left * left_gate.sigmoid()).view(-1, length, length),
            (right * right_gate.sigmoid()).view(-1, length, length),
        ).view_as(gate)
        paths = paths * ((paths * paths).mean(0) + 1e-4).rsqrt() * gate.sigmoid()
        update = self.out(paths.T).view_as(pairs)
        pairs = _add_update(pairs, update, self.dropout, self.training)
        return pairs, self.next_norm(pairs)


class PairBlock(nn.Module):
    """Two 3 x 3 convolutions, the first of them dilated, then a triangle update."""

    def __init__(self, architecture: Architecture, dilation: int) -> None:
        super().__init__()
        width = architecture.channels
        self.first = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation, bias=False)
        self.second = _zeroed(nn.Conv2d(width, width, 3, padding=1, bias=False))
        self.triangle = TriangleUpdate(width, architecture.triangle_channels, architecture.dropout)

    def forward(self, pairs: Tensor, normed: Tensor) -> tuple[Tensor, Tensor]:
        """Update (batch, length, length, channels), given and returned raw and normalised."""
        hidden = functional.silu(self.first(normed.permute(0, 3, 1, 2)), inplace=not self.training)
        updated: tuple[Tensor, Tensor] = self.triangle(
            pairs, self.second(hidden).permute(0, 2, 3, 1)
        )
        return updated


class ContactNetwork(nn.Module):
    """Predict distance logits from the tensors that `features.evidence.Evidence` gives."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        channels, dropout = architecture.channels, architecture.dropout
        self.covariance = BlockReader(architecture.covariance_channels)
        self.couplings = BlockReader(architecture.coupling_channels)
        read = architecture.covariance_channels + architecture.coupling_channels + 2 * _SUMMARIES
        self.residues = nn.Sequential(
            nn.Linear(RESIDUE_CHANNELS, channels),
            *(
                ResidueBlock(channels, 2 ** (block % 3), dropout)
                for block in range(architecture.residue_blocks)
            ),
            Norm(channels),
            nn.Linear(channels, 4 * channels),
        )
        self.separation = nn.Embedding(2 * _FAR + 1, channels)
        nn.init.normal_(self.separation.weight, std=0.2)
        self.mix = nn.Linear(read, channels)
        self.remix = nn.Linear(channels, channels)
        self.norm = Norm(channels)
        self.trunk = nn.ModuleList(
            PairBlock(architecture, 2 ** (block % 3)) for block in range(architecture.blocks)
        )
        self.head = nn.Linear(channels, FINE_BINS)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.mix.weight.device

    def forward(
        self, residues: Tensor, covariance: Iterable[Tensor], couplings: Iterable[Tensor]
    ) -> Tensor:
        """Return symmetric logits with shape (batch, length, length, fine bins)."""
        pairs = self.embed(
            self.residues(residues.to(self.mix.weight.dtype)),
            self.covariance(covariance, residues),
            self.couplings(couplings, residues),
        )
        normed = self.norm(pairs)
        for block in self.trunk:
            pairs, normed = block(pairs, normed)
        logits: Tensor = self.head(normed).float()
        return (logits + logits.transpose(1, 2)) / 2

    def compile_for_training(self) -> None:
        """Fuse the memory-bound layers. All blocks share one graph, for crops of any size."""
        triangles = [module for module in self.modules() if isinstance(module, TriangleUpdate)]
        for module in (self.norm, *triangles):
            module.compile(dynamic=True)

    def embed(self, residues: Tensor, covariance: Tensor, couplings: Tensor) -> Tensor:
        """Join residue and pair features into the first pair representation."""
        length = residues.shape[1]
        offsets = torch.arange(1 - length, length, device=residues.device)
        by_offset = self.separation(offsets.clamp(-_FAR, _FAR) + _FAR).to(residues.dtype)
        separation = by_offset.unfold(0, length, 1).flip(0).transpose(1, 2)
        row, column, left, right = residues.chunk(4, dim=-1)
        pairs: Tensor = self.mix(torch.cat([covariance, couplings], dim=-1)) + separation
        pairs = pairs + row[:, :, None] + column[:, None] + left[:, :, None] * right[:, None]
        update: Tensor = self.remix(functional.silu(pairs))
        return pairs + update
