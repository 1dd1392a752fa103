"""The contact network's loss and its training task."""

from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np
import torch
from torch import Tensor, nn

from protcontact.contacts.batches import Batch, BatchSampler, Chain
from protcontact.contacts.bins import CONTACT_BINS, fine_bins
from protcontact.contacts.inference import Runner
from protcontact.contacts.language import Reading
from protcontact.contacts.settings import Training
from protcontact.features.esm import Passage
from protcontact.learning.devices import fastest_dtype
from protcontact.learning.examples import checksum
from protcontact.learning.loop import Task

_CONTACT_WEIGHT = 3.0
_UNSEEN_SHARE = 0.05


def contact_task(
    pupil: Runner,
    chains: Sequence[Chain],
    training: Training,
    validate: Callable[[], Mapping[str, float]],
    teacher: Runner | None = None,
) -> Task[Batch]:
    """Describe the training of the pupil's network on `chains`."""
    network, device = pupil.network, pupil.network.device
    dtype = fastest_dtype(device)

    def loss(batch: Batch) -> Tensor:
        residues = torch.from_numpy(np.stack([each.residues for each in batch.evidence]))
        residues = residues.to(device, non_blocking=True)
        taught = None
        with torch.autocast(device.type, enabled=False):
            each_blocks = [each.blocks(device, dtype) for each in batch.evidence]
            blocks = [
                [torch.stack(tiles) for tiles in zip(*matrices, strict=True)]
                for matrices in zip(*each_blocks, strict=True)
            ]
            if teacher is not None:
                taught = teacher.network(residues, blocks, _read(teacher, batch.passages))
        logits = network(residues, blocks, _read(pupil, batch.disguised))
        coordinates = torch.from_numpy(batch.coordinates).to(device, non_blocking=True)
        return distance_loss(logits, coordinates, taught)

    arrays = (array for chain in chains for array in (chain.states, chain.coordinates))
    reads = network.language is not None
    return Task(
        network=network,
        hidden=hidden_matrices(network),
        draw=BatchSampler(
            chains,
            pairs=training.batch_pairs,
            longest=training.longest_crop,
            lone=training.lone_share * reads,
            disguised=training.disguised_share * reads,
        ),
        loss=loss,
        validate=validate,
        identity={
            "data": checksum(arrays),
            "architecture": attrs.asdict(network.architecture),
            "language model": network.language and attrs.asdict(network.language.shape),
            # These settings do nothing without a language model, so they do not tell runs apart.
            **({} if reads else {"lone_share": None, "disguised_share": None}),
            "teacher": teacher and teacher.network.head.weight.float().abs().sum().item(),
        },
    )


def hidden_matrices(network: nn.Module) -> list[nn.Parameter]:
    """Return the weights of a contact network that Muon updates."""
    return [
        parameter
        for name, parameter in network.named_parameters()
        if name.endswith("weight")
        and parameter.ndim > 1
        and (name.startswith(("trunk.", "mix.", "remix.", "language.")) or ".update." in name)
    ]


def _read(runner: Runner, passages: Sequence[Passage]) -> Reading | None:
    reader = runner.network.language
    if reader is None or runner.language_model is None:
        return None
    reading = reader.read(runner.language_model.layers(passages, attention=True))
    if not reader.training:
        return reading
    # In a long protein, far residues share no window.
    chances = torch.rand(len(passages), 1, 1, 1, device=reading.pairs.device)
    return reading._replace(seen=(chances > _UNSEEN_SHARE).to(reading.pairs))


def distance_loss(logits: Tensor, coordinates: Tensor, taught: Tensor | None = None) -> Tensor:
    """Return the cross-entropy of distances plus that of contacts.

    The aim is the observed distance. With a teacher's logits it is half that and half the teacher's
    distribution, or the latter alone where a residue is unobserved.

    Both are proper scoring rules with no class weights, so the best answer is the true probability.
    The sum is divided by the number of residues, not of pairs, since contacts grow with the former.
    """
    distances = (coordinates[:, :, None] - coordinates[:, None]).square().sum(-1).sqrt()
    observed = distances.isfinite().to(logits)[..., None]
    aim = torch.zeros_like(logits).scatter_(
        -1, fine_bins(distances.nan_to_num())[..., None], observed
    )
    if taught is not None:
        aim = taught.softmax(-1).lerp(aim, observed / 2)
    log_chances = logits.log_softmax(-1)
    total = (aim * log_chances).sum()
    for bins in slice(CONTACT_BINS), slice(CONTACT_BINS, None):
        of_side = aim[..., bins].sum(-1) * log_chances[..., bins].logsumexp(-1)
        total = total + _CONTACT_WEIGHT * of_side.sum()
    return -total / (100 * coordinates.shape[0] * coordinates.shape[1])
