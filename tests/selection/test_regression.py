import numpy as np
import pytest
from numpy.testing import assert_allclose

from lindley.agents import Linear
from lindley.selection._regression import Candidates, OnlineRegression, predictive_variance


@pytest.mark.parametrize("n_chosen", [0, 5, 30])
def test_the_predictive_variance_is_that_of_the_closed_form(n_chosen, rng):
    inputs, labels = rng.normal(size=(60, 40)), rng.integers(-1, 2, size=60)
    chosen = np.arange(n_chosen)
    agent = Linear().adapt(inputs, rng)
    regression = OnlineRegression(agent, inputs, np.arange(60), rng)
    regression.start(lambda rows: labels[rows, None], chosen, labels >= 0)
    features = regression.features(np.arange(60))
    for row in (58, 59):
        regression.observe(row, features[row])
    seen = features[[*chosen, 58, 59]].astype(np.float64)
    covariance = np.linalg.inv(np.eye(seen.shape[1]) + seen.T @ seen / agent.noise)
    expected = np.diag(features @ covariance @ features.T) + agent.noise
    assert_allclose(predictive_variance(regression, features), expected, rtol=1e-5)


@pytest.mark.parametrize("n_blocks", [500, 100, 4])
def test_running_totals_stay_exact_while_they_fall_by_many_digits(n_blocks, rng):
    inputs, rows = rng.normal(size=(600, 3)), np.arange(600)
    agent = Linear().adapt(inputs, rng)
    regression = OnlineRegression(agent, inputs, rows, rng)
    regression.start(lambda rows: inputs[rows], rows[:0], rows < 0)
    candidates = Candidates(regression, rows, rng)
    for block in np.split(rows[:500], n_blocks):
        candidates.take_all(block)
    features = candidates.features.astype(np.float64)
    precision = np.eye(4) + features[:500].T @ features[:500] / agent.noise
    covariance = features @ np.linalg.solve(precision, features.T)
    assert_allclose(candidates.reach, (covariance**2).mean(axis=1), rtol=0.01)
    assert_allclose(candidates.variance, covariance.diagonal() + agent.noise, rtol=1e-4)
