"""The network that `gp` adds when it has very many examples."""

import numpy as np
import pytest
from scipy.special import log_softmax

from lindley.agents import GP
from lindley.agents.gp import _feature_regression
from lindley.agents.gp._hidden_layer import HiddenLayer, _Adam
from lindley.core.examples import Examples


def exclusive_or(n, seed):
    """No linear probe can tell these labels apart, and 10% are wrong: the true loss is 0.325."""
    rng = np.random.default_rng(seed)
    signs = rng.choice([-1, 1], size=(n, 4))
    labels = (signs[:, 0] == signs[:, 1]) ^ (rng.random(n) < 0.1)
    inputs = (signs + rng.normal(size=(n, 4)) / 10) / 2
    return Examples.of(inputs.astype(np.float32), labels)


def test_it_nears_the_true_loss_and_ignores_rows_without_a_label(rng):
    train, test = exclusive_or(20_000, 0), exclusive_or(5000, 1)
    one_hot = np.eye(2, dtype=np.float32)[train.labels]
    one_hot[::2], train.inputs[::2] = 0, np.nan
    units, weights = HiddenLayer().fit(train.inputs, one_hot, rng)
    predicted = log_softmax(units(test.inputs) @ weights, axis=1)
    assert -predicted[np.arange(5000), test.labels].mean() == pytest.approx(0.325, abs=0.02)


def test_adam_follows_its_definition(rng):
    weights, expected = np.zeros(5), np.zeros(5)
    adam, mean, square = _Adam(weights), 0, 0
    for step, gradient in enumerate(rng.normal(size=(20, 5)), start=1):
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
        adam.step(gradient, 0.01)
    np.testing.assert_allclose(weights, expected, atol=1e-5)


def test_gp_learns_from_it_what_its_few_landmarks_miss_alike_along_a_curve(monkeypatch):
    train, test = exclusive_or(8000, 0), exclusive_or(3000, 1)
    agent = GP(exact_limit=2, n_landmarks=4).adapt(train.inputs, np.random.default_rng(0))

    def loss(predicted):
        return -predicted[np.arange(3000), test.labels].mean()

    without = agent.observe(train, np.random.default_rng(1)).log_predictive(test.inputs)
    monkeypatch.setattr(_feature_regression, "_FEWEST_FOR_A_NETWORK", 5000)
    alone = agent.observe(train, np.random.default_rng(1)).log_predictive(test.inputs)
    rngs = [np.random.default_rng(0), np.random.default_rng(1)]
    *_, (_, along) = agent.observe_nested(train, [1000, 8000], test.inputs, rngs)
    assert loss(alone) < 0.35 < loss(without)
    np.testing.assert_allclose(along, alone, atol=1e-3)
