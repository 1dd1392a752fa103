"""The one training loop: seeded, resumable, with progress."""

import json
import math
import time
from collections.abc import Callable, Collection, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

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

_KIND = "training checkpoint"
_SECONDS_BETWEEN_CHECKPOINTS = 60
_MOST_SKIPPED = 0.01


@attrs.frozen
class EarlyStopping:
    """Stop when `figure` has not risen for `patience` reports, and keep its best weights."""

    figure: str
    patience: int

    def since_best(self, history: list[dict[str, float]]) -> int:
        """Return how many reports followed the best one."""
        figures = [row[self.figure] for row in history]
        return len(figures) - 1 - int(np.argmax(figures)) if figures else 0

    def is_due(self, history: list[dict[str, float]]) -> bool:
        """Tell whether patience has run out."""
        return self.since_best(history) >= self.patience


@attrs.frozen(kw_only=True)
class Task[Batch]:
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
        Figures for the history, taken `reports` times in a run.
    identity
        JSON values that describe the data and the network. A checkpoint is resumed only by a task
        with the same ones.
    accumulation
        How many batches give their mean gradient to one step.
    averaged_steps
        If given, the run ends with a moving average of the weights over about so many steps.
    """

    network: nn.Module
    hidden: Collection[nn.Parameter]
    draw: Callable[[np.random.Generator], Batch]
    loss: Callable[[Batch], Tensor]
    validate: Callable[[], Mapping[str, float]]
    identity: Mapping[str, Any]
    accumulation: int = 1
    averaged_steps: int | None = None
    reports: int = 10
    early_stopping: EarlyStopping | None = None


@attrs.frozen(eq=False)
class _Batches[Batch](Dataset[Batch]):
    draw: Callable[[np.random.Generator], Batch]
    seed: int

    def __getitem__(self, index: int) -> Batch:
        return self.draw(np.random.default_rng([self.seed, index]))


def train[Batch](
    task: Task[Batch],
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
    weights, stopping = network.state_dict(), task.early_stopping
    best = {name: tensor.clone() for name, tensor in weights.items()} if stopping else {}
    mean = {name: tensor.clone() for name, tensor in weights.items() if task.averaged_steps}
    state = {f"network.{name}": tensor for name, tensor in weights.items()}
    state |= {f"mean.{name}": tensor for name, tensor in mean.items()}
    state |= {f"best.{name}": tensor for name, tensor in best.items()}
    state |= {f"optimiser.{name}": tensor for name, tensor in optimiser.state.items()}
    state["losses"] = losses = torch.zeros(schedule.steps, dtype=torch.float32, device=device)
    run = json.loads(json.dumps({**attrs.asdict(schedule), **task.identity}))
    done, history = _resume(checkpoint, state, run)

    def save() -> float:
        if losses.isnan().sum() > _MOST_SKIPPED * schedule.steps:
            raise ProtContactError("training diverged; lower the learning rate")
        if checkpoint is not None:
            save_weights(checkpoint, _KIND, state, {"run": run, "done": done, "history": history})
        return time.monotonic()

    saved = save()  # at once, so that a path that cannot be written costs no training
    batches = DataLoader(
        _Batches(task.draw, schedule.seed),
        batch_size=None,
        sampler=range(done * task.accumulation, schedule.steps * task.accumulation),
        num_workers=workers,
        generator=torch.Generator(),
    )
    interval = math.ceil(schedule.steps / task.reports)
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
        stream = iter(batches)
        while done < schedule.steps and not (stopping and stopping.is_due(history)):
            generator.manual_seed(schedule.seed * 1_000_003 + done)
            for batch in islice(stream, task.accumulation):
                with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
                    loss = task.loss(batch) / task.accumulation
                # Within a caller's autocast, torch would keep the first step's weights for ever.
                torch.clear_autocast_cache()
                torch.autograd.backward(loss)
                losses[done] += loss.detach()
            norm = nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
            # A rare batch without a finite gradient adds none, and must not end a long run.
            # Its loss becomes NaN, with no branch to make a GPU wait.
            losses[done].masked_fill_(~norm.isfinite(), math.nan)
            optimiser.step(schedule.rate(done), schedule.weight_decay)
            network.zero_grad()
            if task.averaged_steps:
                # The span starts short, so that the first weights are soon forgotten.
                for name, tensor in mean.items():
                    tensor.lerp_(weights[name], max(1 / task.averaged_steps, 4 / (done + 4)))
            done += 1
            bar.update()
            reporting = (schedule.steps - done) % interval == 0
            if reporting:
                mean_loss = losses[max(0, done - interval) : done].nanmean().item()
                figures = {"loss": mean_loss, **task.validate()}
                history.append({"step": done, **figures})
                bar.set_postfix(figures)
                if stopping and stopping.since_best(history) == 0:
                    for name, tensor in best.items():
                        tensor.copy_(weights[name])
            if reporting or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS:
                saved = save()
    if kept := best or mean:
        network.load_state_dict(kept)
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
