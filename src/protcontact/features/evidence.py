"""What the contact network sees of an alignment, for training and prediction alike."""

import math
import zlib
from collections.abc import Iterator
from itertools import combinations_with_replacement

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protcontact.alphabet import GAP, STATES
from protcontact.kernels.counts import column_counts, covariance_matrix
from protcontact.kernels.identity import mismatch_limit, sequence_weights

RESIDUE_CHANNELS = 3 * STATES + 4
"""The first 21 are the frequencies and the next 21 are the query."""
MOST_ROWS = 30_000
"""Weighing rows takes time in their number squared, and more of them add next to nothing."""

_IDENTITY = 0.8
_RIDGE = 4.5
# Training holds no deeper alignments, so a larger value would tell the network nothing it knows.
_MEFF_CEILING = 2000.0
# Tiles of one size, since torch compiles and keeps a kernel for each shape of product.
_TILE = 48
_GPU_TILE = 384
_GPU_DUAL_ROWS = 4096
_LARGE_MATRIX = 3500
_Tiles = list[tuple[slice, slice]]


@attrs.frozen(eq=False)
class Evidence:
    """A weighted alignment with its per-residue features.

    Attributes
    ----------
    states : (depth, length)
        Amino acids and gaps; unknown letters count as gaps.
    weights : (depth,)
    residues : (length, RESIDUE_CHANNELS)
    """

    states: NDArray[np.uint8]
    weights: NDArray[np.float64]
    residues: NDArray[np.float32]

    @classmethod
    def of(cls, states: NDArray[np.uint8]) -> "Evidence":
        """Weigh and summarise rows of states, the query first."""
        states = np.minimum(states, GAP, order="C")
        length = states.shape[1]
        weights = sequence_weights(states, mismatch_limit(_IDENTITY, length))
        meff = weights.sum()
        frequencies = column_counts(states, weights) / meff
        # Close homologues say more about the query's own structure than distant ones.
        identity = np.count_nonzero(states == states[0], axis=1) / length
        nearness = weights * identity**4
        near_frequencies = column_counts(states, nearness) / nearness.sum()
        entropy = -(frequencies * np.log(frequencies + 1e-9)).sum(axis=1) / math.log(STATES)
        column_meff = np.minimum(meff * (1 - frequencies[:, GAP]), _MEFF_CEILING)
        residues = np.column_stack(
            [
                frequencies,
                np.eye(STATES)[states[0]],
                np.sqrt(near_frequencies),
                entropy,
                np.log1p(column_meff) / 4,
                np.full(length, math.log(min(meff, _MEFF_CEILING)) / 4),
                np.full(length, (weights * identity).sum() / meff),
            ]
        )
        return cls(states, weights, residues.astype(np.float32))

    def blocks(
        self, device: torch.device, dtype: torch.dtype
    ) -> tuple[Iterator[Tensor], Iterator[Tensor]]:
        """Return the covariance and the direct couplings, lazily, in square tiles.

        With C the covariance of the 21 L indicator variables and r = 4.5 / sqrt(Meff), the direct
        couplings are C (C + r I)^-1 = I - r (C + r I)^-1. Both are symmetric, so only the tiles
        of the upper triangle come, row by row, each with the shape (rows, 21, columns, 21). Blocks
        on the diagonal are not defined.
        """
        depth, length = self.states.shape
        tiles = _upper_tiles(length, tile_side(device))
        ridge = _RIDGE / math.sqrt(self.weights.sum())
        if solves_in_row_space(depth, length, device):
            rows = self._centred_rows(device)
            gram = rows @ rows.T
            gram.diagonal().add_(ridge)
            factor = torch.linalg.cholesky_ex(gram).L
            whitened = torch.linalg.solve_triangular(factor, rows, upper=False)
            return _products(rows.to(dtype), tiles), _products(whitened.to(dtype), tiles)
        return self._counted(ridge, tiles, device, dtype)

    def _centred_rows(self, device: torch.device) -> Tensor:
        """Return X, with shape (depth, 21 length), for which C is the product of X' and X."""

        def moved(array: NDArray[np.generic]) -> Tensor:
            tensor = torch.from_numpy(array)
            staged = tensor.pin_memory() if device.type == "cuda" else tensor
            return staged.to(device, non_blocking=True)

        roots = moved(np.sqrt(self.weights / self.weights.sum()).astype(np.float32))[:, None, None]
        rows = roots * moved(-self.residues[:, :STATES])
        places = moved(self.states).long()[..., None]
        return rows.scatter_add_(2, places, roots.expand_as(places)).flatten(1)

    def _counted(
        self, ridge: float, tiles: _Tiles, device: torch.device, dtype: torch.dtype
    ) -> tuple[Iterator[Tensor], Iterator[Tensor]]:
        def count() -> Tensor:
            matrix = covariance_matrix(self.states, self.weights, mirror=True)
            return torch.from_numpy(matrix).to(device)

        # The couplings overwrite the covariance's matrix, if it has been read by then.
        spare: list[Tensor] = []

        def covariance() -> Iterator[Tensor]:
            matrix = count()
            # Copies, so that no tile keeps the whole matrix alive.
            yield from (_as_blocks(matrix[tile]).to(dtype, copy=True) for tile in tiles)
            spare.append(matrix)

        def couplings() -> Iterator[Tensor]:
            matrix = spare.pop() if spare else count()
            matrix.diagonal().add_(ridge)
            yield from (_as_blocks(-ridge * tile).to(dtype) for tile in _inverse(matrix, tiles))

        return covariance(), couplings()


def sample_rows(states: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Keep the query and `MOST_ROWS` distinct rows at most, whatever their order."""
    if len(states) <= MOST_ROWS:
        return states
    checksums = np.fromiter((zlib.crc32(row.data) for row in states), np.uint32, len(states))
    _, rows = np.unique(checksums, return_index=True)
    return states.take(np.concatenate([[0], rows[rows > 0][: MOST_ROWS - 1]]), axis=0)


def solves_in_row_space(depth: int, length: int, device: torch.device) -> bool:
    """Whether a (depth, depth) system gives the direct couplings faster than a (21 L, 21 L) one."""
    if device.type == "cuda" and depth <= _GPU_DUAL_ROWS:
        return True
    return depth <= (7 if STATES * length < _LARGE_MATRIX else 4) * length


def tile_side(device: torch.device) -> int:
    """Return how many residues the tiles of `Evidence.blocks` span at most."""
    return _GPU_TILE if device.type == "cuda" else _TILE


def _inverse(matrix: Tensor, tiles: _Tiles) -> Iterator[Tensor]:
    """Yield the tiles of the inverse, and leave nothing of `matrix`."""
    # SciPy is twice as fast, but takes 0.3 s to import, and its idle threads then hold up torch's
    # for 0.1 s.
    if matrix.is_cpu and len(matrix) >= _LARGE_MATRIX:
        from protcontact.kernels.inverse import invert_in_place

        invert_in_place(matrix.numpy(), mirror=True)
        yield from (matrix[tile] for tile in tiles)
        return
    # torch's own inverse holds three more matrices. From any place on, the inverse depends only on
    # the rest of the factor, so it can be made one row of tiles at a time.
    factor = torch.linalg.cholesky(matrix.T, out=matrix.T)
    for rows, columns in tiles:
        if rows == columns:
            rest = factor[rows.start :, rows.start :]
            panel = rest.new_zeros(rest[: rows.stop - rows.start].shape)
            panel.diagonal().fill_(1)
            torch.linalg.solve_triangular(rest, panel.T, upper=False, out=panel.T)
            torch.linalg.solve_triangular(rest.T, panel.T, upper=True, out=panel.T)
        yield panel[:, columns.start - rows.start : columns.stop - rows.start]


def _upper_tiles(length: int, side: int) -> _Tiles:
    """Return the spans of indicator variables that make each tile of `side` residues."""
    spans = [slice(STATES * start, STATES * (start + side)) for start in range(0, length, side)]
    return list(combinations_with_replacement(spans, 2))


def _products(rows: Tensor, tiles: _Tiles) -> Iterator[Tensor]:
    return (_as_blocks(rows[:, one].T @ rows[:, other]) for one, other in tiles)


def _as_blocks(tile: Tensor) -> Tensor:
    return tile.view(len(tile) // STATES, STATES, -1, STATES)
