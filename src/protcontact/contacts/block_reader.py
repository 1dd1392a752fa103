"""The network's first step: from 441 numbers for each pair of columns to a few."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from protcontact.alphabet import GAP, STATES

_NORMS = 3
SUMMARIES = 2 * _NORMS + 3
"""How many fixed features of a block follow its learned projections."""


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
