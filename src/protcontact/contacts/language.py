"""The part of the contact network that reads a language model."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import attrs
import torch
from torch import Tensor, nn
from torch.nn import functional

from protcontact.contacts.layers import Norm, zeroed
from protcontact.contacts.strips import from_strips
from protcontact.features.esm import Layer
from protcontact.learning.devices import large_tensor

_LAYERS_AT_ONCE = 4
_STATE_CHANNELS = 256
_STATE_DROPOUT = 0.25
# Attention under 1 / 500 is background; above it, ratios matter.
_ATTENTION_SCALE = 500
_NONLOCAL = 12
# The reader starts at zero beside a trained trunk. This lets it catch up at the same learning rate.
_GAIN = 5


@attrs.frozen(kw_only=True)
class LanguageShape:
    """Which ESM-2 a network reads: its name or folder, and its layers, heads and channels."""

    name: str = attrs.field(eq=False)
    depth: int
    heads: int
    width: int


class Reading(NamedTuple):
    """Linear summaries of a language model's layers, which can be averaged.

    Attributes
    ----------
    residues : (batch, length, 256)
    pairs : (batch, length, length, channels)
    seen : broadcasts to (batch, length, length, 1)
        Whether the language model saw the two residues together.
    """

    residues: Tensor
    pairs: Tensor
    seen: Tensor


class LanguageReader(nn.Module):
    """Turn ESM-2's attention and states into updates of the residue and pair representations."""

    def __init__(self, shape: LanguageShape, channels: int) -> None:
        super().__init__()
        self.shape = shape
        self.mixture = nn.Parameter(torch.linspace(-0.4, 0, shape.depth))
        self.states = nn.Linear(shape.width, _STATE_CHANNELS)
        self.heads = nn.Embedding(shape.depth * shape.heads, channels)
        nn.init.normal_(self.heads.weight, std=0.01)
        self.join = nn.Linear(2 * channels, channels)
        self.norm = Norm(channels)
        self.to_residues = zeroed(nn.Linear(_STATE_CHANNELS + 2 * channels, channels))
        self.to_pairs = zeroed(nn.Linear(channels, channels))

    def read(self, layers: Iterator[Layer]) -> Reading:
        """Reduce a few layers at a time, so that memory never holds all the attention maps."""
        shares = iter((10 * self.mixture).softmax(0))
        pairs = states = room = self.mixture.new_zeros(())
        for projection in torch.split(self.heads.weight, _LAYERS_AT_ONCE * self.shape.heads):
            for index, layer in enumerate(islice(layers, _LAYERS_AT_ONCE)):
                maps = layer.attention.transpose(0, 1)
                # Only the gradient needs each group's features kept.
                if index == 0 and (room.ndim == 0 or torch.is_grad_enabled()):
                    room = large_tensor((_LAYERS_AT_ONCE, *maps.shape), maps)
                torch.mul(maps, _ATTENTION_SCALE, out=room[index]).log1p_()
                scaled = functional.layer_norm(layer.states, [self.shape.width])
                states = states + next(shares) * scaled
            features = room.flatten(0, 1)[: len(projection)].flatten(1).T
            if pairs.ndim == 0:
                pairs = features.to(projection) @ projection
            else:
                pairs.addmm_(features.to(pairs), projection.to(pairs))
        states = functional.dropout(states.to(pairs.dtype), _STATE_DROPOUT, self.training)
        return Reading(
            self.states(states), pairs.view(*maps.shape[1:], -1), pairs.new_ones(1, 1, 1, 1)
        )

    def forward(self, reading: Reading) -> tuple[Tensor, Tensor]:
        """Return what to add to the residues and to the pairs."""
        batch, length, _ = reading.residues.shape
        seen = reading.seen.expand(batch, length, length, 1)
        place, peaks = torch.arange(length, device=seen.device), []

        def update(rows: slice) -> Tensor:
            both_ways = torch.cat(
                [reading.pairs[:, rows], reading.pairs.transpose(1, 2)[:, rows]], 3
            )
            pairs = functional.silu(self.norm(self.join(both_ways))).mul_(seen[:, rows])
            # Whether a residue, or the chain, has any distant partner tells how sure ESM-2 is.
            distant = (place[rows, None] - place).abs() >= _NONLOCAL
            peaks.append((pairs * distant[..., None]).amax(2))
            change: Tensor = self.to_pairs(pairs)
            return change.mul_(_GAIN * seen[:, rows])

        of_pairs = from_strips(update, seen)
        sureness = torch.cat(peaks, 1)
        of_chain = sureness.mean(1, keepdim=True).expand_as(sureness)
        joined = torch.cat([functional.gelu(reading.residues), sureness, of_chain], 2)
        return self.to_residues(joined) * reading.seen.amax(2), of_pairs
