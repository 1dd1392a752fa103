"""The network's distance bins, which nest in CASP's ten."""

import torch
from torch import Tensor

_EDGES = (*range(4, 21), 22, 24, 28, 32)
_CASP_EDGES = tuple(range(4, 21, 2))

FINE_BINS = len(_EDGES) + 1
CONTACT_BINS = _EDGES.index(8) + 1
"""How many of the fine bins lie under 8 A."""


def fine_bins(distances: Tensor) -> Tensor:
    """Return the bin of each distance in angstroms."""
    edges = torch.tensor(_EDGES, dtype=distances.dtype).to(distances.device, non_blocking=True)
    return torch.bucketize(distances, edges, right=True)


def casp_distribution(probabilities: Tensor) -> Tensor:
    """Sum probabilities over the fine bins, on the last axis, into CASP's ten."""
    coarse = [sum(edge <= lower for edge in _CASP_EDGES) for lower in (0, *_EDGES)]
    return probabilities @ torch.eye(len(_CASP_EDGES) + 1).to(probabilities)[coarse]
