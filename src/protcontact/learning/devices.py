"""Where a network runs, and in which number format."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

import numpy as np
import torch
from torch import Tensor

from protcontact.errors import InputError, MemoryLimitError
from protcontact.memory import keep_freed_memory, require_memory

Device = str | torch.device | None
_GPU_WORKSPACE = 256 << 20


def choose_device(device: Device) -> torch.device:
    """Return `device`, checked, or else a CUDA GPU if there is one and the processor if not."""
    if device is None:
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"cannot use the device {device!r}: {reason}") from error


def require_device_memory(needed: int, job: str, device: torch.device, *, beside: int) -> None:
    """Raise `MemoryLimitError` unless `device` has `needed` bytes free.

    A GPU's job also takes `beside` bytes of the machine's own memory, and more of the GPU's than
    its tensors fill: torch leaves holes between them, and cuBLAS and cuDNN need room to work.
    """
    if device.type != "cuda":
        require_memory(needed, job)
        return
    require_memory(beside, job)
    needed += needed // 3 + _GPU_WORKSPACE
    free, total = torch.cuda.mem_get_info(device)
    allowed = int(total * torch.cuda.get_per_process_memory_fraction(device))
    reachable = min(free + torch.cuda.memory_reserved(device), allowed)
    if needed > (available := max(reachable - torch.cuda.memory_allocated(device), 0)):
        raise MemoryLimitError(f'{job} on the GPU (device="cpu" avoids it)', needed, available)


@contextmanager
def ordinary_torch() -> Iterator[None]:
    """Set aside the calling thread's default device, inference mode and autocast."""
    with (
        # A device context slows every operation, so it is entered only to undo another.
        nullcontext() if torch.empty(0).is_cpu else torch.device("cpu"),
        torch.inference_mode(False),
        ExitStack() as autocasts,
    ):
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda", "mps", "xpu")):
            autocasts.enter_context(torch.autocast(kind, enabled=False))
        yield


@contextmanager
def predicting() -> Iterator[None]:
    """Turn off gradients, and those of the caller's settings that would change the result."""
    keep_freed_memory()
    with ordinary_torch(), torch.no_grad():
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
