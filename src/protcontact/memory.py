"""Refusal of jobs that would not fit in memory."""

from pathlib import Path

import psutil

from protcontact.errors import MemoryLimitError

_ALWAYS_FITS = 64 << 20
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available_memory() -> int:
    """Return the bytes that this process can still allocate."""
    available = int(psutil.virtual_memory().available)
    process = psutil.Process()
    used = process.memory_info()
    # Containers and batch schedulers set limits that the machine's own figure does not show.
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        available = min(available, int(limit) - used.rss)
    if psutil.LINUX and (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        available = min(available, address_space - used.vms)
    return max(available, 0)


def require_memory(needed: int, job: str) -> None:
    """Raise `MemoryLimitError` unless `needed` bytes are available for `job`."""
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise MemoryLimitError(job, needed, available)
