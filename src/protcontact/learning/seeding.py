"""New networks that depend on a seed alone."""

from collections.abc import Callable
from typing import TypeVar

import torch
from torch import nn

_Network = TypeVar("_Network", bound=nn.Module)


def seeded(build: Callable[[], _Network], seed: int = 0) -> _Network:
    """Build a network on the processor, apart from the caller's random state and defaults."""
    callers_dtype = torch.get_default_dtype()
    with torch.random.fork_rng([]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        torch.set_default_dtype(torch.float32)
        try:
            return build()
        finally:
            torch.set_default_dtype(callers_dtype)
