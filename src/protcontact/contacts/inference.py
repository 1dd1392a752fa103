"""Running a contact network on one alignment."""

import copy
import zlib

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from protcontact.alignment import Alignment
from protcontact.alphabet import STATES
from protcontact.contact_map import ContactMap
from protcontact.contacts.bins import CONTACT_BINS, FINE_BINS, casp_distribution
from protcontact.contacts.network import ContactNetwork
from protcontact.errors import MemoryLimitError
from protcontact.features.evidence import Evidence, solves_in_row_space
from protcontact.learning.devices import fastest_dtype
from protcontact.memory import require_memory

MOST_ROWS = 30_000
"""Weighing rows takes time in their number squared, and more of them add next to nothing."""


def for_inference(network: ContactNetwork) -> ContactNetwork:
    """Return a frozen copy of `network` in its device's fastest number format and layout."""
    frozen = copy.deepcopy(network).eval().requires_grad_(False)
    return frozen.to(fastest_dtype(network.device))


def evidence_of(alignment: Alignment, network: ContactNetwork) -> Evidence:
    """Return what `network` reads of `alignment`, or refuse if the prediction would not fit."""
    depth, length = min(alignment.depth, MOST_ROWS), alignment.length
    variables = STATES * length
    statistics = 12 * depth * variables if solves_in_row_space(depth, length) else 4 * variables**2
    pair_bytes = network.architecture.channels * network.mix.weight.element_size()
    needed = length**2 * 12 * FINE_BINS + max(
        statistics + 4 * pair_bytes * length**2, 8 * pair_bytes * length**2
    )
    job = f"predicting contacts of {length:,} residues from {alignment.depth:,} rows"
    require_memory(needed, job)
    if network.device.type == "cuda":
        free = torch.cuda.mem_get_info(network.device)[0]
        free += torch.cuda.memory_reserved(network.device) - torch.cuda.memory_allocated(
            network.device
        )
        if needed > free:
            raise MemoryLimitError(f"{job} on the GPU", needed, free)
    return Evidence.of(_sample_rows(alignment.states))


def distance_logits(network: ContactNetwork, evidence: Evidence) -> Tensor:
    """Return logits with shape (length, length, fine bins)."""
    # A caller's own autocast would lower the precision of the linear solve.
    with torch.no_grad(), torch.autocast(network.device.type, enabled=False):
        covariance, couplings = evidence.blocks(network.device, network.mix.weight.dtype)
        logits: Tensor = network(
            torch.from_numpy(evidence.residues)[None].to(network.device),
            (strip[None] for strip in covariance),
            (strip[None] for strip in couplings),
        )
        return logits[0]


def as_contact_map(logits: Tensor, alignment: Alignment) -> ContactMap:
    """Turn distance logits into contact probabilities and CASP's distance distribution."""
    with torch.autocast(logits.device.type, enabled=False):
        distances = casp_distribution(logits.softmax(-1)).clamp_(max=1).cpu().numpy()
    distances[np.diag_indices(alignment.length)] = np.eye(1, distances.shape[-1])
    contacts = np.minimum(distances[..., 0] + distances[..., 1] + distances[..., 2], 1)
    return ContactMap(contacts, alignment.query, positions=alignment.positions, distances=distances)


def contact_logits(logits: Tensor) -> Tensor:
    """Return the log-odds of a contact from logits over the fine bins."""
    return logits[..., :CONTACT_BINS].logsumexp(-1) - logits[..., CONTACT_BINS:].logsumexp(-1)


def _sample_rows(states: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Keep the query and `MOST_ROWS` distinct rows at most, whatever their order."""
    if len(states) <= MOST_ROWS:
        return states
    checksums = np.fromiter((zlib.crc32(row.data) for row in states), np.uint32, len(states))
    _, rows = np.unique(checksums, return_index=True)
    return states.take(np.concatenate([[0], rows[rows > 0][: MOST_ROWS - 1]]), axis=0)
