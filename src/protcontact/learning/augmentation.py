"""Random changes that make one training alignment look like the many that users bring."""

import numpy as np
from numpy.typing import NDArray

from protcontact.alphabet import GAP

States = NDArray[np.uint8]


def augment(states: States, random: np.random.Generator) -> States:
    """Return a changed copy of an alignment whose columns still match the same structure."""
    if len(states) > 1 and random.random() < 0.4:
        states = _promote_homologue(states, random)
    states = _subsample(states, random)
    if len(states) > 1:
        if random.random() < 0.35:
            _truncate_rows(states[1:], random)
        if random.random() < 0.2:
            _uncover_region(states[1:], random)
        if random.random() < 0.15:
            _misalign_rows(states[1:], random)
    if len(states) < 10:
        _mutate(states, random)
    return states


def _promote_homologue(states: States, random: np.random.Generator) -> States:
    """Make a close homologue the query, so that structures cannot be recalled by sequence."""
    row = random.integers(1, len(states))
    homologue = states[row]
    if np.mean(homologue < GAP) < 0.8 or np.mean(homologue == states[0]) < 0.3:
        return states
    swapped = states.copy()
    swapped[0], swapped[row] = np.where(homologue < GAP, homologue, states[0]), states[0]
    return swapped


def _subsample(states: States, random: np.random.Generator) -> States:
    depth = len(states)
    if random.random() < 0.5:
        kept = round(depth * random.uniform(0.4, 1))
    else:
        kept = int(depth ** (random.random() ** 0.5))
    order = random.random(depth)
    if random.random() < 0.25:
        # A small family is not a random sample of a large one: its members are alike.
        order = 0.1 * order - np.mean(states == states[0], axis=1)
    order[0] = -np.inf
    return states[np.argsort(order)[: max(kept, 1)]]


def _truncate_rows(rows: States, random: np.random.Generator) -> None:
    """Turn rows into the fragments that metagenomes and local alignment give."""
    depth, length = rows.shape
    covered = np.where(random.random(depth) < random.random(), random.uniform(0.3, 1, depth), 1)
    start = random.random(depth) * (1 - covered)
    place = np.arange(length) / length
    rows[(place < start[:, None]) | (place >= (start + covered)[:, None])] = GAP


def _uncover_region(rows: States, random: np.random.Generator) -> None:
    """Leave one side of a boundary to few rows, as when homologues share only one domain."""
    depth, length = rows.shape
    boundary = random.uniform(0.1, 0.9) * length + random.normal(0, 3, (depth, 1))
    before = np.arange(length) < boundary
    side = random.random((depth, 1)) < random.choice([0, 1, random.random()])
    lacking = random.random((depth, 1)) < random.random() ** 0.3
    rows[lacking & (before == side)] = GAP


def _misalign_rows(rows: States, random: np.random.Generator) -> None:
    """Shift a stretch of some rows, as in the distant hits of a permissive search."""
    depth, length = rows.shape
    chosen = np.flatnonzero(random.random(depth) < random.uniform(0, 0.5))
    ends = np.sort(random.integers(0, length, (len(chosen), 2)), axis=1)
    place = np.arange(length)
    inside = (place >= ends[:, :1]) & (place < ends[:, 1:])
    source = place + inside * random.integers(-4, 5, (len(chosen), 1))
    rows[chosen] = rows[chosen[:, None], source.clip(0, length - 1)]


def _mutate(states: States, random: np.random.Generator) -> None:
    """Copy a few columns over others, since few rows give no other variety."""
    length = states.shape[1]
    changed = np.flatnonzero(random.random(length) < random.uniform(0, 0.12))
    states[:, changed] = states[:, random.integers(0, length, len(changed))]
