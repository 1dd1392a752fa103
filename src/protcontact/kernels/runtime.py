"""How kernels are compiled and spread over threads.

Kernels release the GIL and run on threads that last for one call. Unlike numba's own thread
pools, that is safe both after a fork and when callers use threads themselves.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, cast

import numba
from numba.core import caching
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from protcontact.kernels.cache import cache_folder, fingerprint

# Below this many elementary steps, starting a thread costs more than it saves.
_WORK_PER_THREAD = 500_000
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "no_cfunc_wrapper": True,  # an entry for callers in C, which takes time to compile
}
_LIMIT: ContextVar[int | None] = ContextVar("thread limit", default=None)


class _Locator:
    """Numba's own fail if no folder can be written, and notice edits to one file only."""

    def __init__(self, function: Callable[..., object], file: str) -> None:
        self._module, self._py_file = function.__module__, file

    @classmethod
    def from_function(cls, function: Callable[..., object], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(cache_folder(numba.config.CACHE_DIR))

    def ensure_cache_path(self) -> None:
        """`cache_folder` has made it."""

    def get_source_stamp(self) -> str:
        return f"{fingerprint(self._module)}-{numba.__version__}"

    # In the files' names too, or a save that stops halfway would pass old code off as new.
    get_disambiguator = get_source_stamp


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache whose failure to read or write costs only a compilation."""

    class _impl_class(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (_Locator,)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would import its whole compiler here, and SciPy. Compiled code needs only this.
        rtsys.initialize(context)
        with suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function` on first use, cached on disk and without the GIL."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function` as part of each kernel that calls it."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Set `thread_count` during the block, for the calling thread only."""
    token = _LIMIT.set(count)
    try:
        yield
    finally:
        _LIMIT.reset(token)


def thread_count() -> int:
    """Return how many threads kernels use: `OMP_NUM_THREADS`, as torch and BLAS, or all cores."""
    if limit := _LIMIT.get():
        return limit
    requested = os.environ.get("OMP_NUM_THREADS", "")
    if requested.isdigit() and int(requested) > 0:
        return int(requested)
    return os.process_cpu_count() or 1


def in_parallel[Result](task: Callable[..., Result], *arguments: object, work: int) -> list[Result]:
    """Run `task(*arguments, part, parts)` on each of `parts` threads and return the results.

    `work` is a rough count of the elementary steps in the whole job.
    """
    parts = max(1, min(thread_count(), work // _WORK_PER_THREAD))
    if parts == 1:
        return [task(*arguments, 0, 1)]
    with ThreadPoolExecutor(parts - 1) as pool:
        others = [pool.submit(task, *arguments, part, parts) for part in range(1, parts)]
        return [task(*arguments, 0, parts), *(other.result() for other in others)]
