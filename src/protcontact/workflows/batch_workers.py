"""Where a batch's targets run: on threads of this process, or on an executor's workers."""

import os
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import (
    CancelledError,
    Executor,
    Future,
    ThreadPoolExecutor,
)
from typing import Any

import torch

from protcontact.errors import ProtContactError
from protcontact.formats.batch_entries import Entry
from protcontact.learning.sharing import Gate, one_thread
from protcontact.workflows.batch_jobs import Job, Task, described

_EVERYONE = 1 << 40
_LARGE = 4 << 30


class WorkerError(ProtContactError, RuntimeError):
    """A batch's workers failed for a reason other than a target. What is stored stays.

    Examples
    --------
    >>> issubclass(WorkerError, ProtContactError)
    True
    """


class WorkerDiedError(Exception):
    """A worker died while this target, and perhaps others, were under way."""


class Workers:
    """Runs one job's tasks on an executor, for many threads that each wait for one result."""

    def __init__(self, job: Job, executor: Executor) -> None:
        self._job, self._executor = job, executor
        self._turns = Gate(lambda: _EVERYONE)
        self._lock, self._closed = threading.RLock(), False
        self._futures: set[Future[Any]] = set()

    def capacity(self) -> int:
        """Return how many tasks can run at once."""
        # Executors have no public size. Too high a guess only reads more targets ahead.
        return getattr(self._executor, "_max_workers", None) or os.process_cpu_count() or 1

    def run(self, task: Task) -> Entry | str:
        """Return a task's outcome. If its worker dies it is tried again, with no other."""
        for share in 1, _EVERYONE:
            with self._turns.admitting(share):
                try:
                    return self._attempt(task)
                except WorkerDiedError:
                    continue
                except WorkerError:
                    raise
                except CancelledError as error:
                    raise WorkerError("the executor was shut down during the batch") from error
                except Exception as error:  # a target's own errors come back as its outcome
                    raise WorkerError(f"the executor failed: {described(error)}") from error
        return "its worker died, and died again with this target alone; it may need more memory"

    def close(self) -> None:
        """Cancel what has not started, and refuse more."""
        with self._lock:
            self._closed = True
        for future in self._futures.copy():
            future.cancel()

    def _attempt(self, task: Task) -> Entry | str:
        return self._call(self._executor, run_on_one_thread, self._job, task)

    def _call[Result](
        self, executor: Executor, function: Callable[..., Result], *values: Any
    ) -> Result:
        with self._lock:
            if self._closed:
                raise WorkerError("the batch has ended")
            self._futures.add(future := executor.submit(function, *values))
        try:
            return future.result()
        finally:
            self._futures.discard(future)


class Cores(Workers):
    """The default: a thread of our own for each core, or one for a GPU."""

    def __init__(self, job: Job) -> None:
        self._on_processor = job.model.device.type == "cpu"
        threads = torch.get_num_threads() if self._on_processor else 1
        super().__init__(job, ThreadPoolExecutor(threads, "protcontact"))

    def run(self, task: Task) -> Entry | str:
        if self._on_processor and task.bytes_needed < _LARGE:
            return super().run(task)
        # Memory might leave such a target alone on one core, so it takes them all.
        with self._turns.admitting(_EVERYONE):
            return self._call(self._executor, self._job.run, task)

    def close(self) -> None:
        super().close()
        self._executor.shutdown(wait=False)


def run_on_one_thread(job: Job, task: Task) -> Entry | str:
    """Run a task as one of many workers."""
    with one_thread():
        return job.run(task)


def load_job(pickled: bytes) -> Job:
    """Rebuild, on a worker, the job that its own batch has sent."""
    try:
        with one_thread():
            job: Job = pickle.loads(pickled)
    except Exception as error:
        raise WorkerError(f"a worker cannot load the model: {described(error)}") from error
    return job
