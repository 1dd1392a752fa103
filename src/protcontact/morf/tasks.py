"""What each kind of committee is shown, and its loss."""

from collections.abc import Sequence

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from protcontact.formats.labels import Labels
from protcontact.learning.loop import Task
from protcontact.morf.motifs import MotifCommittee
from protcontact.morf.network import Committee
from protcontact.morf.sampling import ResidueSampler
from protcontact.morf.settings import MoRFTraining
from protcontact.profile import Profile

# How often a profile is shown as it is, as its bare sequence, and as HMMER or PSI-BLAST give it.
VIEWS = (0.55, 0.3, 0.15)
# Of inputs and of hidden units, for the profile committee and for the language one.
_DROPOUT = ((0.3, 0.1), (0.5, 0.2))
_WINDOW = 128
_MOTIF_DROPOUT = 0.2
_MOTIF_PENALTY = 0.0005
# Predictions lie between the two conventions of labelling, which costs the main one little.
_TOWARDS_AUXILIARY = 0.25


@attrs.frozen(eq=False)
class Examples:
    """Labelled proteins.

    Attributes
    ----------
    profiles, labels
    auxiliary : ndarray of bool, shape (proteins,)
        Those labelled by another convention.
    hidden : ndarray of bool, shape (members, proteins)
        Those that each member must not see.
    """

    profiles: Sequence[Profile]
    labels: Sequence[Labels]
    auxiliary: NDArray[np.bool_]
    hidden: NDArray[np.bool_]

    def rows(self) -> list[slice]:
        """Return where each protein lies among all residues."""
        ends = np.cumsum([len(own) for own in self.labels]).tolist()
        return list(map(slice, [0, *ends], ends, strict=False))


def _logits(outputs: Tensor, auxiliary: Tensor, examples: Examples) -> Tensor:
    """Join a committee's two outputs into the logit under each protein's convention of labels."""
    lean = _TOWARDS_AUXILIARY * bool(examples.auxiliary.any())
    return outputs[..., 0] + (auxiliary - lean) * outputs[..., 1]


def residue_task(
    committee: Committee,
    table: Tensor,
    examples: Examples,
    training: MoRFTraining,
    *,
    reads_language: bool,
) -> Task[list[Tensor]]:
    """Tell MoRF residues from others, whichever proteins they come from."""
    penalty = training.language_weight_decay if reads_language else training.weight_decay
    dropout = _DROPOUT[reads_language]
    members, width, channels = committee.first.shape
    count, device = training.batch_residues, committee.first.device
    samplers = [
        ResidueSampler(
            examples.labels, label, examples.hidden, examples.auxiliary, training.auxiliary_share
        )
        for label in (0, 1)
    ]
    truth = torch.arange(2, device=device).float().repeat_interleave(count).expand(members, -1)

    def draw(generator: np.random.Generator) -> list[Tensor]:
        proteins, rows = np.concatenate([each.draw(generator, count) for each in samplers], axis=2)
        if len(table) > 1:
            rows += table.shape[1] * generator.choice(len(VIEWS), rows.shape, p=VIEWS)
        chosen = table.flatten(0, 1).index_select(0, torch.from_numpy(rows.ravel()))
        # Members see different residues, so they can share masks, which are slow to draw.
        masks = [
            (generator.random((2 * count, size), np.float32) >= rate) / np.float32(1 - rate)
            for size, rate in zip((channels, width), dropout, strict=True)
        ]
        others = map(torch.from_numpy, [examples.auxiliary[proteins], *masks])
        return [chosen.view(*rows.shape, -1), *others]

    def loss(batch: list[Tensor]) -> Tensor:
        inputs, auxiliary, *masks = (part.to(device).float() for part in batch)
        logits = _logits(committee(inputs, *masks).float(), auxiliary, examples)
        size = (committee.first.square().sum() + committee.second.square().sum()) / members
        return functional.binary_cross_entropy_with_logits(logits, truth) + penalty * size

    return Task(network=committee, hidden=(), draw=draw, loss=loss, validate=dict, identity={})


def ranking_task(
    committee: MotifCommittee, table: Tensor, examples: Examples, training: MoRFTraining
) -> Task[list[Tensor]]:
    """Rank the MoRF in a window above the other residues of a random window of its protein."""
    members, device = len(committee.weights[0]), committee.weights[0].device
    count = max(1, training.batch_residues // 4)
    sampler = ResidueSampler(
        examples.labels, 1, examples.hidden[:members], examples.auxiliary, training.auxiliary_share
    )
    labels = np.concatenate(examples.labels)
    starts, stops = np.array([(own.start, own.stop) for own in examples.rows()]).T

    def draw(generator: np.random.Generator) -> list[Tensor]:
        proteins, sites = sampler.draw(generator, count)
        centres = np.hstack([sites, generator.integers(starts[proteins], stops[proteins])])
        views = np.tile(generator.choice(len(VIEWS), sites.shape, p=VIEWS), 2)
        proteins = np.tile(proteins, 2)
        first = centres - _WINDOW // 2 + generator.integers(-16, 17, centres.shape)
        first = np.maximum(np.minimum(first, stops[proteins] - _WINDOW), starts[proteins])
        rows = first[..., None] + np.arange(_WINDOW)
        inside = rows < stops[proteins][..., None]
        rows *= inside
        counted = inside & (labels[rows] == np.repeat([1, 0], count)[:, None])
        shares = counted / np.maximum(counted.sum(axis=-1, keepdims=True), 1)
        rows += table.shape[1] * views[..., None]
        chosen = table.flatten(0, 1).index_select(0, torch.from_numpy(rows.ravel()))
        windows = chosen.view(*rows.shape, -1) * torch.from_numpy(inside)[..., None]
        return [windows, *map(torch.from_numpy, (shares, examples.auxiliary[proteins]))]

    def loss(batch: list[Tensor]) -> Tensor:
        windows, shares, auxiliary = (part.to(device).float() for part in batch)
        logits = _logits(committee(windows, _MOTIF_DROPOUT).float(), auxiliary[..., None], examples)
        (sites, others), (of_sites, of_others) = logits.chunk(2, 1), shares.chunk(2, 1)
        # Neighbours score alike, so every fourth of the other residues is enough.
        errors = functional.softplus(others[..., None, ::4] - sites[..., None])
        pairs = 4 * of_others[..., None, ::4] * of_sites[..., None]
        size = torch.stack([weights.square().sum() for weights in committee.weights]).sum()
        return ((errors * pairs).sum() / count + _MOTIF_PENALTY * size) / members

    return Task(network=committee, hidden=(), draw=draw, loss=loss, validate=dict, identity={})
