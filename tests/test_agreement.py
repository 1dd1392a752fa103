"""The quick part of benchmarks/agreement.py, which also compiles for other processors."""

import platform
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

agreement = SimpleNamespace(
    **runpy.run_path(str(Path(__file__).resolve().parents[1] / "benchmarks" / "agreement.py"))
)


@pytest.fixture(scope="module")
def path(ras, tmp_path_factory):
    path = tmp_path_factory.mktemp("agreement") / "piece.aln"
    ras.columns(slice(0, 60)).write(path)
    return path


@pytest.fixture(scope="module")
def expected(path):
    return agreement.results(path)


def over_tolerance(found, expected):
    differences = agreement.differences(found, expected).items()
    return {group: size for group, size in differences if size > agreement.TOLERANCES[group]}


def test_one_thread_agrees(path, expected):
    found = agreement.results_under(agreement.SETTINGS["1-thread"], path)
    assert not over_tolerance(found, expected)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 processor")
def test_three_threads_in_float32_without_avx512_agree(path, expected):
    setting = agreement.SETTINGS["3-threads"] | agreement.AVX2_LIBRARIES
    assert not over_tolerance(agreement.results_under(setting, path), expected)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees(path, expected):
    assert not over_tolerance(agreement.results(path, device="cuda"), expected)


def test_a_disagreement_is_noticed(expected):
    changed = {
        "plm/": expected["plm/"] * 1.1,
        "search/": expected["search/"][1:],
        "profile/": expected["profile/"] * float("nan"),
    }
    assert over_tolerance(expected | changed, expected).keys() == {"plm", "search", "profile"}
