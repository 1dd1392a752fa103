"""Where a network runs, and in which number format."""

import torch

from protcontact.errors import InputError

Device = str | torch.device | None


def choose_device(device: Device) -> torch.device:
    """Return `device`, checked, or else a CUDA GPU if there is one and the processor if not."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"cannot use the device {device!r}: {reason}") from error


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
