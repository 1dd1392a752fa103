"""Batches, the loss and the figures of a local-structure network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from protcontact.features.local_structure.network import SPACER, LocalNetwork, residue_inputs
from protcontact.features.local_structure.settings import LocalStructureTraining
from protcontact.features.local_structure.value import LocalStructure
from protcontact.learning.augmentation import augment
from protcontact.learning.examples import checksum
from protcontact.learning.loop import Task

_ACCESSIBILITY_WEIGHT = 2.0
_MOST_ROWS = 3000


class Batch(NamedTuple):
    """Chains in a row: inputs (places, channels), members (chains, places), labels (places, 4)."""

    inputs: NDArray[np.float32]
    members: NDArray[np.float32]
    labels: NDArray[np.float32]


@attrs.frozen(eq=False)
class Sampler[Scalar: np.generic]:
    """Draws batches of `places` places. `describe` turns one of `sources` into network inputs."""

    sources: Sequence[NDArray[Scalar]]
    labels: Sequence[LocalStructure]
    chances: NDArray[np.float64]
    describe: Callable[[NDArray[Scalar], np.random.Generator], NDArray[np.float32]]
    places: int

    def __call__(self, random: np.random.Generator) -> Batch:
        """Return the batch that `random` determines."""
        labels = np.full((self.places, 4), np.nan, np.float32)
        bounds = np.cumsum(self.chances)
        pieces, start = [], 0
        while start < self.places:
            index = int(np.searchsorted(bounds, random.random() * bounds[-1]))
            known = self.labels[index]
            size = min(known.length, self.places - start)
            first = random.integers(known.length - size + 1)
            crop, place = slice(first, first + size), slice(start, start + size)
            labels[place, :3] = known.secondary_structure[crop]
            labels[place, 3] = known.accessibility[crop]
            pieces.append((place, self.describe(self.sources[index], random)[crop]))
            start += size + SPACER
        inputs = np.zeros((self.places, pieces[0][1].shape[1]), np.float32)
        members = np.zeros((len(pieces), self.places), np.float32)
        for chain, (place, piece) in enumerate(pieces):
            inputs[place], members[chain, place] = piece, 1
        return Batch(inputs, members, labels)


def varied_inputs(states: NDArray[np.uint8], random: np.random.Generator) -> NDArray[np.float32]:
    """Return the inputs of a random part of an alignment, at times with another query."""
    return residue_inputs(augment(states, random)[:_MOST_ROWS])


def local_task[Scalar: np.generic](
    network: LocalNetwork,
    sampler: Sampler[Scalar],
    training: LocalStructureTraining,
    validate: Callable[[], Mapping[str, float]],
) -> Task[Batch]:
    """Describe the training of `network` on the sampler's chains."""

    def loss(batch: Batch) -> Tensor:
        device = network.last.weight.device
        inputs, members, labels = (torch.as_tensor(part, device=device) for part in batch)
        logits = network(inputs, members, training.dropout)
        known, labels = labels.isfinite(), labels.nan_to_num()
        states = -(logits[:, :3].log_softmax(1) * labels[:, :3]).sum(1) * known[:, :3].all(1)
        exposure = functional.binary_cross_entropy_with_logits(
            logits[:, 3], labels[:, 3], reduction="none"
        )
        total: Tensor = (states + _ACCESSIBILITY_WEIGHT * exposure * known[:, 3]).mean()
        return total

    arrays: list[NDArray[np.generic]] = [sampler.chances]
    for source, labels in zip(sampler.sources, sampler.labels, strict=True):
        arrays += [source, labels.secondary_structure, labels.accessibility]
    return Task(
        network=network,
        hidden=[matrix for matrix in network.blocks.parameters() if matrix.ndim > 1],
        draw=sampler,
        loss=loss,
        validate=validate,
        identity={
            "data": checksum(arrays),
            "architecture": [len(network.blocks), network.last.in_features],
        },
    )


def agreement(
    predicted: Iterable[LocalStructure], observed: Iterable[LocalStructure]
) -> dict[str, float]:
    """Return Q3 and Pearson's r of accessibility, each over all labelled residues together."""
    pairs = list(zip(predicted, observed, strict=True))
    ours, theirs = (np.array(list("".join(pair[k].states for pair in pairs))) for k in (0, 1))
    areas = np.hstack([[guess.accessibility, truth.accessibility] for guess, truth in pairs])
    figures = {}
    if (known := theirs != "?").any():
        figures["q3"] = float(np.mean(ours[known] == theirs[known]))
    areas = areas[:, np.isfinite(areas[1])]
    if areas.size and np.ptp(areas, axis=1).all():
        figures["accessibility_r"] = float(np.corrcoef(areas)[0, 1])
    return figures
