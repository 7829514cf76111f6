"""The one regression, against scikit-learn and against the Gaussian process that it equals."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from lindley.core.regression import Regression

NOISE = 0.3


@pytest.mark.parametrize("n_rows", [3, 40])
def test_the_posterior_is_that_of_ridge_and_of_a_linear_kernel(rng, n_rows):
    x, y, rows = rng.normal(size=(n_rows, 6)), rng.normal(size=(n_rows, 2)), np.arange(n_rows)
    first = Regression.fit(x.__getitem__, y.__getitem__, rows[:2], NOISE)
    fitted = first.after(x.__getitem__, y.__getitem__, rows[2:])
    ridge = Ridge(NOISE, fit_intercept=False)
    np.testing.assert_allclose(fitted.weights.T, ridge.fit(x, y).coef_)
    np.testing.assert_allclose(first.weights.T, ridge.fit(x[:2], y[:2]).coef_)
    explained = x.T @ np.linalg.solve(x @ x.T + NOISE * np.eye(n_rows), x)
    np.testing.assert_allclose(fitted.covariance, np.eye(6) - explained, atol=1e-10)


def test_with_no_row_it_is_the_prior():
    x = np.ones((2, 3))
    prior = Regression.fit(x.__getitem__, x.__getitem__, np.arange(0), NOISE)
    assert not prior.weights.any()
    assert (prior.covariance == np.eye(3)).all()
