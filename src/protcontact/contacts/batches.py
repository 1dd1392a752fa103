"""Training batches: crops of one size, so that nothing is padded."""

from collections.abc import Hashable, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from protcontact.contacts.readings import mutated, spell
from protcontact.features.esm import Passage
from protcontact.features.evidence import Evidence
from protcontact.learning.augmentation import augment
from protcontact.learning.examples import family_chances

_SIZES = np.array([4, 8, 16, 32, 48, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384])
SHORTEST_CHAIN = int(_SIZES[0])
# Cost grows with the square of a crop and information with its length, so large ones are rare.
_CROP_CHANCES = {128: 0.25, 192: 0.35, 256: 0.25, 384: 0.15}
_MOST_CHAINS = 32
_MOST_ROWS = 4096
_FEW_ROWS = 5
_FLANK = 64


@attrs.frozen(eq=False)
class Chain:
    """One training example.

    Attributes
    ----------
    states : (depth, length)
    coordinates : (length, 3)
        C-beta atoms in angstroms; NaN where unobserved.
    family
        Chains of a large family are each drawn less often.
    """

    states: NDArray[np.uint8]
    coordinates: NDArray[np.float32]
    family: Hashable


@attrs.frozen(eq=False)
class Batch:
    """Crops of equal length.

    Attributes
    ----------
    evidence
    coordinates : (batch, length, 3)
    passages
        Each crop's query, for a teacher's language model.
    disguised
        The same for the pupil's, which must learn to cope when ESM-2 does not know a family.
    """

    evidence: list[Evidence]
    coordinates: NDArray[np.float32]
    passages: list[Passage]
    disguised: list[Passage]


class BatchSampler:
    """Draw batches of about `pairs` residue pairs, from crops of at most `longest` residues.

    A share `lone` of the crops lose their homologues, and a share `disguised` of those with some
    are disguised for the language model.
    """

    def __init__(
        self,
        chains: Sequence[Chain],
        *,
        pairs: int,
        longest: int,
        lone: float = 0.0,
        disguised: float = 0.0,
    ) -> None:
        self._chains, self._lone, self._disguised = chains, lone, disguised
        by_family = family_chances([chain.family for chain in chains])
        self._chances = np.zeros((len(_SIZES), len(chains)))
        for index, chain in enumerate(chains):
            depth, length = chain.states.shape
            # A deep alignment yields many different subsamples, so it bears more repeats.
            share = by_family[index] * min(depth, 100) ** 0.2
            for crop, chance in _CROP_CHANCES.items():
                fitting = max(min(crop, length, longest), SHORTEST_CHAIN)
                size = np.searchsorted(_SIZES, fitting, side="right") - 1
                self._chances[size, index] += share * chance
        self._batch_sizes = np.clip(np.rint(pairs / _SIZES**2), 1, _MOST_CHAINS).astype(int)

    def __call__(self, random: np.random.Generator) -> Batch:
        """Return the batch that `random` determines."""
        size = _draw(self._chances.sum(axis=1) / self._batch_sizes, 1, random)[0]
        evidence, coordinates, passages, disguised = [], [], [], []
        for index in _draw(self._chances[size], self._batch_sizes[size], random):
            chain = self._chains[index]
            start = int(random.integers(len(chain.coordinates) - _SIZES[size] + 1))
            crop = slice(start, start + int(_SIZES[size]))
            rows = 1 if random.random() < self._lone else _MOST_ROWS
            states = augment(chain.states, random)[:rows]
            evidence.append(Evidence.of(states[:, crop]))
            coordinates.append(chain.coordinates[crop])
            passage = Passage(spell(states[0]), crop.start, crop.stop, _FLANK)
            passages.append(passage)
            hide = len(states) >= _FEW_ROWS and random.random() < self._disguised
            disguised.append(_disguise(passage, random) if hide else passage)
        return Batch(evidence, np.stack(coordinates), passages, disguised)


def _disguise(passage: Passage, random: np.random.Generator) -> Passage:
    if random.random() < 0.4:
        return attrs.evolve(passage, backwards=True)
    sequence = mutated(passage.sequence, random.uniform(0.2, 0.9), random)
    return attrs.evolve(passage, sequence=sequence)


def _draw(
    chances: NDArray[np.float64], count: int, random: np.random.Generator
) -> NDArray[np.int64]:
    return random.choice(len(chances), count, p=chances / chances.sum())
