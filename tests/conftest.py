import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import protcontact as pc


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the data in ../shared")
    return folder


@pytest.fixture(scope="session")
def ras():
    """A real alignment that comes with the repository."""
    return pc.Alignment.read(Path(__file__).resolve().parents[1] / "examples" / "ras.fasta.xz")


@pytest.fixture(params=["3e7u", "1atzA", "1pazA"])
def reference(request, shared):
    """An alignment, and the original programs' outputs for it."""
    stem = shared / "reference" / request.param
    return pc.Alignment.read(stem.with_suffix(".aln")), dict(np.load(stem.with_suffix(".npz")))


@pytest.fixture(scope="session")
def related_rows():
    """Make seeded rows of states that descend from a few ancestors."""

    def make(depth, length, states=22, seed=0):
        random = np.random.default_rng(seed)
        rows = random.integers(20, size=(4, length))[random.integers(4, size=depth)]
        changed = random.random((depth, length)) < random.uniform(0, 0.6, (depth, 1))
        return np.where(changed, random.integers(states, size=rows.shape), rows).astype(np.uint8)

    return make


@pytest.fixture
def hhmake(tmp_path):
    """Returns the profile that HH-suite's hhmake makes of an alignment or of a profile."""
    from protcontact import Profile

    if not shutil.which("hhmake"):
        pytest.skip("needs hhmake, from HH-suite")

    def run(target):
        source = tmp_path / ("in.hhm" if isinstance(target, Profile) else "in.a3m")
        target.write(source)
        subprocess.run(["hhmake", "-v", "0", "-i", source, "-o", tmp_path / "out.hhm"], check=True)
        return Profile.read(tmp_path / "out.hhm")

    return run
