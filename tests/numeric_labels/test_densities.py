"""The marginal and the agents for numbers, against closed forms and integration."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import r2_score

from lindley import GP, Examples, InputError, Linear
from lindley.core.number_marginal import NumberMarginal
from lindley.core.r2 import pointwise_r2
from lindley.probing import learning_curve

SHAPES = {
    "gaussian": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(0, 1.5, n),
    "two-peaked": lambda rng, n: rng.normal(size=n) + 10 * rng.integers(2, size=n),
    "ratings": lambda rng, n: 1.0 + rng.choice(5, n, p=[0.05, 0.05, 0.1, 0.2, 0.6]),
    "mostly zero": lambda rng, n: rng.lognormal(size=n) * (rng.random(n) < 0.1),
}


def curve_of(agent, inputs, labels, sizes, n_test=2000):
    examples = Examples(inputs, labels, ())
    adapted = agent.adapt(inputs[:-n_test], np.random.default_rng(0))
    return learning_curve(adapted, examples[:-n_test], examples[-n_test:], sizes)


def bits(curve):
    return curve.bayesian_mi / np.log(2)


def linear_data(rng, n, r2, width=5):
    inputs = rng.normal(size=(n, width))
    return inputs, inputs.sum(axis=1) * (r2 / width) ** 0.5 + rng.normal(size=n) * (1 - r2) ** 0.5


@pytest.mark.parametrize("n", [0, 1, 2, 50])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_marginal_is_a_bounded_density_and_its_quantiles_invert_it(shape, n, rng):
    marginal = NumberMarginal.fit(SHAPES[shape](rng, n))
    low, high = marginal.quantiles(np.array([0.01, 0.99])) + np.array([-1, 1]) * marginal.step
    grid, width = np.linspace(low, high, 1_000_001, retstep=True)
    density = np.exp(marginal.log_density(grid))
    assert 0.975 < density.sum() * width < 1.003
    assert density.max() <= 1.001 / marginal.step
    assert np.isfinite(marginal.log_density(np.array([-1e18, 1e18]))).all()


@pytest.mark.parametrize("shape", ["gaussian", "log-normal", "ratings"])
def test_a_predictive_is_a_density_whose_interval_holds_95_percent_of_it(shape, rng):
    labels = np.sort(SHAPES[shape](rng, 300))
    inputs = (np.linspace(-2, 2, 300) + rng.normal(size=300) / 2)[:, None]
    belief = Linear().observe_numbers(Examples(inputs, labels, ()), rng)
    grid, width = np.linspace(labels[0] - 20, labels[-1] + 20, 40_000, retstep=True)
    densities = belief.predict(np.full((len(grid), 1), 0.3))
    mass, (_, low, high) = np.exp(densities.log_density(grid)) * width, densities.values()[0]
    assert mass.sum() == pytest.approx(1, abs=0.02)
    margin = 0.5 if shape == "ratings" else 0
    assert 0.935 < mass[(low - margin <= grid) & (grid <= high + margin)].sum() < 0.96 + margin


@pytest.mark.parametrize(
    ("agent", "r2"),
    [(Linear(), 0.2), (Linear(), 0.95), (GP(exact_limit=500, n_landmarks=128), 0.6)],
)
def test_linear_gaussian_data_yield_their_closed_form(agent, r2, rng):
    curve = curve_of(agent, *linear_data(rng, 20_000, r2), [10_000], n_test=10_000)
    assert bits(curve)[0] == pytest.approx(-np.log2(1 - r2) / 2, abs=0.05)
    assert 0.93 < curve.correct.mean() < 0.975
    assert np.square(curve.error).mean() == pytest.approx(1 - r2, rel=0.06)


@pytest.mark.parametrize("agent", [GP(), Linear()], ids=["gp", "linear"])
@pytest.mark.parametrize("shape", SHAPES)
def test_noise_yields_nothing_whatever_the_labels_look_like(shape, agent, rng):
    curve = curve_of(
        agent, rng.normal(size=(1400, 8)), SHAPES[shape](rng, 1400), [0, 1, 100, 400], 1000
    )
    assert_allclose(bits(curve)[:2], 0, atol=1e-9)
    assert_allclose(bits(curve)[2:], 0, atol=0.05)


def test_copies_do_not_flatter_it(rng):
    inputs, labels = rng.normal(size=(1100, 4)), rng.normal(size=1100)
    rows = np.r_[rng.permutation(np.arange(100).repeat(3)), 100:1100]
    assert abs(bits(curve_of(GP(), inputs[rows], labels[rows], [300], 1000))[0]) < 0.05


def test_tied_labels_yield_no_more_than_their_entropy(rng):
    inputs = rng.integers(4, size=(1500, 1)).astype(float)
    assert 1.8 < bits(curve_of(GP(), inputs, 10 * inputs[:, 0], [500], 1000))[0] < 2.05


@pytest.mark.parametrize("agent", [GP(), Linear()], ids=["gp", "linear"])
def test_outlying_labels_cost_little(agent, rng):
    inputs, labels = linear_data(rng, 2400, 0.8)
    spoilt = labels.copy()
    spoilt[:400:40], spoilt[-1] = -999, 1e12
    clean, found = (curve_of(agent, inputs, each, [400]) for each in (labels, spoilt))
    assert bits(found) == pytest.approx(bits(clean), abs=0.15)
    assert np.square(found.error[0, :-1]).mean() < 1.15 * np.square(clean.error).mean()


def test_r2_is_scikit_learns_and_its_spread_is_that_of_new_samples(rng):
    labels = rng.normal(size=(2000, 200))
    errors = 0.6 * (rng.normal(size=labels.shape) - labels / 2)
    parts = pointwise_r2(errors, labels)
    assert parts[0].mean() == pytest.approx(r2_score(labels[0], labels[0] + errors[0]))
    assert parts.std(axis=1).mean() / 200**0.5 == pytest.approx(parts.mean(axis=1).std(), rel=0.1)


def test_examples_of_numbers_must_be_finite():
    with pytest.raises(InputError, match="NaN"):
        Examples(np.ones((2, 1)), np.array([1.0, np.nan]), ())
