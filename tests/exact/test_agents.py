"""Exact agents behind the protocols."""

import numpy as np
import pytest

from lindley import Examples, InputError
from lindley.core.protocols import Agent, Draws, Posterior
from lindley.exact import Beliefs, Dirichlet, Hypotheses

EXAMPLES = Examples(np.array([[0.0], [1.0], [1.0]]), np.array([2, 0, 0]), ("a", "b", "c"))


@pytest.fixture
def family(rng):
    return Hypotheses(rng.gamma(0.5, size=(5, 2, 3)), rng.random(5))


def test_observing_examples_is_updating_on_their_counts(family, rng):
    for agent in (family, Dirichlet(np.ones((2, 3)))):
        before = agent.predictive.copy()
        belief = agent.observe(EXAMPLES, rng)
        assert isinstance(agent, Agent)
        assert isinstance(belief, Posterior)
        assert isinstance(belief.sample(3, rng), Draws)
        expected = agent.after([[0, 0, 1], [2, 0, 0]]).predictive
        assert np.exp(belief.log_predictive(np.array([[1], [0]]))) == pytest.approx(expected[::-1])
        assert agent.observe(EXAMPLES[:0], rng).predictive == pytest.approx(before)


def test_an_agent_over_labels_ignores_inputs(rng):
    belief = Dirichlet([1, 1, 1]).observe(EXAMPLES, rng)
    assert np.exp(belief.log_predictive(np.zeros((2, 9)))) == pytest.approx(
        np.array([[3, 1, 2]] * 2) / 6
    )


@pytest.mark.parametrize("n", [5, 64])
def test_enough_draws_of_a_family_are_exact(family, rng, n):
    draws = family.sample(n, rng)
    likelihoods = np.exp(draws.log_likelihood(np.arange(2)))
    assert likelihoods.shape == (2, 5, 3)
    assert draws.weights @ likelihoods == pytest.approx(family.predictive)
    assert draws.surprise == pytest.approx(family.surprise)


def test_fewer_draws_follow_the_weights(rng):
    assert Hypotheses(np.eye(3), [0, 1, 0]).sample(2, rng).predictive == pytest.approx([0, 1, 0])


def test_a_hypothesis_comes_back_from_below_the_smallest_float():
    coins = Hypotheses([[1, 9], [9, 1]]).after([5000, 0])
    assert coins.weights[0] == 0
    assert coins.after([0, 5000]).weights == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Dirichlet(1), "np.ones"),
        (lambda: Dirichlet([1, 0]), "positive"),
        (lambda: Dirichlet([1, 1]).after([1, -1]), "not negative"),
        (lambda: Dirichlet([1, 1]).after([[1, 1]] * 2), "shape"),
        (lambda: Dirichlet([1, 1]).mdl([1, 1], 2.5), "whole number"),
        (lambda: Dirichlet([1, 1]).observe(EXAMPLES, None), "3 classes"),
        (lambda: Dirichlet(np.ones((2, 3))).log_predictive(np.array([[0.5]])), "from 0 to 1"),
        (lambda: Hypotheses([1, 1]), "hypothesis, label"),
        (lambda: Hypotheses([[1, 1], [0, 0]]), "every row"),
        (lambda: Hypotheses([[1, 0]]).after([0, 1]), "rules out"),
        (lambda: Hypotheses(np.ones((2, 30))).mdl(np.ones(30), 1000), "too many ways"),
        (lambda: Beliefs.dirichlet([1, 2]), "input, label"),
        (lambda: Beliefs.dirichlet(np.ones((2, 3))).bayesian_mi(np.ones((3, 2))), "shape"),
        (lambda: Beliefs.hypotheses(np.ones((2, 3)), np.ones((4, 3, 2))), "shape"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises(InputError, match=message):
        call()
