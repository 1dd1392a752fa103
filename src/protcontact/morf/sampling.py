"""Which families each member is trained without, and which residues it is shown."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from protcontact.formats.labels import Labels
from protcontact.morf.settings import MoRFArchitecture

# A long MoRF is more evidence than a short one, but far from in proportion.
_MORF_SIZE_POWER = 0.3


def held_out(
    names: Sequence[Hashable],
    labels: Sequence[Labels],
    auxiliary: NDArray[np.bool_],
    architecture: MoRFArchitecture,
    seed: int,
) -> NDArray[np.bool_]:
    """Return which proteins each member must not see, shape (folds x repeats, proteins).

    Every repeat splits the families anew, into folds of similar size. A member that would be left
    without one of the classes sees everything.
    """
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    families, folds = np.array([numbers[name] for name in names]), architecture.folds
    generator, sizes = np.random.default_rng(seed), np.bincount(families)
    count, members = min(folds, len(sizes)), []
    for _ in range(architecture.repeats):
        loads, fold_of = np.zeros(count), np.empty(len(sizes), np.int64)
        for family in np.argsort(-sizes - 2.5 * generator.random(len(sizes))):
            fold_of[family] = loads.argmin()
            loads[fold_of[family]] += sizes[family]
        members += [fold_of[families] == fold % count for fold in range(folds)]
    hidden = np.array(members)
    for label in (0, 1):
        has_label = np.array([(own == label).any() for own in labels]) & ~auxiliary
        hidden[~(~hidden & has_label).any(axis=1)] = False
    return hidden


class ResidueSampler:
    """Draws residues of one class for every member: a protein first, and then one of its own."""

    def __init__(
        self,
        labels: Sequence[Labels],
        label: int,
        hidden: NDArray[np.bool_],
        auxiliary: NDArray[np.bool_],
        auxiliary_share: float,
    ) -> None:
        self._rows = np.flatnonzero(np.concatenate(labels) == label)
        self._counts = np.array([np.count_nonzero(own == label) for own in labels])
        self._starts = np.cumsum(self._counts) - self._counts
        if label:
            weights = self._counts**_MORF_SIZE_POWER
        else:
            weights = self._counts / [len(own) for own in labels]
        chances = np.zeros(hidden.shape)
        for group, share in ((~auxiliary, 1 - auxiliary_share), (auxiliary, auxiliary_share)):
            allowed = weights * (group & ~hidden)
            chances += share * allowed / np.maximum(allowed.sum(axis=1)[:, None], 1e-30)
        totals = chances.cumsum(axis=1)
        self._bounds = totals / totals[:, -1:]

    def draw(
        self, generator: np.random.Generator, count: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return proteins, and rows among all residues, each with shape (members, count)."""
        proteins = np.array(
            [bounds.searchsorted(generator.random(count), "right") for bounds in self._bounds]
        )
        places = generator.integers(self._counts[proteins])
        return proteins, self._rows[self._starts[proteins] + places]
