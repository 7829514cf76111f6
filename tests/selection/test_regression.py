import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley.agents import Linear
from lindley.selection._pool import Pool
from lindley.selection._regression import OnlineRegression, predictive_variance


@pytest.mark.parametrize("n_chosen", [0, 5, 30])
def test_the_predictive_variance_is_that_of_the_closed_form(n_chosen, rng):
    inputs, labels = rng.normal(size=(60, 40)), rng.integers(-1, 2, size=60)
    chosen, available = np.split(np.arange(60), [n_chosen])
    agent = Linear().adapt(inputs, rng)
    pool = Pool(inputs, labels, ("a", "b"), chosen, available, 2, 2, 2, None)
    regression = OnlineRegression(agent, pool, np.arange(60), rng)
    features = regression.features(np.arange(60))
    for row in (58, 59):
        regression.observe(row, features[row])
    seen = features[[*chosen, 58, 59]].astype(np.float64)
    covariance = np.linalg.inv(np.eye(seen.shape[1]) + seen.T @ seen / agent.noise)
    expected = np.diag(features @ covariance @ features.T) + agent.noise
    assert_allclose(predictive_variance(regression, features), expected, rtol=1e-5)
