"""The triangular routines against NumPy's general ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley.agents.gp._triangular import inverse_cholesky, whiten

ORDERS = pytest.mark.parametrize("order", ["C", "F"])


@ORDERS
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n", [0, 1, 7, 130, 517])
def test_the_inverse_factor_comes_from_the_lower_half_alone(n, dtype, order, rng):
    rows = rng.normal(size=(n, 200))
    matrix = rows @ rows.T / 200
    expected = np.linalg.inv(np.linalg.cholesky(matrix + 0.5 * np.eye(n)))
    spoilt = np.tril(matrix) + np.triu(rng.normal(size=(n, n)), 1)
    found = inverse_cholesky(np.array(spoilt, dtype, order=order), 0.5)
    assert found.dtype == dtype
    assert_allclose(found, expected, atol=1e-4)


def test_a_matrix_without_a_factor_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        inverse_cholesky(np.array([[1.0, 2.0], [2.0, 1.0]]), 0.0)


@ORDERS
@pytest.mark.parametrize(("n", "width"), [(0, 3), (3, 0), (1, 1), (5, 9), (600, 4)])
def test_whitening_equals_the_general_product(n, width, order, rng):
    lower = np.array(np.tril(rng.normal(size=(n, n))), order=order)
    rows = rng.normal(size=(width, n))
    assert_allclose(whiten(rows.copy(order), lower), rows @ lower.T, atol=1e-9)
