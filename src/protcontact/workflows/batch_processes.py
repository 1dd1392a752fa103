"""A batch's workers in a pool of processes."""

import pickle
import secrets
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from functools import partial

from protcontact.errors import InputError
from protcontact.formats.batch_entries import Entry
from protcontact.learning.sharing import Gate
from protcontact.memory import available_memory
from protcontact.workflows.batch_jobs import Job, Task
from protcontact.workflows.batch_workers import (
    WorkerDiedError,
    WorkerError,
    Workers,
    load_job,
    run_on_one_thread,
)

PoolMaker = Callable[[], Executor]

_JOBS_KEPT = 2
_loaded: dict[str, Job] = {}


class Processes(Workers):
    """A pool whose workers are sent the model when they lack it. A broken pool is replaced."""

    def __init__(self, job: Job, pool: Executor | PoolMaker) -> None:
        self._callers_pool, self._memory = pool, Gate(available_memory)
        self._token, self._pickled = secrets.token_hex(16), pickle.dumps(job)
        self._make = _maker_like(pool) if isinstance(pool, Executor) else pool
        if not isinstance(first := pool if isinstance(pool, Executor) else pool(), Executor):
            raise InputError(f"executor must make an Executor, not {first!r:.60}")
        super().__init__(job, first)
        self._check()

    def close(self) -> None:
        super().close()
        if self._executor is not self._callers_pool:
            self._executor.shutdown(wait=not self._futures)

    def _attempt(self, task: Task) -> Entry | str:
        with self._memory.admitting(task.bytes_needed):
            executor = self._executor
            try:
                outcome = self._call(executor, _serve, self._token, None, task)
                return outcome or self._call(executor, _serve, self._token, self._pickled, task)
            except BrokenExecutor as error:
                self._replace(executor)
                raise WorkerDiedError from error

    def _replace(self, broken: Executor) -> None:
        with self._lock:
            if self._executor is not broken or self._closed:
                return
            if self._make is None:
                raise WorkerError(
                    f"a worker died, and a {type(broken).__name__} cannot be revived; to go on "
                    "past deaths, give as executor= a function that makes one"
                )
            # A worker forked while a pool winds down can inherit its lock, and then never exits.
            broken.shutdown()
            self._executor = self._make()
            self._check()

    def _check(self) -> None:
        """Fail now if workers cannot even start, lest every target be blamed for it."""
        try:
            self._call(self._executor, _serve, self._token, self._pickled, None)
        except RuntimeError as error:
            self.close()
            if isinstance(error, WorkerError):
                raise
            raise WorkerError(
                "the executor's workers die before any target; it may be broken or shut down, or "
                "the script may lack its guard, if __name__ == '__main__'"
            ) from error


def _maker_like(pool: Executor) -> PoolMaker | None:
    """Return what makes another such pool, if this one shows its arguments. None is public."""
    names = ("_max_workers", "_mp_context", "_initializer", "_initargs")
    if not (isinstance(pool, ProcessPoolExecutor) and all(hasattr(pool, name) for name in names)):
        return None
    return partial(ProcessPoolExecutor, *(getattr(pool, name) for name in names))


def _serve(token: str, pickled: bytes | None, task: Task | None) -> Entry | str:
    """Run on a worker. An empty answer asks for the model."""
    if (job := _loaded.get(token)) is None:
        if pickled is None:
            return ""
        while len(_loaded) >= _JOBS_KEPT:
            del _loaded[next(iter(_loaded))]
        job = _loaded[token] = load_job(pickled)
    return "" if task is None else run_on_one_thread(job, task)
