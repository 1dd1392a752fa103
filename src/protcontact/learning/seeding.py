"""New networks that depend on a seed alone."""

from collections.abc import Callable

import torch
from torch import nn


def seeded[Network: nn.Module](build: Callable[[], Network], seed: int = 0) -> Network:
    """Build a network on the processor, apart from the caller's random state and defaults."""
    callers_dtype = torch.get_default_dtype()
    with torch.random.fork_rng([]), torch.device("cpu"):
        torch.default_generator.manual_seed(seed)
        torch.set_default_dtype(torch.float32)
        try:
            return build()
        finally:
            torch.set_default_dtype(callers_dtype)
