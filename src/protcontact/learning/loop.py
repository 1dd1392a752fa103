"""The one training loop: seeded, resumable, with progress."""

import json
import math
import time
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

import attrs
import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from tqdm.auto import tqdm

from protcontact.errors import InputError, ProtContactError
from protcontact.files import FilePath
from protcontact.learning.devices import fastest_dtype
from protcontact.learning.optimiser import Optimiser
from protcontact.learning.schedule import Schedule
from protcontact.learning.weights import load_weights, save_weights

_Batch = TypeVar("_Batch")

_KIND = "training checkpoint"
_SECONDS_BETWEEN_CHECKPOINTS = 60
_REPORTS = 10


@attrs.frozen(kw_only=True)
class Task(Generic[_Batch]):
    """What to train and on what.

    Attributes
    ----------
    network
        Changed in place.
    hidden
        The matrices that Muon updates.
    draw
        Makes a batch from a generator alone, so that any step can be repeated.
    loss
        The network's loss on a batch.
    validate
        Figures for the history, taken ten times in a run.
    identity
        JSON values that describe the data and the network. A checkpoint is resumed only by a task
        with the same ones.
    """

    network: nn.Module
    hidden: Collection[nn.Parameter]
    draw: Callable[[np.random.Generator], _Batch]
    loss: Callable[[_Batch], Tensor]
    validate: Callable[[], Mapping[str, float]]
    identity: Mapping[str, Any]


@attrs.frozen(eq=False)
class _Batches(Dataset[_Batch]):
    draw: Callable[[np.random.Generator], _Batch]
    seed: int

    def __getitem__(self, step: int) -> _Batch:
        return self.draw(np.random.default_rng([self.seed, step]))


def train(
    task: Task[_Batch],
    schedule: Schedule,
    *,
    checkpoint: FilePath | None = None,
    workers: int = 0,
    progress: bool = True,
) -> list[dict[str, float]]:
    """Train `task.network` and return the history: step, mean loss and validation figures.

    If `checkpoint` exists the run goes on from it, and ends as if it had never stopped. `workers`
    processes draw the batches; with none, this process does.
    """
    network = task.network
    parameters = list(network.parameters())
    device = parameters[0].device
    dtype = fastest_dtype(device)
    optimiser = Optimiser(network, task.hidden, dtype)
    state = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
    state |= {f"optimiser.{name}": tensor for name, tensor in optimiser.state.items()}
    state["losses"] = losses = torch.zeros(schedule.steps, device=device)
    run = json.loads(json.dumps({**task.identity, **attrs.asdict(schedule)}))
    done, history = _resume(checkpoint, state, run)

    def save() -> float:
        if not losses.isfinite().all():
            raise ProtContactError("training diverged; lower the learning rate")
        if checkpoint is not None:
            save_weights(checkpoint, _KIND, state, {"run": run, "done": done, "history": history})
        return time.monotonic()

    saved = save()  # at once, so that a path that cannot be written costs no training
    batches = DataLoader(
        _Batches(task.draw, schedule.seed),
        batch_size=None,
        sampler=range(done, schedule.steps),
        num_workers=workers,
        generator=torch.Generator(),
    )
    interval = math.ceil(schedule.steps / _REPORTS)
    generator = (
        torch.cuda.default_generators[device.index]
        if device.type == "cuda"
        else torch.default_generator
    )
    with (
        torch.random.fork_rng([device] if device.type == "cuda" else []),
        torch.enable_grad(),
        tqdm(total=schedule.steps, initial=done, unit="step", disable=not progress) as bar,
    ):
        network.train()
        for batch in batches:
            generator.manual_seed(schedule.seed * 1_000_003 + done)
            with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
                loss = task.loss(batch)
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            optimiser.step(schedule.rate(done), schedule.weight_decay)
            for parameter in parameters:
                parameter.grad = None
            losses[done] = loss.detach()
            done += 1
            bar.update()
            if reporting := (schedule.steps - done) % interval == 0:
                mean_loss = losses[max(0, done - interval) : done].mean().item()
                figures = {"loss": mean_loss, **task.validate()}
                history.append({"step": done, **figures})
                bar.set_postfix(figures)
            if reporting or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                saved = save()
    network.eval()
    return history


def _resume(
    checkpoint: FilePath | None, state: dict[str, Tensor], run: dict[str, Any]
) -> tuple[int, list[dict[str, float]]]:
    if checkpoint is None or not Path(checkpoint).exists():
        return 0, []
    tensors, saved = load_weights(checkpoint, _KIND)
    if changed := [key for key in run if saved["run"].get(key) != run[key]]:
        raise InputError(
            f"{checkpoint} belongs to a run with other {', '.join(changed)}; "
            "repeat that run's arguments, or name a new checkpoint"
        )
    for name, tensor in state.items():
        tensor.copy_(tensors[name])
    return saved["done"], saved["history"]
