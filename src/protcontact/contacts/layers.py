"""Residual blocks over residues and over pairs of residues."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from protcontact.contacts.settings import Architecture
from protcontact.contacts.strips import strips_of
from protcontact.learning.devices import large_tensor


def zeroed[Layer: nn.Module](layer: Layer) -> Layer:
    """Start a residual branch at zero, so that depth costs nothing early in training."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def _add_update(pairs: Tensor, update: Tensor, dropout: float, training: bool) -> Tensor:
    """Add, with dropout shared by rows: neighbouring pairs would fill in for a dropped one."""
    if not training:
        return update.add_(pairs) if torch.is_grad_enabled() else pairs.add_(update)
    return pairs + update * functional.dropout(torch.ones_like(update[:, :1]), dropout)


class Norm(nn.LayerNorm):
    """A layer norm that keeps its input's number format under autocast."""

    def forward(self, input: Tensor) -> Tensor:
        """Normalise the last axis."""
        return super().forward(input).to(input.dtype)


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
            zeroed(nn.Linear(channels, channels)),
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
        self.out = zeroed(nn.Linear(hidden, channels, bias=False))

    def forward(self, pairs: Tensor, convolved: Tensor) -> tuple[Tensor, Tensor]:
        """Add `convolved` and the update to `pairs`; return the result, raw and normalised."""
        pairs, left, right, gate = self.open(pairs, convolved)
        return self.close(pairs, left @ right, gate)

    def open(self, pairs: Tensor, convolved: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the sum, the two factors of the product over k, and its gate, for any rows."""
        pairs = _add_update(pairs, convolved, self.dropout, self.training)
        # Multiplying from the left puts channels first, as the product over k needs them.
        projected = self.project.weight @ self.norm(pairs).flatten(0, 2).T
        left, left_gate, right, right_gate, gate = projected.view(-1, *pairs.shape[:3]).chunk(5)
        return pairs, left * left_gate.sigmoid(), right * right_gate.sigmoid(), gate

    def close(self, pairs: Tensor, paths: Tensor, gate: Tensor) -> tuple[Tensor, Tensor]:
        """Add the product of the factors to the same rows."""
        paths = paths * ((paths * paths).mean(0) + 1e-4).rsqrt() * gate.sigmoid()
        update = self.out(paths.flatten(1).T).view(pairs.shape)
        pairs = _add_update(pairs, update, self.dropout, self.training)
        return pairs, self.next_norm(pairs)


class PairBlock(nn.Module):
    """Two 3 x 3 convolutions, the first of them dilated, then a triangle update."""

    def __init__(self, architecture: Architecture, dilation: int) -> None:
        super().__init__()
        width = architecture.channels
        self.first = nn.Conv2d(width, width, 3, padding=dilation, dilation=dilation, bias=False)
        self.second = zeroed(nn.Conv2d(width, width, 3, padding=1, bias=False))
        self.triangle = TriangleUpdate(width, architecture.triangle_channels, architecture.dropout)

    def forward(
        self, pairs: Tensor, normed: Tensor, room: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Update (batch, length, length, channels), given and returned raw and normalised.

        With the result of `room_for_strips`, both inputs are overwritten a few rows at a time.
        """
        if room is not None:
            return self._in_strips(pairs, normed, room)
        hidden = functional.silu(self.first(normed.permute(0, 3, 1, 2)), inplace=not self.training)
        updated: tuple[Tensor, Tensor] = self.triangle(
            pairs, self.second(hidden).permute(0, 2, 3, 1)
        )
        return updated

    def _in_strips(self, pairs: Tensor, normed: Tensor, room: Tensor) -> tuple[Tensor, Tensor]:
        strips, (left, right, gate, paths) = strips_of(pairs), room
        # Without gradients, `open` and `close` add to the rows of `pairs` in place.
        for rows in strips:
            opened = self.triangle.open(pairs[:, rows], self._convolved(normed, rows))
            _, left[:, :, rows], right[:, :, rows], gate[:, :, rows] = opened
        torch.matmul(left, right, out=paths)
        for rows in strips:
            closed = self.triangle.close(pairs[:, rows], paths[:, :, rows], gate[:, :, rows])
            _, normed[:, rows] = closed
        return pairs, normed

    def _convolved(self, normed: Tensor, rows: slice) -> Tensor:
        """Return some rows of the two convolutions' result."""
        top, bottom = max(rows.start - 1, 0), min(rows.stop + 1, normed.shape[1])
        hidden = functional.silu(_convolve_rows(self.first, normed, top, bottom), inplace=True)
        return _convolve_rows(self.second, hidden, rows.start - top, rows.stop - top)


def room_for_strips(pairs: Tensor, architecture: Architecture) -> Tensor | None:
    """Return memory for all blocks' triangle updates, or None if the map is to be updated whole."""
    if len(strips_of(pairs)) == 1:
        return None
    return large_tensor((4, architecture.triangle_channels, *pairs.shape[:3]), pairs)


def _convolve_rows(layer: nn.Conv2d, pairs: Tensor, top: int, bottom: int) -> Tensor:
    """Return what `layer` gives from row `top` to `bottom`, with channels last on both sides."""
    reach = layer.dilation[0]
    window = pairs[:, max(top - reach, 0) : bottom + reach]
    beyond = max(reach - top, 0), max(bottom + reach - pairs.shape[1], 0)
    if any(beyond):
        window = functional.pad(window, (0, 0, 0, 0, *beyond))
    channels_first = window.permute(0, 3, 1, 2)
    convolved = functional.conv2d(channels_first, layer.weight, padding=(0, reach), dilation=reach)
    return convolved.permute(0, 2, 3, 1)
