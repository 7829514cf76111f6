"""Ordinary data on which an agent can be confidently wrong."""

import warnings

import numpy as np
import polars as pl
import pytest

from lindley import GP, Examples, LindleyWarning, Linear, embed
from lindley.core.marginal import log_marginal
from lindley.core.scaling import RobustScaling, Scaling

BOTH = pytest.mark.parametrize("agent", [GP(), Linear()], ids=["gp", "linear"])
pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def bits(agent, inputs, labels, n=800):
    """Bayesian MI after the first n rows, on the others."""
    examples = Examples.of(inputs, labels)
    train, test = examples[:n], examples[n:]
    predictive = agent.observe(train, np.random.default_rng(0)).log_predictive(test.inputs)
    gain = predictive - log_marginal(train.labels, train.n_classes)
    return gain[np.arange(len(test)), test.labels].mean() / np.log(2)


@BOTH
@pytest.mark.parametrize(
    ("n_classes", "rows", "n"), [(2, 200, 100), (30, 5, 100), (100, 5, 400), (300, 3, 100)]
)
def test_noise_gets_no_credit_for_a_flatter_marginal(agent, n_classes, rows, n, rng):
    labels = rng.permutation(n_classes * rows) % n_classes
    assert abs(bits(agent, rng.normal(size=(len(labels), 32)), labels, n)) < 0.05


@BOTH
@pytest.mark.parametrize("n", [4, 12, 25])
def test_noise_gets_no_credit_before_the_labels_can_test_it(agent, n, rng):
    draws = (rng.permutation(300) % 10 for _ in range(12))
    assert np.mean([bits(agent, rng.normal(size=(300, 200)), each, n) for each in draws]) < 0.01


def test_300_classes_of_3_rows_yield_nothing_from_noise(rng):
    assert abs(bits(GP(), rng.normal(size=(900, 32)), rng.permutation(900) % 300, 720)) < 0.01


@BOTH
@pytest.mark.parametrize("n", [5, 100, 720])
def test_constant_inputs_yield_exactly_nothing(agent, n, rng):
    assert bits(agent, np.ones((900, 32)), rng.permutation(900) % 300, n) == 0


@BOTH
@pytest.mark.parametrize("standardised", [False, True])
def test_one_wild_cell_does_not_erase_its_column(agent, standardised, rng):
    inputs = rng.normal(size=(1500, 10))
    labels = inputs[:, 0] > 0
    clean = bits(agent, inputs, labels, 400)
    inputs[5, 0] = -999
    if standardised:
        inputs /= inputs[:400].std(axis=0)
    assert bits(agent, inputs, labels, 400) == pytest.approx(clean, abs=0.06)


@pytest.mark.parametrize("kind", ["array", "numbers", "mixed"])
def test_a_wild_cell_is_named_as_the_user_knows_it(kind, rng):
    columns = {"height": rng.normal(170, 10, 200), "age": rng.normal(40, 9, 200)}
    columns["age"][5], labels = -999, rng.choice(["a", "b"], 200)
    if kind == "mixed":
        columns = {"port": rng.choice(["north", "south"], 200), **columns}
    data, options, name = pl.DataFrame({**columns, "label": labels}), {"label": "label"}, "'age'"
    if kind == "array":
        data, options, name = (np.column_stack(list(columns.values())), labels), {}, "1"
    with pytest.warns(LindleyWarning, match=f"Column {name} is -999 in row 5 "):
        embed(data, progress=False, **options)


@pytest.mark.parametrize(("n_junk", "size"), [(1, 999_999), (30, 100)])
def test_junk_rows_do_not_move_the_scaling_of_the_others(n_junk, size, rng):
    inputs = np.c_[rng.normal(size=(1000, 8)), rng.random((1000, 8)) < 0.02]
    clean = RobustScaling.fit(inputs[n_junk:])(inputs[n_junk:])
    inputs[:n_junk] = size * rng.normal(size=(n_junk, 16))
    scaled = RobustScaling.fit(inputs)(inputs)
    np.testing.assert_allclose(scaled[n_junk:], clean, atol=0.02)
    assert np.abs(scaled[:n_junk]).max() < 3


def test_ordinary_columns_are_left_whole_and_raise_no_warning(rng):
    inputs = np.c_[rng.normal(size=2000), rng.random(2000) < 0.002, rng.integers(5, size=2000)]
    plain = Scaling.fit(inputs, np.array([False, True, False]))
    with warnings.catch_warnings(action="error"):
        embed((inputs, np.arange(2000) % 2), progress=False)
    scaled = RobustScaling.fit(inputs)(inputs)
    np.testing.assert_allclose(scaled, plain(inputs), atol=1e-6)


def test_one_hot_columns_do_not_shrink_the_numbers_beside_them(rng):
    inputs = np.c_[rng.normal(size=500), np.eye(30)[rng.integers(30, size=500)]]
    factor = RobustScaling.fit(inputs).inner.factor
    np.testing.assert_allclose(factor, factor[0])


@BOTH
def test_an_offset_changes_nothing(agent, rng):
    inputs = rng.normal(size=(600, 4))
    labels = inputs[:, 0] > 0
    expected = bits(agent, inputs, labels, 200)
    assert bits(agent, inputs + 1e9, labels, 200) == pytest.approx(expected, abs=0.02)


def test_one_useful_column_is_found_among_200(rng):
    inputs = rng.normal(size=(2000, 200))
    assert bits(GP(), inputs, inputs[:, 0] > 0) > 0.93


def test_exclusive_or_is_found_among_10_useless_columns(rng):
    inputs = rng.normal(size=(2000, 12))
    assert bits(GP(), inputs, inputs[:, 0] * inputs[:, 1] > 0) > 0.85


@pytest.mark.parametrize("warp", [np.sinh, np.exp], ids=["heavy tails", "log-normal"])
def test_warped_columns_say_nearly_as_much_as_gaussian_ones(warp, rng):
    inputs = rng.normal(size=(2500, 10))
    labels = inputs[:, 0] + inputs[:, 1] + 0.4 * rng.normal(size=2500) > 0
    assert bits(GP(), warp(3 * inputs), labels) > bits(Linear(), inputs, labels) - 0.06


def test_cauchy_columns_are_read(rng):
    inputs = rng.standard_cauchy(size=(2000, 10))
    assert bits(GP(), inputs, inputs[:, 0] + inputs[:, 1] > 0) > 0.8
