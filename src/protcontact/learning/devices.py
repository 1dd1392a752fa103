"""Where a network runs, and in which number format."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from protcontact.errors import InputError, MemoryLimitError
from protcontact.memory import keep_freed_memory, require_memory

Device = str | torch.device | None


def choose_device(device: Device) -> torch.device:
    """Return `device`, checked, or else a CUDA GPU if there is one and the processor if not."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"cannot use the device {device!r}: {reason}") from error


def require_device_memory(needed: int, job: str, device: torch.device) -> None:
    """Raise `MemoryLimitError` unless this machine and `device` each have `needed` bytes free."""
    require_memory(needed, job)
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        if needed > (free := torch.cuda.mem_get_info(device)[0] + cached):
            raise MemoryLimitError(f"{job} on the GPU", needed, free)


@contextmanager
def predicting(device: torch.device) -> Iterator[None]:
    """Turn off gradients, and any autocast of the caller's, which would change the result."""
    keep_freed_memory()
    with (
        torch.no_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast(device.type, enabled=False),
    ):
        yield


def large_tensor(shape: tuple[int, ...], like: Tensor) -> Tensor:
    """Return an empty tensor. numpy asks for huge pages, which are far faster to touch."""
    if not like.is_cpu:
        return like.new_empty(shape)
    room = np.empty((*shape[:-1], shape[-1] * like.itemsize), np.uint8)
    return torch.from_numpy(room).view(like.dtype)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the hardware has it, as emulating it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = (
            device.type == "cpu"
            and torch.backends.cpu.get_cpu_capability() == "AVX512"
            and torch.cpu._is_avx512_bf16_supported()
        )
    return torch.bfloat16 if native else torch.float32
