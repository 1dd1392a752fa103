"""Refusal of jobs that would not fit in memory, and reuse of what is freed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import psutil

from protcontact.errors import MemoryLimitError

_ALWAYS_FITS = 64 << 20
_LARGEST_KEPT_BLOCK = 31 << 20
# By the type of a cgroup mount: the files of its limit and its use, and the prefix of statistics.
_CGROUP_FILES = {
    "cgroup2": ("memory.max", "memory.current", ""),
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def require_memory(needed: int, job: str) -> None:
    """Raise `MemoryLimitError` unless `needed` bytes are available for `job`."""
    if needed > _ALWAYS_FITS and needed > (available := available_memory()):
        raise MemoryLimitError(job, needed, available)


@cache
def keep_freed_memory() -> None:
    """Spare a loop's temporary arrays a page fault for each 4 kB, in every round.

    glibc returns freed memory to the system beyond twice the largest block freed so far, and counts
    blocks of up to 32 MB. This one is never touched, so it costs nothing.
    """
    np.empty(_LARGEST_KEPT_BLOCK, np.uint8)


def available_memory() -> int:
    """Return the bytes that this process can still allocate, swap not counted."""
    room = [int(psutil.virtual_memory().available)]
    if psutil.LINUX:
        room += [*_room_under_ulimits(), *room_in_cgroups(Path("/proc/self"))]
    return max(min(room), 0)


def room_in_cgroups(process: Path) -> Iterator[int]:
    """Yield the bytes left under each limit that a container or a batch scheduler has set.

    A limit binds all the processes below it, and Slurm sets it some levels above a task's group.
    """
    for kind, group in _cgroups(process):
        limit_file, use_file, prefix = _CGROUP_FILES[kind]
        with suppress(OSError, ValueError):  # no limit: the file is missing, or says "max"
            room = int((group / limit_file).read_text()) - int((group / use_file).read_text())
            counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
            # Cached files count as used, but the kernel drops them before it kills anything.
            cached = (counts.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive"))
            yield room + sum(map(int, cached))


def _cgroups(process: Path) -> Iterator[tuple[str, Path]]:
    """Yield the type and the folder of the process's memory cgroups and of their ancestors."""
    try:
        memberships, mounts = (
            (process / name).read_text(errors="replace").splitlines()
            for name in ("cgroup", "mountinfo")
        )
    except OSError:
        return
    own = {}
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if not controllers or "memory" in controllers.split(","):
            own["cgroup" if controllers else "cgroup2"] = Path(path)
    for fields in map(str.split, mounts):
        root, folder, kind = fields[3], fields[4], fields[fields.index("-") + 1]
        has_memory = kind == "cgroup2" or "memory" in fields[-1].split(",")
        if kind in own and has_memory:
            # A container may be told its path on the host, and see only the part from `root` on.
            inner = own[kind].relative_to(root) if own[kind].is_relative_to(root) else Path()
            yield from ((kind, folder / level) for level in (inner, *inner.parents))


def _room_under_ulimits() -> Iterator[int]:
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
        if (limit := process.rlimit(resource)[0]) >= 0:
            yield limit - taken
