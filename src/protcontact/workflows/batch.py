"""Many predictions into a store, in a run that can be killed and resumed."""

from collections.abc import Callable, Iterator
from concurrent.futures import (
    FIRST_COMPLETED,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

import attrs
from tqdm.auto import tqdm

from protcontact import __version__
from protcontact.contacts.model import ContactModel
from protcontact.errors import InputError
from protcontact.files import FilePath
from protcontact.formats.batch_file import BatchFile, Record
from protcontact.morf.predictor import MoRFPredictor
from protcontact.workflows.batch_inputs import Inputs, Named, named_inputs, read_input
from protcontact.workflows.batch_jobs import Job, described
from protcontact.workflows.batch_processes import PoolMaker, Processes
from protcontact.workflows.batch_workers import Cores, Workers
from protcontact.workflows.store import ResultStore

if TYPE_CHECKING:
    from distributed import Client

# Beyond those that run, some targets are being read or written.
_SPARE = 4
_MOST_IN_FLIGHT = 2048
_NAME_TAKEN = "the store holds another sequence under this name; rename it, or ask to overwrite"


@attrs.frozen(repr=False, kw_only=True)
class BatchReport:
    """What one call of `predict_batch` did.

    Attributes
    ----------
    store : ResultStore
        The results, of this run and of earlier ones.
    names : tuple of str
        This run's targets that have a result, in the order of the inputs.
    predicted, skipped : int
        How many of those were predicted, and how many had their result already.
    failures : dict of str to str
        Why each of the others has none.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     predict_batch(MoRFPredictor.pretrained(), {"bad": "MK1"}, f"{folder}/all.h5").failures
    {'bad': "the sequence has '1' at position 3, which is not a residue"}
    """

    store: ResultStore
    names: tuple[str, ...]
    predicted: int
    skipped: int
    failures: dict[str, str]

    def __repr__(self) -> str:
        counts = f"predicted={self.predicted}, skipped={self.skipped}"
        return f"BatchReport({counts}, failed={len(self.failures)})"


def predict_batch(
    model: ContactModel | MoRFPredictor,
    inputs: Inputs,
    store: FilePath,
    *,
    executor: "Executor | PoolMaker | Client | None" = None,
    distances: bool = True,
    overwrite: bool = False,
    progress: bool = True,
) -> BatchReport:
    """Predict each input that the store lacks, and add each result to it as soon as it is ready.

    A bad input is recorded with its error, and the rest go on. A rerun skips what is finished,
    and redoes what failed or whose input has changed. All but long targets get one thread each,
    so a result can differ by rounding from that of `predict` on several.

    Parameters
    ----------
    model : ContactModel or MoRFPredictor
    inputs
        A folder of alignments or profiles; a FASTA file of proteins; an iterable of paths, of what
        the model's `predict` takes, or of (name, either) pairs; or a dict of those by name.
    store : path
        An HDF5 file, which is made if it is missing. Several runs may share it.
    executor : concurrent.futures.Executor, callable or distributed.Client, optional
        Its workers each load the model once. It is left running. A callable makes an executor,
        and another whenever one breaks; these are shut down at the end.
    distances : bool
        Keep a contact model's distance distributions, to 3 decimals.
    overwrite : bool
        Let a target replace a stored result of the same name that is for another sequence.
    progress : bool

    Returns
    -------
    BatchReport

    Raises
    ------
    InputError
        If the store was made with another model or other settings.
    WorkerError
        If the executor fails for a reason other than a target.

    Examples
    --------
    >>> import tempfile
    >>> model, proteins = MoRFPredictor.pretrained(), {"p53": "MEEPQSDPSV", "p21": "MSEPAGDVRQ"}
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     predict_batch(model, proteins, f"{folder}/all.h5")
    ...     predict_batch(model, proteins, f"{folder}/all.h5")
    BatchReport(predicted=2, skipped=0, failed=0)
    BatchReport(predicted=0, skipped=2, failed=0)
    """
    job, file = Job(model, bool(distances)), BatchFile(store)
    start_workers = _starter(executor)
    named, total = named_inputs(inputs, profiles=isinstance(model, MoRFPredictor))
    _open(file, job)
    with closing(start_workers(job)) as workers:
        run = _Run(job, workers, file, overwrite)
        bar = tqdm(run.ends(named), total=total, unit="target", delay=2, disable=not progress)
        ends = sorted(bar)
    return BatchReport(
        store=ResultStore(file.path),
        names=tuple(end.name for end in ends if not end.error),
        predicted=sum(not (end.error or end.skipped) for end in ends),
        skipped=sum(end.skipped for end in ends),
        failures={end.name: end.error for end in ends if end.error},
    )


class _End(NamedTuple):
    number: int
    name: str
    error: str = ""
    skipped: bool = False


@attrs.frozen
class _Run:
    """Each target in flight has a thread, which reads it, waits for a worker and stores it."""

    job: Job
    workers: Workers
    file: BatchFile
    overwrite: bool

    def ends(self, inputs: Iterator[Named]) -> Iterator[_End]:
        threads = ThreadPoolExecutor(_MOST_IN_FLIGHT, "protcontact batch")
        flying: set[Future[_End]] = set()

        def land() -> Iterator[_End]:
            # The timeout lets a cluster that has grown be given more.
            for future in wait(flying, timeout=2, return_when=FIRST_COMPLETED).done:
                flying.remove(future)
                yield future.result()

        try:
            for number, named in enumerate(inputs):
                flying.add(threads.submit(self._finish, number, named))
                while len(flying) >= min(2 * self.workers.capacity() + _SPARE, _MOST_IN_FLIGHT):
                    yield from land()
            while flying:
                yield from land()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _finish(self, number: int, named: Named) -> _End:
        name = named.name
        try:
            task = self.job.task(read_input(named.source))
        except Exception as error:
            self.file.add(Record(name, "", described(error)))
            return _End(number, name, described(error))
        if before := self.file.origin(name):
            if before == task.origin:
                return _End(number, name, skipped=True)
            if before.sequence != task.origin.sequence and not self.overwrite:
                return _End(number, name, _NAME_TAKEN)
        outcome = self.workers.run(task)
        self.file.add(Record(name, task.origin.fingerprint, outcome))
        return _End(number, name, outcome if isinstance(outcome, str) else "")


def _open(file: BatchFile, job: Job) -> None:
    """Make the store, or check that it is one of this job's."""
    wanted = job.settings()
    notes = {"architecture": attrs.asdict(job.model.architecture)}
    file.create(wanted | notes | {"protcontact": __version__})
    found = file.settings()
    for key, value in wanted.items():
        if found.get(key) != value:
            made = "another model" if key == "model" else f"{key}={found.get(key)!r}, not {value!r}"
            raise InputError(f"{file.path} was made with {made}; name a new store")


def _starter(executor: Any) -> Callable[[Job], Workers]:
    if executor is None:
        return Cores
    if isinstance(executor, ThreadPoolExecutor):
        return lambda job: Workers(job, executor)
    if isinstance(executor, Executor) or callable(executor):
        return lambda job: Processes(job, executor)
    if not hasattr(executor, "nthreads"):
        raise InputError(f"executor must be an Executor or a Dask client, not {executor!r:.60}")
    from protcontact.workflows.batch_dask import Cluster

    return lambda job: Cluster(job, executor)
