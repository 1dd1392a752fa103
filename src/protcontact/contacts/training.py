"""The contact network's loss and its training task."""

import zlib
from collections.abc import Callable, Mapping, Sequence

import attrs
import numpy as np
import torch
from torch import Tensor

from protcontact.contacts.batches import Batch, BatchSampler, Chain
from protcontact.contacts.bins import CONTACT_BINS, fine_bins
from protcontact.contacts.network import ContactNetwork
from protcontact.contacts.settings import Training
from protcontact.learning.devices import fastest_dtype
from protcontact.learning.loop import Task

_CONTACT_WEIGHT = 3.0


def contact_task(
    network: ContactNetwork,
    chains: Sequence[Chain],
    training: Training,
    validate: Callable[[], Mapping[str, float]],
) -> Task[Batch]:
    """Describe the training of `network` on `chains`."""
    device = network.device
    dtype = fastest_dtype(device)

    def loss(batch: Batch) -> Tensor:
        with torch.autocast(device.type, enabled=False):
            blocks = [each.blocks(device, dtype) for each in batch.evidence]
            covariance, couplings = (
                [torch.stack(strips) for strips in zip(*matrices, strict=True)]
                for matrices in zip(*blocks, strict=True)
            )
        residues = torch.from_numpy(np.stack([each.residues for each in batch.evidence]))
        logits = network(residues.to(device, non_blocking=True), covariance, couplings)
        coordinates = torch.from_numpy(batch.coordinates).to(device, non_blocking=True)
        return distance_loss(logits, coordinates)

    checksum = 0
    for chain in chains:
        checksum = zlib.crc32(chain.coordinates.tobytes(), zlib.crc32(chain.states.data, checksum))
    return Task(
        network=network,
        hidden=[
            parameter
            for name, parameter in network.named_parameters()
            if name.endswith("weight")
            and parameter.ndim > 1
            and (name.startswith(("trunk.", "mix.", "remix.")) or ".update." in name)
        ],
        draw=BatchSampler(chains, pairs=training.batch_pairs, longest=training.longest_crop),
        loss=loss,
        validate=validate,
        identity={"data": checksum, "architecture": attrs.asdict(network.architecture)},
    )


def distance_loss(logits: Tensor, coordinates: Tensor) -> Tensor:
    """Return the cross-entropy of distances plus that of contacts, over the observed pairs.

    Both are proper scoring rules with no class weights, so the best answer is the true probability.
    The sum is divided by the number of residues, not of pairs, since contacts grow with the former.
    """
    distances = (coordinates[:, :, None] - coordinates[:, None]).square().sum(-1).sqrt()
    bins = fine_bins(distances.nan_to_num())
    log_chances = logits.log_softmax(-1)
    of_distance = log_chances.gather(-1, bins[..., None])[..., 0]
    of_contact = torch.where(
        bins < CONTACT_BINS,
        log_chances[..., :CONTACT_BINS].logsumexp(-1),
        log_chances[..., CONTACT_BINS:].logsumexp(-1),
    )
    total = ((of_distance + _CONTACT_WEIGHT * of_contact) * distances.isfinite()).sum()
    return -total / (100 * coordinates.shape[0] * coordinates.shape[1])
