import numpy as np
import pytest

from protcontact.errors import ProtContactError
from protcontact.kernels import elementary
from protcontact.kernels.correction import subtract_average_product
from protcontact.kernels.inverse import invert_in_place
from protcontact.kernels.norms import zero_sum_norms
from protcontact.kernels.row_space import inverse_norms
from protcontact.kernels.runtime import kernel

RANDOM = np.random.default_rng(0)


def test_inverse_reads_only_the_upper_triangle():
    matrix = np.cov(RANDOM.normal(size=(150, 600)))
    inverse = np.where(np.tri(150, k=-1), np.nan, matrix).astype(np.float32)
    invert_in_place(inverse, mirror=True)
    assert np.allclose(inverse, np.linalg.inv(matrix), atol=1e-4)


def test_a_singular_matrix_is_an_error():
    with pytest.raises(ProtContactError, match="singular"):
        invert_in_place(np.zeros((3, 3), np.float32), mirror=False)


def test_zero_sum_norms():
    matrix = RANDOM.normal(size=(60, 60)).astype(np.float32)
    centring = np.eye(21) - 1 / 21
    expected = np.linalg.norm(centring @ np.pad(matrix[20:40, 40:], (0, 1)) @ centring)
    norms = zero_sum_norms(matrix)
    assert norms[1, 2] == norms[2, 1] == pytest.approx(expected)


@pytest.mark.parametrize(("depth", "length"), [(3, 2), (150, 18)])
def test_norms_of_an_inverse_from_its_rows(depth, length):
    rows = RANDOM.normal(size=(depth, length * 21)) / 10
    inverse = np.linalg.inv(rows.T @ rows + 0.5 * np.eye(length * 21))
    expected = np.linalg.norm(inverse.reshape(length, 21, length, 21), axis=(1, 3))
    found = inverse_norms(rows.reshape(depth, length, 21).astype(np.float32), 0.5)
    assert np.allclose(found, expected * (1 - np.eye(length)), rtol=1e-4)


def test_correction_removes_a_constant_background():
    background = (1 - np.eye(5)).astype(np.float32)
    assert np.allclose(subtract_average_product(background), 0)
    assert not subtract_average_product(np.zeros((1, 1), np.float32)).any()


def test_elementary_functions():
    log, precise_log, exp = map(kernel, (elementary.log, elementary.precise_log, elementary.exp))
    for x in np.geomspace(1e-25, 1e25, 301, dtype=np.float32):
        assert log(x) == pytest.approx(np.log(float(x)), rel=3e-7, abs=3e-7)
        assert precise_log(1.1 * float(x)) == pytest.approx(np.log(1.1 * float(x)), abs=3e-11)
    for x in np.linspace(-60, 60, 301, dtype=np.float32):
        assert exp(x) == pytest.approx(np.exp(float(x)), rel=1e-5)
