"""What the networks see of each residue: means over windows of many sizes, and its place."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d, median_filter

from protcontact.alphabet import AMINO_ACIDS
from protcontact.profile import Profile

PLACE_CHANNELS = 7
PROFILE_CHANNELS = 168
RESIDUE_CHANNELS = 64

# Half-widths; the last takes in all of any usual protein.
_REACHES = (2, 5, 12, 30, 80, 5000)
# Training proteins are no shorter and few are longer, so the networks must not extrapolate.
_LENGTHS = (30, 3000)


def _members(letters: str) -> NDArray[np.float64]:
    return np.array([letter in letters for letter in AMINO_ACIDS], np.float64)


# Kyte and Doolittle (1982), and TOP-IDP (Campen et al., 2008).
_HYDROPATHY = (
    "1.8 -4.5 -3.5 -3.5 2.5 -3.5 -3.5 -.4 -3.2 4.5 3.8 -3.9 1.9 2.8 -1.6 -.8 -.7 -.9 -1.3 4.2"
)
_DISORDER = (
    ".06 .18 .007 .192 .02 .318 .736 .166 .303 -.486 -.326 .586 -.397 -.697 .987 .341 .059 -.884 "
    "-.51 -.121"
)
_PROPERTIES = np.column_stack(
    [
        np.array(_HYDROPATHY.split(), np.float64) / 3,
        np.array(_DISORDER.split(), np.float64),
        _members("KR") - _members("DE"),
        _members("KRDE"),
        _members("FWY"),
        _members("AELMQKR") - _members("PG"),
        _members("VIT"),
        _members("P"),
        _members("GASC"),
    ]
)
_BULKY = _members("LIVMFWY") - 0.3
_HELICAL_TURNS = np.hanning(15) * np.exp(1j * np.radians(100) * np.arange(15))
# Usual values, so that a zero for "not known" lies among them.
_USUAL_CONSERVATION, _USUAL_DIVERSITY = (1.3, 0.4, 0.55), (1.4, 0.7, 0.0)
_USUAL_PLACE = (5, 5, 4, 6, 0.5, 0, 0)


def is_bare(profile: Profile) -> bool:
    """Tell whether a profile says no more than its sequence."""
    return not ((profile.probabilities > 0) & (profile.probabilities < 1)).any()


def log_length(length: int) -> float:
    """Return the logarithm of a length, held within the range of the training proteins."""
    return float(np.log(np.clip(length, *_LENGTHS)))


def window_means(values: NDArray[np.floating], *reaches: int) -> NDArray[np.float32]:
    """Return, side by side, the means of the rows within each of `reaches` of each row."""
    length, channels = values.shape
    sums = np.zeros((length + 1, channels))
    np.cumsum(values, axis=0, dtype=np.float64, out=sums[1:])
    means, rows = np.empty((length, len(reaches), channels), np.float32), np.arange(length)
    for index, reach in enumerate(reaches):
        start, stop = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, length)
        means[:, index] = (sums[stop] - sums[start]) / (stop - start)[:, None]
    return means.reshape(length, -1)


def place_channels(length: int) -> NDArray[np.float32]:
    """Return the distances to the ends and the length, shape (length, PLACE_CHANNELS)."""
    before = np.minimum(np.arange(length), _LENGTHS[1])
    after, size = before[::-1], np.full(length, log_length(length))
    distances = np.log1p([before, after, np.minimum(before, after)])
    others = [size, np.arange(length) / length, np.exp(-before / 15), np.exp(-after / 15)]
    return np.column_stack([*distances, *others]).astype(np.float32)


class Residues(NamedTuple):
    """What both sets of channels are made from: arrays with a row for each residue."""

    own: NDArray[np.float32]
    family: NDArray[np.float32]
    properties: NDArray[np.floating]
    evolution: NDArray[np.float32]
    known: NDArray[np.bool_]
    place: NDArray[np.float32]

    @classmethod
    def of(cls, profile: Profile) -> "Residues":
        """Describe the residues of a profile."""
        own, family = Profile.from_sequence(profile.sequence).probabilities, profile.probabilities
        evolution, kinds = _evolution(profile, own)
        known = np.broadcast_to(kinds, (profile.length, 2))
        return cls(
            own, family, family @ _PROPERTIES, evolution, known, place_channels(profile.length)
        )


def profile_channels(described: Residues) -> NDArray[np.float32]:
    """Return all that the profile network reads, shape (length, PROFILE_CHANNELS)."""
    own, family, properties, evolution, known, place = described
    residues = np.hstack([properties, own @ _PROPERTIES, evolution])

    # How a stretch stands out from the rest of its own protein.
    stretches = window_means(np.hstack([properties[:, :5], evolution[:, :4]]), 6)
    contrast = (stretches - stretches.mean(axis=0)) / (stretches.std(axis=0) + 0.02)

    moment = np.abs(convolve1d((family + own) @ _BULKY, _HELICAL_TURNS, mode="constant"))
    monotony = window_means(own, 6).max(axis=1)
    parts = [
        window_means(residues, *_REACHES),
        window_means(np.column_stack([moment, monotony]), 2, 8, 30),
        contrast,
        place,
        known,
    ]
    return np.hstack(parts, dtype=np.float32)


def residue_channels(described: Residues) -> NDArray[np.float32]:
    """Return what the convolutions read, of order 1, shape (length, RESIDUE_CHANNELS)."""
    own, family, properties, evolution, known, place = described
    parts = [3 * family, 1.5 * own, 2 * properties, 2 * evolution, known, place - _USUAL_PLACE]
    return np.hstack(parts, dtype=np.float32)


def _evolution(
    profile: Profile, own: NDArray[np.float32]
) -> tuple[NDArray[np.float32], tuple[bool, bool]]:
    """Return three channels of conservation and three of diversity, and which kinds are known."""
    channels, family = np.zeros((profile.length, 6), np.float32), profile.probabilities
    if is_bare(profile):
        return channels, (False, False)
    entropy = -(family * np.log(family + 1e-9)).sum(axis=1)
    conservation = np.column_stack([entropy, (family * own).sum(axis=1), family.max(axis=1)])
    channels[:, :3] = conservation - _USUAL_CONSERVATION
    if profile.neff is not None:
        # Neff jumps where a few rows end, and at other places in each program's choice of rows.
        neff = median_filter(profile.neff.clip(1, 20), 21, mode="nearest")
        diversity = np.column_stack([np.log(neff), neff / neff.max(), entropy - np.log(neff)])
        channels[:, 3:] = diversity - _USUAL_DIVERSITY
    return channels, (True, profile.neff is not None)
