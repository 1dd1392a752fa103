import numpy as np
import pytest

from protcontact.kernels.packed import Packed, add_rows, entry, set_row
from protcontact.kernels.runtime import kernel


@pytest.fixture(scope="module")
def matrices():
    """A covariance whose variances span six orders of magnitude, plain and packed."""
    data = np.random.default_rng(0).normal(size=(40, 6)) * np.geomspace(1e-3, 1, 40)[:, None]
    plain = np.cov(data).astype(np.float32)
    packed, setter = Packed.zeros(plain.diagonal()), kernel(set_row)
    for row, values in enumerate(plain):
        setter(packed, row, values)
    packed.diagonal[:] = plain.diagonal()
    return plain, packed


def test_correlations_are_kept_whatever_the_variances(matrices):
    (plain, packed), read = matrices, kernel(entry)
    found = np.diag(packed.diagonal) + [[read(packed, i, j) for j in range(40)] for i in range(40)]
    spreads = np.sqrt(plain.diagonal())
    assert np.abs((found - plain) / np.outer(spreads, spreads)).max() < 2e-5


@pytest.mark.parametrize("count", [0, 3, 4, 11])
def test_rows_add_up(matrices, count):
    plain, packed = matrices
    rows, factors = np.arange(39, 0, -3, np.uint32), np.linspace(-1, 1, 13, dtype=np.float32)
    total = np.ones(40, np.float32)
    kernel(add_rows)(packed, rows, factors, count, total)
    assert np.allclose(total, 1 + factors[:count] @ plain[rows[:count]], atol=1e-4)


def test_an_entry_past_the_variances_is_clipped_and_keeps_its_sign():
    packed = Packed.zeros(np.ones(3, np.float32))
    kernel(set_row)(packed, 0, np.array([1, 1.5, -1.5], np.float32))
    assert [kernel(entry)(packed, 0, column) for column in (1, 2)] == pytest.approx([1, -1])
