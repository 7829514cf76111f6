"""`gp` and `linear` on problems whose mutual information is known."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, logsumexp
from sklearn.datasets import load_digits, make_moons
from threadpoolctl import threadpool_limits

from lindley import GP, Examples, InputError, Linear
from lindley.core.marginal import log_marginal
from lindley.core.protocols import with_pool
from lindley.core.values import flatten, restore

BOTH = pytest.mark.parametrize("agent", [GP(), Linear()], ids=["gp", "linear"])
SMALL_LIMITS = {"exact_limit": 150, "n_landmarks": 64}
BOTH_REGIMES = pytest.mark.parametrize(
    "agent", [GP(), Linear(), GP(**SMALL_LIMITS), Linear(**SMALL_LIMITS)], ids=repr
)


def names(n_classes):
    return tuple(map(str, range(n_classes)))


def bits(agent, train, inputs, labels):
    predictive = agent.observe(train, np.random.default_rng(0)).log_predictive(inputs)
    gain = predictive - log_marginal(train.labels, train.n_classes)
    return gain[np.arange(len(labels)), labels].mean() / np.log(2)


@pytest.mark.parametrize("agent", [GP(exact_limit=1000, n_landmarks=256), Linear()], ids=repr)
def test_ten_gaussian_classes_reach_their_mutual_information(agent, rng):
    centres = rng.normal(size=(10, 20)) / 2
    labels = rng.integers(10, size=16_000)
    inputs = centres[labels] + rng.normal(size=(16_000, 20))
    train = Examples(inputs[:6000], labels[:6000], names(10))
    inputs, labels = inputs[6000:], labels[6000:]
    truth = log_softmax(inputs @ centres.T - np.square(centres).sum(axis=1) / 2, axis=1)
    true_bits = np.log2(10) + truth[np.arange(len(labels)), labels].mean() / np.log(2)
    assert bits(agent, train, inputs, labels) == pytest.approx(true_bits, abs=0.05)


@BOTH_REGIMES
@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("n", [102, 300, 999])
def test_independent_labels_give_no_information(agent, copies, n, rng):
    inputs, labels = rng.normal(size=(n // copies, 20)), rng.integers(10, size=n // copies)
    train = Examples(inputs.repeat(copies, axis=0), labels.repeat(copies), names(10))
    found = bits(agent, train, rng.normal(size=(2000, 20)), rng.integers(10, size=2000))
    assert found == pytest.approx(0, abs=0.05)


@BOTH_REGIMES
def test_groups_keep_near_copies_from_flattering(agent, rng):
    groups = np.arange(300) // 3
    inputs = rng.normal(size=(100, 200))[groups] + rng.normal(size=(300, 200)) / 10
    labels = rng.integers(4, size=100)[groups]
    test = rng.normal(size=(1000, 200)), rng.integers(4, size=1000)
    assert bits(agent, Examples(inputs, labels, names(4), groups), *test) > -0.05
    assert bits(agent, Examples(inputs, labels, names(4)), *test) < -0.2


@BOTH_REGIMES
def test_an_input_with_two_values_gives_its_table_s_information(agent, rng):
    inputs = rng.integers(2, size=(5600, 1))
    labels = inputs[:, 0] ^ (rng.random(5600) < 0.1)
    train = Examples(inputs[:600], labels[:600], names(2))
    truth = 1 + 0.1 * np.log2(0.1) + 0.9 * np.log2(0.9)
    assert bits(agent, train, inputs[600:], labels[600:]) == pytest.approx(truth, abs=0.05)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_only_gp_reads_exclusive_or(noise, rng):
    corners = rng.integers(2, size=(1400, 2))
    inputs, labels = corners + noise * rng.normal(size=corners.shape), corners.sum(axis=1) % 2
    train = Examples(inputs[:400], labels[:400], names(2))
    assert bits(GP(), train, inputs[400:], labels[400:]) > 0.95
    assert bits(Linear(), train, inputs[400:], labels[400:]) < 0.05


def test_linear_reads_a_class_that_lies_between_two_others(rng):
    labels = rng.integers(3, size=2000)
    inputs = (6 * labels + rng.normal(size=2000))[:, None]
    train = Examples(inputs[:1000], labels[:1000], names(3))
    assert bits(Linear(), train, inputs[1000:], labels[1000:]) > 1.4


@BOTH
def test_a_column_s_unit_does_not_hide_the_signal(agent, rng):
    labels = rng.integers(2, size=800)
    inputs = rng.normal(size=(800, 5))
    inputs[:, 0] = 1e-6 * (inputs[:, 0] + 6 * labels)
    inputs[:, 1] = 1e9 + 1e6 * inputs[:, 1]
    train = Examples(inputs[:300], labels[:300], names(2))
    assert bits(agent, train, inputs[300:], labels[300:]) > 0.85


@BOTH
@pytest.mark.parametrize("labels", [[], [1], [1, 1, 1]])
def test_until_two_labels_differ_the_belief_is_the_marginal(agent, labels, rng):
    labels = np.array(labels, dtype=int)
    train = Examples(rng.normal(size=(len(labels), 4)), labels, names(3))
    assert bits(agent, train, rng.normal(size=(9, 4)), np.arange(9) % 3) == 0


@BOTH
@pytest.mark.parametrize("n_classes", [2, 10])
def test_draws_average_to_the_predictive_and_agree_where_there_are_data(agent, n_classes, rng):
    labels = np.arange(60) % n_classes
    inputs = 2 * rng.normal(size=(n_classes, 6))[labels] + rng.normal(size=(60, 6))
    belief = agent.adapt(inputs, rng).observe(Examples(inputs, labels, names(n_classes))[:40], rng)
    draws = belief.sample(2000, rng)
    mean = np.exp(draws.log_likelihood(inputs[40:])).mean(axis=1)
    assert np.abs(mean - np.exp(belief.log_predictive(inputs[40:]))).sum(axis=1).mean() / 2 < 0.06
    near, far = (
        np.exp(draws.log_likelihood(x)).var(axis=1).mean() for x in (inputs, inputs[::-1] - inputs)
    )
    assert near < far


@settings(max_examples=40)
@given(
    agent=st.sampled_from([GP(), Linear(), GP(exact_limit=2), Linear(exact_limit=2)]),
    n=st.integers(0, 25),
    width=st.integers(1, 4),
    levels=st.sampled_from([1, 2, 1000]),
    n_groups=st.sampled_from([1, 2, 25]),
    size=st.sampled_from([1e-20, 1.0, 1e20]),
)
def test_degenerate_data_give_a_proper_belief(agent, n, width, levels, n_groups, size):
    rng = np.random.default_rng(n)
    inputs = size * rng.integers(levels, size=(n + 5, width))
    examples = Examples(
        inputs[:n], rng.integers(3, size=n), names(4), rng.integers(n_groups, size=n)
    )
    belief = agent.adapt(inputs, rng).observe(examples, rng)
    for values in (belief.log_predictive(inputs), belief.held_out()[1]):
        assert np.isfinite(values).all()
        np.testing.assert_allclose(logsumexp(values, axis=1), 0, atol=1e-6)
    assert np.isfinite(belief.sample(3, rng).log_likelihood(inputs)).all()


def two_moons(rng, n):
    inputs, labels = make_moons(n, noise=0.06, random_state=rng.integers(100))
    return Examples.of(inputs, labels)


def accuracy(agent, train, test):
    predictive = agent.observe(train, np.random.default_rng(0)).log_predictive(test.inputs)
    return np.mean(predictive.argmax(axis=1) == test.labels)


def test_with_the_pool_one_label_a_class_spreads_over_its_cluster(rng):
    digits = Examples.of(*load_digits(return_X_y=True))[rng.permutation(1797)]
    pool, test = digits[:1300], digits[1300:]
    train = pool[np.unique(pool.labels, return_index=True)[1]]
    agent = GP().adapt(pool.inputs, rng)
    pooled = agent.with_pool(pool.inputs, rng)
    assert accuracy(pooled, train, test) > accuracy(agent, train, test) + 0.08
    assert bits(pooled, train, test.inputs, test.labels) > 0.5
    assert pooled.with_pool(test.inputs, rng) is pooled


def test_a_few_labels_that_contradict_the_scores_do_not_hand_the_guess_to_the_marginal(rng):
    centres, labels = rng.normal(size=(40, 20)), np.r_[np.arange(40), 0]
    train = Examples.of(np.vstack([centres, rng.normal(size=20)]), labels)
    test = Examples.of(centres + 0.3 * rng.normal(size=centres.shape), labels[:40])
    assert accuracy(GP(), train, test) > 0.9


def test_a_pool_whose_clusters_are_not_the_classes_costs_little(rng):
    inputs = np.c_[rng.normal(size=1500), 6 * rng.normal(size=(8, 5))[rng.integers(8, size=1500)]]
    inputs[:, 1:] += rng.normal(size=(1500, 5))
    examples = Examples.of(inputs, inputs[:, 0] > 0)
    agent = GP().adapt(inputs[:1000], rng)
    found = [
        bits(each, examples[:100], inputs[1000:], examples.labels[1000:])
        for each in (agent, agent.with_pool(inputs[:1000], rng))
    ]
    assert found[1] > found[0] - 0.05


@BOTH_REGIMES
def test_a_saved_belief_predicts_alike_in_any_batch(agent, rng):
    train, inputs = two_moons(rng, 200), rng.normal(size=(40, 2))
    belief = with_pool(agent, train.inputs, rng).observe(train, rng)
    expected = belief.log_predictive(inputs)
    for copy in (restore(*flatten(belief.portable())), pickle.loads(pickle.dumps(belief))):
        one_by_one = np.concatenate([copy.log_predictive(row[None]) for row in inputs])
        np.testing.assert_allclose(one_by_one, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("agent", [Linear(), Linear(exact_limit=50, n_landmarks=4)], ids=repr)
def test_linear_s_coefficients_give_its_logits(agent, rng):
    inputs = 5 + rng.normal(size=(300, 6)) * [1, 10, 0.1, 1, 1, 1]
    train = Examples.of(inputs, (inputs[:, :3] + rng.normal(size=(300, 3))).argmax(axis=1))[:200]
    predictive = agent.observe(train, rng).portable()
    weights, bias = predictive.coefficients()
    trust = predictive.predictor.for_new.trust
    informed = np.exp(log_softmax(inputs[200:] @ weights + bias, axis=1))
    expected = trust * informed + (1 - trust) * np.exp(predictive.log_marginal)
    np.testing.assert_allclose(np.exp(predictive.log_predictive(inputs[200:])), expected, atol=1e-4)
    assert GP().observe(train, rng).portable().coefficients() is None


@pytest.mark.parametrize("kind", [GP, Linear])
def test_a_curve_has_no_step_where_the_computing_changes(kind, rng):
    labels = rng.integers(8, size=1500)
    inputs = np.tanh(rng.normal(size=(8, 150))[labels] / 4 + rng.normal(size=(1500, 150)))
    agent = kind(exact_limit=300, n_landmarks=160).adapt(inputs[:500], rng)
    examples = Examples.of(inputs, labels)
    for n in (150, 300):  # The width, and the limit.
        before, after = (bits(agent, examples[:k], inputs[500:], labels[500:]) for k in (n, n + 1))
        assert after == pytest.approx(before, abs=0.03)


def test_threads_that_share_the_cells_give_the_belief_of_one():
    inputs, labels = make_moons(1200, noise=0.3, random_state=0)
    train = Examples(inputs[:900], labels[:900], names(2))

    def predictive(threads):
        with threadpool_limits(threads):
            belief = GP(**SMALL_LIMITS).observe(train, np.random.default_rng(0))
            return np.exp(belief.log_predictive(inputs[900:]))

    assert predictive(2) == pytest.approx(predictive(1), abs=0.01)


def test_bad_inputs_are_named(rng):
    inputs = rng.normal(size=(6, 3))
    belief = GP().observe(Examples.of(inputs, list("ababab")), rng)
    with pytest.raises(InputError, match=r"2 features.*learnt from 3"):
        belief.log_predictive(inputs[:, :2])
    inputs[4, 1] = np.nan
    with pytest.raises(InputError, match="Row 4"):
        GP().observe(Examples.of(inputs, list("ababab")), rng)
    with pytest.raises(InputError, match="exact_limit"):
        GP(exact_limit=0)
