"""The kernel cache, tried in new processes on a small copy of the package."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import protcontact
from protcontact.kernels import cache

PACKAGE = Path(protcontact.__file__).parent
NOBODY = 65534
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")

KERNEL = """
from protcontact.kernels.helper import shifted
from protcontact.kernels.runtime import kernel

@kernel
def answer(value):
    return shifted(value)
"""
HELPER = """
from protcontact.constant import SHIFT
from protcontact.kernels.runtime import inlined

@inlined
def shifted(value):
    return value + SHIFT
"""
CALL = """
import sys
from protcontact.kernels.sample import answer
print(answer(1), len(answer.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""
COMPILED, LOADED = "2 0 True", "2 1 False"


@pytest.fixture
def site(tmp_path):
    kernels = tmp_path / "site" / "protcontact" / "kernels"
    kernels.mkdir(parents=True)
    for name in "__init__.py", "runtime.py", "cache.py":
        shutil.copy(PACKAGE / "kernels" / name, kernels)
    (kernels / "sample.py").write_text(KERNEL)
    (kernels / "helper.py").write_text(HELPER)
    (kernels.parent / "__init__.py").touch()
    (kernels.parent / "constant.py").write_text("SHIFT = 1\n")
    return tmp_path / "site"


def call(site, **variables):
    """Run the kernel as a user whom permissions bind, which root is only without capabilities."""
    command = [sys.executable, "-B", "-W", "error", "-c", CALL]
    if os.name == "posix" and os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("root can write anywhere")
        command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]
    settings = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    inherited = {name: value for name, value in os.environ.items() if name not in settings}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=site, env=environment, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.strip()


def make_read_only(folder):
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o555)


def test_a_cached_kernel_needs_no_compiler_until_anything_in_it_changes(site):
    assert [call(site), call(site)] == [COMPILED, LOADED]
    (site / "protcontact" / "constant.py").write_text("SHIFT = 5\n")
    assert call(site) == "6 0 True"


@posix_only
def test_a_read_only_install_caches_in_the_home(site, tmp_path):
    make_read_only(site)
    assert [call(site, HOME=tmp_path), call(site, HOME=tmp_path)] == [COMPILED, LOADED]
    assert list(tmp_path.glob(".cache/protcontact/*/*.nbc"))


@posix_only
def test_kernels_run_where_nothing_can_be_written(site, tmp_path):
    make_read_only(site)
    assert call(site, HOME=site / "absent") == COMPILED
    assert not list(tmp_path.rglob("*.nbc"))


@posix_only
def test_a_read_only_image_uses_the_kernels_that_it_was_built_with(site):
    call(site)
    make_read_only(site)
    assert call(site, HOME=site) == LOADED


@posix_only
def test_a_folder_that_others_can_write_is_not_used(tmp_path):
    choose = cache.cache_folder.__wrapped__
    folder = choose(str(tmp_path))
    assert folder.parent == tmp_path
    folder.chmod(0o777)
    assert choose(str(tmp_path)) != folder
    if os.geteuid() == 0:
        folder.chmod(0o755)
        os.chown(folder, NOBODY, NOBODY)
        assert choose(str(tmp_path)) != folder


def test_kernels_import_only_in_the_form_that_fingerprints_follow():
    others = re.compile(r"^(import protcontact|from protcontact(\.kernels)? import|from \.)", re.M)
    assert not [path for path in PACKAGE.glob("kernels/*.py") if others.search(path.read_text())]
