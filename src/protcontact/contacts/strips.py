"""Maps over pairs of residues, made a few rows at a time.

A strip's temporary tensors fit in the processor's cache and reuse the last strip's memory. Those of
a whole map are new memory, which takes longer to touch than to compute.
"""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor

from protcontact.learning.devices import large_tensor

_STRIP_PAIRS = 16_384
# A strip of convolutions computes two more rows than it keeps.
_LEAST_ROWS = 32


def strips_of(rows: Tensor) -> list[slice]:
    """Split the second axis of `rows`, unless it is short, on a GPU, or gradients are wanted."""
    length, count = rows.shape[1], 1
    if rows.is_cpu and not torch.is_grad_enabled():
        count = max(1, min(-(-(length**2) // _STRIP_PAIRS), length // _LEAST_ROWS))
    return [slice(*ends) for ends in pairwise(length * k // count for k in range(count + 1))]


def from_strips(compute: Callable[[slice], Tensor], like: Tensor) -> Tensor:
    """Join what `compute` gives for each strip of `like`, along the second axis."""
    first, *others = strips_of(like)
    top = compute(first)
    if not others:
        return top
    whole = large_tensor((len(top), like.shape[1], *top.shape[2:]), top)
    whole[:, first] = top
    for rows in others:
        whole[:, rows] = compute(rows)
    return whole
