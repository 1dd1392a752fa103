"""A batch's workers on a Dask cluster."""

import pickle
import secrets
import threading
import time
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from protcontact.errors import InputError
from protcontact.formats.batch_entries import Entry
from protcontact.workflows.batch_jobs import Job, Task
from protcontact.workflows.batch_workers import (
    WorkerDiedError,
    Workers,
    load_job,
    run_on_one_thread,
)

_SECONDS_BETWEEN_COUNTS = 2


class Cluster(Workers):
    """The scheduler hands the model to each worker that joins, and reruns a dead worker's tasks."""

    def __init__(self, job: Job, client: Client) -> None:
        if client.asynchronous or client.status != "running":
            raise InputError("the Dask client must be open, and not asynchronous")
        super().__init__(job, client.get_executor(pure=False))
        self._client, self._name = client, f"protcontact-{secrets.token_hex(8)}"
        self._threads, self._counted = 0, 0.0
        client.register_plugin(_Model(pickle.dumps(job)), name=self._name)

    def capacity(self) -> int:
        if not self._threads or time.monotonic() > self._counted + _SECONDS_BETWEEN_COUNTS:
            self._threads = max(1, sum(self._client.nthreads().values()))
            self._counted = time.monotonic()
        return self._threads

    def close(self) -> None:
        super().close()
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)

    def _attempt(self, task: Task) -> Entry | str:
        try:
            return self._call(self._executor, _predict, self._name, task)
        except KilledWorker as error:
            raise WorkerDiedError from error


class _Model(WorkerPlugin):  # type: ignore[misc]
    """Loads at the first task, since `setup` would hold up the worker's heartbeat."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self._job: Job | None = None

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()

    def job(self) -> Job:
        with self._lock:
            self._job = self._job or load_job(self._pickled)
            return self._job


def _predict(plugin: str, task: Task) -> Entry | str:
    return run_on_one_thread(get_worker().plugins[plugin].job(), task)
