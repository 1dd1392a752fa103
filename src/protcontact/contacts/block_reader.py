"""The network's first step: from 441 numbers for each pair of columns to a few."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from protcontact.alphabet import GAP, STATES
from protcontact.contacts.strips import from_strips
from protcontact.learning.devices import large_tensor

_NORMS = 3
SUMMARIES = 2 * _NORMS + 3
"""How many fixed features of a block follow its learned projections."""


class BlockReader(nn.Module):
    """The learned projections of each 21 x 21 block of a pair matrix."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = nn.Linear(STATES * STATES, channels, bias=False)
        nn.init.normal_(self.project.weight, std=0.5)


def read_blocks(
    readers: Sequence[BlockReader], tiles: Iterable[Tensor], residues: Tensor
) -> list[Tensor]:
    """Return each reader's features of a symmetric matrix: (batch, length, length, channels + 9).

    The tiles are those of `Evidence.blocks`, with an axis for the batch in front.
    """
    weights = [reader.project.weight for reader in readers]
    projected, summaries = _reduce(tiles, torch.cat(weights), residues)
    units, scalars = (part.to(projected.dtype) for part in _scales(summaries))

    def features(own: Tensor) -> Tensor:
        def squashed(rows: slice) -> Tensor:
            joined = torch.cat([own[:, rows] * units[:, rows], scalars[:, rows]], -1)
            # Like asinh, but several times faster on a processor.
            return joined * (1 + joined.abs()).rsqrt()

        return from_strips(squashed, own)

    return [features(own) for own in torch.split(projected, list(map(len, weights)), -1)]


def _reduce(tiles: Iterable[Tensor], weight: Tensor, residues: Tensor) -> tuple[Tensor, Tensor]:
    """Return every block's projections and raw summaries, from the upper triangle alone."""
    batch, length, _ = residues.shape
    frequencies, query = residues[..., :STATES], residues[..., STATES : 2 * STATES]
    amino = (torch.arange(STATES, device=residues.device) < GAP).expand_as(frequencies)
    # Norms that weigh the amino acids alike, the rare ones more and the common ones more.
    emphasis = torch.stack([amino, amino / (frequencies + 0.03), amino * frequencies], dim=2)
    of_transposed = weight.view(-1, STATES, STATES).mT.flatten(1)
    summaries, top, left = residues.new_empty(batch, length, length, _NORMS + 2), 0, 0
    for tile in tiles:
        rows, columns = slice(top, top + tile.shape[1]), slice(left, left + tile.shape[3])
        blocks = tile.transpose(2, 3).flatten(3)
        upper = functional.linear(blocks, weight)
        if left == 0:  # only now is the number format known, which autocast may choose
            projected = large_tensor((batch, length, length, len(weight)), upper)
        summary = _summarise(tile, emphasis, query, rows, columns)
        projected[:, rows, columns], summaries[:, rows, columns] = upper, summary
        if left > top:
            projected[:, columns, rows] = functional.linear(blocks, of_transposed).transpose(1, 2)
            summaries[:, columns, rows] = summary.transpose(1, 2)
        top, left = (top, columns.stop) if columns.stop < length else (rows.stop, rows.stop)
    return projected, summaries


def _summarise(
    tile: Tensor, emphasis: Tensor, query: Tensor, rows: slice, columns: slice
) -> Tensor:
    """Return each block's norms, and its entries for the query and for two gaps."""
    flat, by_state = tile.flatten(3), (*tile.shape[:2], -1, *tile.shape[3:])
    squares = (emphasis[:, rows].to(tile.dtype) @ (flat * flat)).view(by_state)
    norms = (squares * emphasis[:, None, columns].transpose(2, 3)).sum(-1).sqrt()
    of_query = (query[:, rows, None].to(tile.dtype) @ flat).view(by_state)
    of_query = (of_query * query[:, None, None, columns]).sum(-1)
    of_gaps = tile[:, :, GAP:, :, GAP].float()
    return torch.cat([norms, of_query, of_gaps], dim=2).transpose(2, 3)


def _scales(summaries: Tensor) -> tuple[Tensor, Tensor]:
    """Return a factor for the projections, and the fixed features.

    Both are relative to the map's own mean norm, which depends on depth and length.
    """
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
    return unit, torch.cat([norms, corrected / spread, signed, corrected[..., :1]], dim=-1)
