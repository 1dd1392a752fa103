"""Training the committees, and calibrating them on what each member never saw."""

from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor
from torch.nn import functional
from tqdm.auto import tqdm

from protcontact.formats.labels import Labels
from protcontact.learning.loop import Task, train
from protcontact.memory import require_memory
from protcontact.morf.channels import is_bare, profile_channels
from protcontact.morf.network import Committee, MoRFNetwork
from protcontact.morf.sampling import ResidueSampler
from protcontact.morf.settings import MoRFTraining
from protcontact.profile import Profile

# How often a profile is shown as it is, as its bare sequence, and as HMMER or PSI-BLAST give it.
_VIEWS = (0.55, 0.3, 0.15)
_AS_GIVEN, _BARE = 0, 1
_MOST_PSEUDOCOUNTS = 0.8
# Of inputs and of hidden units, for the profile committee and for the language one.
_DROPOUT = ((0.3, 0.1), (0.5, 0.2))
_CALIBRATION_PRIOR = 20.0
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
        return list(map(slice, [0, *ends], ends))


def fit_network(
    network: MoRFNetwork,
    examples: Examples,
    language: Callable[[str], Tensor | None],
    training: MoRFTraining,
    *,
    fresh: bool,
    progress: bool,
) -> list[list[NDArray[np.float32]]]:
    """Train and calibrate in place.

    Returns the cross-validated probabilities of each protein, as given and as a bare sequence.
    """
    tables = _tables(network, examples, language, training.seed, fresh=fresh, progress=progress)
    penalties = (training.weight_decay, training.language_weight_decay)
    for index, (committee, table) in enumerate(zip(network.committees, tables, strict=True)):
        if fresh:
            sample = table[:, :: 1 + table.shape[1] // 20_000].flatten(0, 1).float()
            committee.centre.copy_(sample.mean(0))
            # The floor keeps a channel that hardly varies here from exploding on other proteins.
            committee.scale.copy_(sample.std(0).clamp(min=0.01).where(sample.std(0) > 0, 1))
        task = _task(committee, table, examples, training, penalties[index], _DROPOUT[index])
        train(task, training, progress=progress)
    return _calibrate(network, tables, examples)


def _tables(
    network: MoRFNetwork,
    examples: Examples,
    language: Callable[[str], Tensor | None],
    seed: int,
    *,
    fresh: bool,
    progress: bool,
) -> list[Tensor]:
    """Return each committee's input, shape (views, all residues, channels)."""
    rows, widths = examples.rows(), [len(each.centre) for each in network.committees]
    residues = rows[-1].stop
    needed = 2 * residues * (len(_VIEWS) * widths[0] + 2 * sum(widths[1:]))
    require_memory(needed, f"training on {residues:,} residues")
    profiles = tqdm(examples.profiles, unit="protein", delay=2, disable=not progress)
    states = [language(profile.sequence) for profile in profiles]
    if fresh and network.context is not None:
        network.context.fit([own for own in states if own is not None])
    tables = [
        torch.empty(views, residues, width, dtype=torch.half)
        for views, width in zip((len(_VIEWS), 1), widths, strict=False)
    ]
    for own, views, its_states in zip(rows, _views(examples.profiles, seed), states, strict=True):
        for table, channels in zip(tables, network.channels(views, its_states), strict=True):
            table[:, own] = channels
    return tables


def _views(profiles: Sequence[Profile], seed: int) -> Iterator[Tensor]:
    """Yield each protein's profile channels in each of `_VIEWS`, or once if it has no profile."""
    generator = np.random.default_rng(seed)
    together = sum(each.probabilities.T @ each.probabilities for each in profiles)
    substitutions = together + 1e-3 * np.eye(20)
    substitutions /= substitutions.sum(axis=1)[:, None]
    for profile in profiles:
        views = [Profile.from_sequence(profile.sequence)]
        if not is_bare(profile):
            share = generator.uniform(0, _MOST_PSEUDOCOUNTS)
            mixed = profile.probabilities @ (share * substitutions + (1 - share) * np.eye(20))
            views = [profile, *views, Profile(profile.sequence, mixed.clip(max=1))]
        yield torch.from_numpy(np.stack([profile_channels(view) for view in views]))


def _task(
    committee: Committee,
    table: Tensor,
    examples: Examples,
    training: MoRFTraining,
    penalty: float,
    dropout: tuple[float, float],
) -> Task[list[Tensor]]:
    members, width, channels = committee.first.shape
    count, device = training.batch_residues, committee.first.device
    samplers = [
        ResidueSampler(
            examples.labels, label, examples.hidden, examples.auxiliary, training.auxiliary_share
        )
        for label in (0, 1)
    ]
    lean = _TOWARDS_AUXILIARY * bool(examples.auxiliary.any())
    truth = torch.arange(2.0, device=device).repeat_interleave(count).expand(members, -1)

    def draw(generator: np.random.Generator) -> list[Tensor]:
        proteins, rows = np.concatenate([each.draw(generator, count) for each in samplers], axis=2)
        if len(table) > 1:
            rows += table.shape[1] * generator.choice(len(_VIEWS), rows.shape, p=_VIEWS)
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
        outputs = committee(inputs, *masks).float()
        logits = outputs[..., 0] + (auxiliary - lean) * outputs[..., 1]
        size = (committee.first.square().sum() + committee.second.square().sum()) / members
        return functional.binary_cross_entropy_with_logits(logits, truth) + penalty * size

    return Task(network=committee, hidden=(), draw=draw, loss=loss, validate=dict, identity={})


def _calibrate(
    network: MoRFNetwork, tables: Sequence[Tensor], examples: Examples
) -> list[list[NDArray[np.float32]]]:
    # A protein that no member was trained without is judged by all.
    voters = torch.from_numpy(examples.hidden | ~examples.hidden.any(axis=0)).T
    evidence = [
        [
            network.evidence([table[view % len(table), own] for table in tables], its_voters)
            for own, its_voters in zip(examples.rows(), voters, strict=True)
        ]
        for view in (_AS_GIVEN, _BARE)
    ]
    main = np.flatnonzero(~examples.auxiliary).tolist()
    labels = np.concatenate([examples.labels[index] for index in main])
    bare = np.array([is_bare(profile) for profile in examples.profiles])
    for view, proteins in enumerate(evidence):
        joined = np.concatenate([proteins[index] for index in main])
        network.calibration[view] = torch.tensor(_regress(joined[labels >= 0], labels[labels >= 0]))
    return [
        [
            network.probabilities(own, bool(view or bare[index]))
            for index, own in enumerate(evidence[view])
        ]
        for view in (_AS_GIVEN, _BARE)
    ]


def _regress(evidence: NDArray[np.float32], labels: Labels) -> NDArray[np.float64]:
    """Fit a logistic regression that, given few labels, stays near the committees' plain mean."""
    committees, values = evidence.shape[1] - 3, evidence.astype(np.float64)
    # Training weighs all proteins alike, so a residue's odds fall with its protein's length.
    start = np.array([*[1 / committees] * committees, 0, -1, 0])
    prior = _CALIBRATION_PRIOR * np.array([*[1] * committees, 1, 1, 0])

    def cost(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits, moved = values @ weights, weights - start
        value = np.logaddexp(0, logits).sum() - logits @ labels + prior @ moved**2 / 2
        return value, (expit(logits) - labels) @ values + prior * moved

    bounds = [(0.1, None)] * committees + [(None, None)] * 3
    return np.asarray(minimize(cost, start, jac=True, bounds=bounds).x)
