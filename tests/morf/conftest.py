import numpy as np
import pytest

from protcontact import Profile


@pytest.fixture(scope="session")
def planted():
    """Profiles of polar proteins, each with one hydrophobic stretch, and labels that mark it."""
    generator, profiles, labels = np.random.default_rng(0), [], []
    for length in generator.integers(60, 120, 16):
        marks = np.zeros(length, int)
        start = generator.integers(length - 10)
        marks[start : start + 10] = 1
        letters = [generator.choice(list("LIFWDE" if mark else "GSPQKDE")) for mark in marks]
        own = Profile.from_sequence("".join(letters))
        mixed = 0.7 * own.probabilities + 0.3 * generator.dirichlet([0.3] * 20, length)
        profiles.append(Profile(own.sequence, mixed, neff=generator.uniform(2, 4, length)))
        labels.append(marks)
    return profiles, labels
