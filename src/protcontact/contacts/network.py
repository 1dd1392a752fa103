"""The network of the "msa" and "esm" models: from an alignment's evidence to distance logits."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from protcontact.contacts.bins import FINE_BINS
from protcontact.contacts.block_reader import SUMMARIES, BlockReader, read_blocks
from protcontact.contacts.language import LanguageReader, LanguageShape, Reading
from protcontact.contacts.layers import (
    Norm,
    PairBlock,
    ResidueBlock,
    TriangleUpdate,
    room_for_strips,
)
from protcontact.contacts.settings import Architecture
from protcontact.contacts.strips import from_strips
from protcontact.features.evidence import RESIDUE_CHANNELS

Blocks = tuple[Iterable[Tensor], Iterable[Tensor]] | None
"""Tiles of the covariance and of the couplings. None stands for a lone sequence's zeros."""

_FAR = 48


class ContactNetwork(nn.Module):
    """Predict distance logits from the tensors that `features.evidence.Evidence` gives."""

    def __init__(self, architecture: Architecture, language: LanguageShape | None = None) -> None:
        super().__init__()
        self.architecture = architecture
        channels, dropout = architecture.channels, architecture.dropout
        self.covariance = BlockReader(architecture.covariance_channels)
        self.couplings = BlockReader(architecture.coupling_channels)
        read = architecture.covariance_channels + architecture.coupling_channels + 2 * SUMMARIES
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
        self.language = LanguageReader(language, channels) if language else None
        self.to(memory_format=torch.channels_last)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.mix.weight.device

    def forward(self, residues: Tensor, blocks: Blocks, reading: Reading | None = None) -> Tensor:
        """Return symmetric logits with shape (batch, length, length, fine bins)."""
        return self.refine(residues, mix_blocks([self], residues, blocks).pop(), reading)

    def refine(self, residues: Tensor, mixed: Tensor | None, reading: Reading | None) -> Tensor:
        """Return the logits, given this network's share of `mix_blocks`."""
        pairs = self.embed(residues, mixed, reading)
        del mixed, reading
        normed = from_strips(lambda rows: self.norm(pairs[:, rows]), pairs)
        room = None if self.training else room_for_strips(pairs, self.architecture)
        for block in self.trunk:
            pairs, normed = block(pairs, normed, room)
        del room
        logits: Tensor = self.head(normed)
        return logits.float().add(logits.transpose(1, 2)).div_(2)

    def compile_for_training(self) -> None:
        """Fuse the memory-bound layers. All blocks share one graph, for crops of any size."""
        triangles = [module for module in self.modules() if isinstance(module, TriangleUpdate)]
        for module in (self.norm, *triangles):
            module.compile(dynamic=True)

    def embed(self, residues: Tensor, mixed: Tensor | None, reading: Reading | None) -> Tensor:
        """Join residue and pair features into the first pair representation."""
        batch, length, _ = residues.shape
        given = self.mix.bias.expand(batch, length, length, -1) if mixed is None else mixed
        first, *others = self.residues
        residues = first(residues.to(self.mix.weight.dtype))
        if self.language is not None and reading is not None:
            of_residues, of_pairs = self.language(reading)
            residues, given = residues + of_residues, of_pairs.add_(given)
        for layer in others:
            residues = layer(residues)
        offsets = torch.arange(1 - length, length, device=residues.device)
        by_offset = self.separation(offsets.clamp(-_FAR, _FAR) + _FAR).to(residues.dtype)
        last_row_first = by_offset.unfold(0, length, 1).transpose(1, 2)
        row, column, left, right = residues.chunk(4, dim=-1)

        def joined(rows: slice) -> Tensor:
            pairs = row[:, rows, None] + column[:, None]
            pairs.addcmul_(left[:, rows, None], right[:, None])
            pairs.add_(last_row_first[length - rows.stop : length - rows.start].flip(0))
            pairs.add_(given[:, rows])
            remixed: Tensor = self.remix(functional.silu(pairs))
            return remixed.add_(pairs)

        return from_strips(joined, residues)


def mix_blocks(
    networks: Sequence[ContactNetwork], residues: Tensor, blocks: Blocks
) -> list[Tensor | None]:
    """Return what each network makes of the blocks, which are costly and can be read only once."""
    if blocks is None:
        return [None] * len(networks)
    covariance = read_blocks([each.covariance for each in networks], blocks[0], residues)
    couplings = read_blocks([each.couplings for each in networks], blocks[1], residues)

    def mixed(network: ContactNetwork, *maps: Tensor) -> Tensor:
        return from_strips(
            lambda rows: network.mix(torch.cat([each[:, rows] for each in maps], -1)), residues
        )

    return list(map(mixed, networks, covariance, couplings, strict=True))
