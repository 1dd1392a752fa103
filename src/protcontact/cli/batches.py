"""What the commands that predict share: choosing a model, and running a batch."""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protcontact.cli.common import add_quiet, say
from protcontact.errors import InputError

if TYPE_CHECKING:
    from protcontact.contacts.model import ContactModel
    from protcontact.formats.proteins import Protein
    from protcontact.morf.predictor import MoRFPredictor
    from protcontact.workflows.batch import BatchReport


_FAILURES_SHOWN = 10
# oneDNN keeps code for 1,024 shapes, most of a gigabyte when targets are of many lengths.
_SMALL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "128"}


def add_model(parser: ArgumentParser, *names: str) -> None:
    """Add the options of `pretrained`; the first name is the default."""
    add = parser.add_argument_group("model").add_argument
    add("--model", default=names[0], help=f"{', '.join(names)} or a path (default: {names[0]})")
    add("--language-model", metavar="FOLDER", help="ESM-2's files, in place of a download")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def add_batch(parser: ArgumentParser) -> None:
    """Add the options of `predict_batch`."""
    group = parser.add_argument_group("many targets")
    add = group.add_argument
    add("--store", metavar="H5", help="keep the results here; a rerun skips those it has")
    add("--overwrite", action="store_true", help="replace results whose sequence has changed")
    add("--proteins", action="store_true", help="each FASTA record is a protein, even with gaps")
    add = group.add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="run N processes of one thread each")
    add("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    add_quiet(parser)


def chosen_model[Model: (ContactModel, MoRFPredictor)](
    kind: type[Model], options: Namespace
) -> Model:
    """Load the model that `add_model` has read. A plain word is a name, anything else a path."""
    for name, capacity in _SMALL_CACHES.items():
        os.environ.setdefault(name, capacity)
    load = kind.pretrained if options.model.isalnum() else kind.load
    return load(options.model, device=options.device, language_model=options.language_model)


def listed_inputs(options: Namespace, *, profiles: bool) -> "list[Path | Protein]":
    """Open up the folders, and a lone FASTA file. Among several files, each is one target."""
    from protcontact.formats.proteins import read_proteins
    from protcontact.workflows.batch_inputs import within

    listed: list[Path | Protein] = []
    for path in map(Path, options.inputs):
        if options.proteins:
            listed += read_proteins(path)
        elif path.is_dir() or len(options.inputs) == 1:
            listed += within(path, profiles=profiles)
        else:
            listed.append(path)
    return listed


def files_read(options: Namespace, listed: "list[Path | Protein]") -> list[str | Path | None]:
    """Return the paths that no output may have."""
    files = (each for each in listed if isinstance(each, Path))
    return [*options.inputs, *files, options.store, model_file(options)]


def model_file(options: Namespace) -> str | None:
    """Return the path of the model, unless it is a bundled one."""
    return None if options.model.isalnum() else str(options.model)


@contextmanager
def batch[Model: (ContactModel, MoRFPredictor)](
    model: Model, inputs: "list[Path | Protein]", options: Namespace, *, distances: bool = True
) -> Iterator["BatchReport"]:
    """Run a batch, tell how it went, and yield its report while its store exists."""
    from protcontact.workflows.batch import predict_batch

    with ExitStack() as stack:
        store = options.store or Path(stack.enter_context(tempfile.TemporaryDirectory()), "all.h5")
        report = predict_batch(
            model,
            inputs,
            store,
            executor=_executor(options, stack),
            distances=distances,
            overwrite=options.overwrite,
            progress=options.progress,
        )
        for name, error in list(report.failures.items())[:_FAILURES_SHOWN]:
            say("error", f"{name}: {error}")
        if (options.store and options.progress) or len(report.failures) > _FAILURES_SHOWN:
            counts = f"{report.predicted:,} predicted, {report.skipped:,} already stored"
            say("note", f"{counts}, {len(report.failures):,} failed")
        yield report


def _executor(options: Namespace, stack: ExitStack) -> Any:
    if options.scheduler is not None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError("--scheduler needs Dask: pip install 'protcontact[dask]'") from error
        try:
            return stack.enter_context(Client(options.scheduler))
        except ValueError as error:
            raise InputError(f"--scheduler {options.scheduler}: {error}") from error
    if options.workers is None:
        return None
    if options.workers < 1:
        raise InputError(f"--workers must be 1 or more, not {options.workers}")
    from concurrent.futures import ProcessPoolExecutor
    from functools import partial
    from multiprocessing import get_context

    from protcontact.cli.workers import start

    return partial(ProcessPoolExecutor, options.workers, get_context("spawn"), start)
