"""Training the committees, and calibrating them on what each member never saw."""

from collections.abc import Callable, Iterator, Sequence

import attrs
import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor
from tqdm.auto import tqdm

from protcontact.formats.labels import Labels
from protcontact.learning.loop import train
from protcontact.memory import require_memory
from protcontact.morf.channels import RESIDUE_CHANNELS, is_bare
from protcontact.morf.motifs import MotifCommittee
from protcontact.morf.network import MoRFNetwork
from protcontact.morf.settings import MoRFTraining
from protcontact.morf.tasks import VIEWS, Examples, ranking_task, residue_task
from protcontact.profile import Profile

_AS_GIVEN, _BARE = 0, 1
_MOST_PSEUDOCOUNTS = 0.8
_CALIBRATION_PRIOR = 20.0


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
    for committee, table in zip(network.committees, tables, strict=True):
        if isinstance(committee, MotifCommittee):
            task, steps = ranking_task(committee, table, examples, training), 2 * training.steps
        else:
            if fresh:
                committee.standardise(
                    table[:, :: 1 + table.shape[1] // 20_000].flatten(0, 1).float()
                )
            reads_language, steps = committee is network.language, training.steps
            task = residue_task(committee, table, examples, training, reads_language=reads_language)
        train(task, attrs.evolve(training, steps=steps), progress=progress)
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
    rows, shapes = examples.rows(), [(len(VIEWS), len(network.profile.centre))]
    shapes.append(
        (1, len(network.language.centre)) if network.language else (len(VIEWS), RESIDUE_CHANNELS)
    )
    residues = rows[-1].stop
    needed = 4 * residues * sum(views * width for views, width in shapes)
    require_memory(needed, f"training on {residues:,} residues")
    profiles = tqdm(examples.profiles, unit="protein", delay=2, disable=not progress)
    states = [language(profile.sequence) for profile in profiles]
    if fresh and network.context is not None:
        network.context.fit([own for own in states if own is not None])
    tables = [torch.empty(views, residues, width, dtype=torch.half) for views, width in shapes]
    for own, views, its_states in zip(rows, _views(examples.profiles, seed), states, strict=True):
        for table, channels in zip(tables, network.channels(views, its_states), strict=True):
            table[:, own] = channels
    return tables


def _views(profiles: Sequence[Profile], seed: int) -> Iterator[list[Profile]]:
    """Yield each protein in each of `VIEWS`, or once if it has no profile."""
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
        yield views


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
        start = network.calibration[view].double().cpu().numpy()
        fitted = _regress(joined[labels >= 0], labels[labels >= 0], start)
        network.calibration[view] = torch.tensor(fitted, dtype=torch.float32)
    return [
        [
            network.probabilities(own, bool(view or bare[index]))
            for index, own in enumerate(evidence[view])
        ]
        for view in (_AS_GIVEN, _BARE)
    ]


def _regress(
    evidence: NDArray[np.float32], labels: Labels, start: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Fit a logistic regression that, given few labels, stays near the weights `start`."""
    committees, values = evidence.shape[1] - 3, evidence.astype(np.float64)
    prior = _CALIBRATION_PRIOR * np.array([*[1] * committees, 1, 1, 0])

    def cost(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits, moved = values @ weights, weights - start
        value = np.logaddexp(0, logits).sum() - logits @ labels + prior @ moved**2 / 2
        return value, (expit(logits) - labels) @ values + prior * moved

    bounds = [(0.1, None)] * committees + [(None, None)] * 3
    return np.asarray(minimize(cost, start, jac=True, bounds=bounds).x)
