"""Priors as experts: against refits, and against priors whose worth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from lindley import Examples
from lindley.agents import GP, Linear
from lindley.agents.priors import Guesser, Informed, Names
from lindley.agents.priors._weighing import weigh
from lindley.core.label_types import TAGS
from lindley.core.protocols import adapted
from lindley.selection import pick

CLASSES, WIDTH, N_POOL = ("a", "b", "c", "d"), 24, 800


@pytest.fixture(scope="module")
def world():
    """Clusters that overlap so much that a few labels learn little."""
    rng = np.random.default_rng(0)
    centres, truth = 0.35 * rng.normal(size=(4, WIDTH)), rng.integers(4, size=2 * N_POOL)
    inputs = (centres[truth] + rng.normal(size=(len(truth), WIDTH))).astype(np.float32)
    return centres, inputs, truth, adapted(GP(), inputs[:N_POOL], rng)


def noisy(truth, share, rng):
    return np.where(rng.random(len(truth)) < share, rng.integers(4, size=len(truth)), truth)


def with_guesses(world, *guesses):
    """The agent, and all examples. A guess of -1 is none."""
    _, inputs, truth, agent = world
    guessers, columns = [], [inputs]
    for each in guesses:
        probabilities, leverage = np.eye(5, 4)[each], np.zeros(len(each))
        guesser, leverage[:N_POOL] = Guesser.fit(CLASSES, probabilities[:N_POOL], inputs[:N_POOL])
        guessers.append(guesser)
        columns.append(Guesser.columns(probabilities, leverage))
    informed = Informed(agent, WIDTH, tuple(guessers), lambda _: None)
    return informed, Examples(np.hstack(columns), truth, CLASSES)


def with_names(world, order=slice(None), agent=None):
    centres, inputs, truth, gp = world
    names = Names.fit(centres[order], inputs[:N_POOL])
    return Informed(agent or gp, WIDTH, (), lambda _: names), Examples(inputs, truth, CLASSES)


def test_names_that_nobody_listed_wait_until_no_class_seems_to_be_missing(world):
    listed, examples = with_names(world)
    found = replace(listed, has_all_classes=False)
    one_of_each = examples[np.unique(examples.labels, return_index=True)[1]]
    assert listed.heeds_priors(one_of_each)
    assert not found.heeds_priors(one_of_each)
    assert found.heeds_priors(examples[:60])


def accuracy(agent, examples, n):
    belief, test = agent.observe(examples[:n], np.random.default_rng(0)), examples[N_POOL:]
    return np.mean(belief.log_predictive(test.inputs).argmax(axis=1) == test.labels)


def alone(world, n):
    return accuracy(world[3], Examples(world[1], world[2], CLASSES), n)


def test_the_weights_are_the_most_probable_and_leave_each_group_out(rng):
    labels, blocks = rng.integers(3, size=120), np.arange(120) // 2
    votes = rng.normal(size=(2, 120, 3)) + np.eye(3)[labels]
    mean, deviation = np.array([0.5, 0.2]), np.array([0.5, 0.3])

    def best(rows):
        def loss(weights):
            predictive = log_softmax(np.tensordot(weights, votes[:, rows], 1), axis=1)
            fit = predictive[np.arange(rows.sum()), labels[rows]].sum()
            return np.square((weights - mean) / deviation).sum() / 2 - fit

        return minimize(loss, mean).x

    found = weigh(votes, labels, blocks, mean, deviation)
    np.testing.assert_allclose(found.weights, best(blocks >= 0), atol=1e-3)
    refitted = np.array([best(blocks != blocks[at]) @ votes[:, at] for at in range(20)])
    in_sample = np.tensordot(found.weights, votes[:, :20], 1)
    assert np.abs(found.left_out[:20] - refitted).mean() < np.abs(in_sample - refitted).mean() / 5


def test_a_row_of_the_pool_is_imitated_as_if_it_had_no_guess(world, rng):
    pool, guesses = world[1][:200], np.eye(4)[noisy(world[2][:200], 0.3, rng)]
    guesser, leverage = Guesser.fit(CLASSES, guesses, pool)
    found = guesser.votes(pool, Guesser.columns(guesses, leverage), CLASSES)[2]
    guesses[7] = 0
    without = Guesser.fit(CLASSES, guesses, pool)[0].votes(pool, Guesser.columns(guesses), CLASSES)
    np.testing.assert_allclose(found[7], without[2, 7], atol=1e-3)


@pytest.mark.parametrize("n", [0, 30, 300])
def test_guesses_and_labels_together_are_no_worse_than_the_better(world, rng, n):
    guesses = noisy(world[2], 0.3, rng)
    better = max(np.mean((guesses == world[2])[N_POOL:]), alone(world, n))
    assert accuracy(*with_guesses(world, guesses), n) > better - 0.01


def test_the_labels_undo_a_models_confusion_of_two_classes(world):
    swapped = np.array([1, 0, 2, 3])[world[2]]
    assert accuracy(*with_guesses(world, swapped), 200) > 0.95


def test_priors_that_say_nothing_drop_out(world, rng):
    useless, useful = rng.permutation(world[2]), noisy(world[2], 0.2, rng)
    assert accuracy(*with_guesses(world, useless), 150) > alone(world, 150) - 0.02
    assert accuracy(*with_names(world, [1, 2, 3, 0]), 150) == alone(world, 150)
    both = accuracy(*with_guesses(world, useless, useful), 150)
    assert both > accuracy(*with_guesses(world, useful), 150) - 0.02


def test_labels_chosen_where_a_prior_errs_do_not_discredit_it(world, rng):
    agent, examples = with_guesses(world, guesses := noisy(world[2], 0.3, rng))
    is_wrong = (guesses != world[2])[:N_POOL]
    chosen = np.r_[np.flatnonzero(is_wrong)[:30], np.flatnonzero(~is_wrong)[:10]]
    assert agent.observe(examples[chosen], rng).combined.weights[1, 2] > 0.1
    assert not with_guesses(world, rng.permutation(guesses))[0].guessers[0].follows_inputs


def test_rows_without_a_guess_gain_from_those_of_other_rows(world, rng):
    guesses = np.where(np.arange(2 * N_POOL) < N_POOL, noisy(world[2], 0.2, rng), -1)
    assert accuracy(*with_guesses(world, guesses), 20) > alone(world, 20) + 0.1


def test_names_predict_before_any_label(world):
    assert accuracy(*with_names(world), 0) > alone(world, 40)


def test_a_prior_does_not_make_left_out_predictions_flatter_the_agent(world, rng):
    """The labels are noise, so any lead of those predictions over new rows' is flattery."""
    informed, examples = with_guesses(world, rng.integers(4, size=2 * N_POOL))
    label_sets = rng.integers(4, size=(20, 40))

    def flattery(agent, inputs, labels):
        belief = agent.observe(Examples(inputs[:40], labels, CLASSES), rng)
        left_out = belief.held_out()[1][np.arange(40), labels]
        return left_out.mean() - belief.log_predictive(inputs[40:200]).mean()

    own = np.mean([flattery(world[3], world[1], each) for each in label_sets])
    assert np.mean([flattery(informed, examples.inputs, each) for each in label_sets]) < own + 0.01


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [1, 2, 3, 0]])
def test_a_curve_equals_its_single_fits(world, rng, order):
    (agent, examples), sizes = with_names(world, order), [0, 3, 30, 300]
    steps = agent.observe_nested(examples, sizes, examples.inputs[-50:], [rng] * 4)
    for n, (_, predictive) in zip(sizes, steps, strict=True):
        single = agent.observe(examples[:n], rng).log_predictive(examples.inputs[-50:])
        np.testing.assert_allclose(np.exp(predictive), np.exp(single), atol=0.01)


def test_a_linear_agent_with_names_still_has_weights(world, rng):
    agent, examples = with_names(world, agent=adapted(Linear(), world[1][:N_POOL], rng))
    belief, inputs = agent.observe(examples[:100], rng).portable(), examples.inputs[N_POOL:]
    weights, bias = belief.coefficients()
    gaps = softmax(inputs @ weights + bias, axis=1) - np.exp(belief.log_predictive(inputs))
    assert np.abs(gaps).mean() < 0.03


@pytest.mark.parametrize("method", ["variance", "entropy", "bald"])
def test_picks_go_where_the_prior_has_no_guess(world, rng, method):
    has_guess = np.arange(2 * N_POOL) % 4 > 0
    agent, examples = with_guesses(world, np.where(has_guess, world[2], -1))
    pool = examples[:N_POOL]
    picks = pick(agent, pool.inputs, pool.labels, CLASSES, method=method, budget=20, rng=rng)
    assert has_guess[picks.rows].mean() < 0.3


@pytest.fixture(scope="module")
def tagged():
    """Each of eight tags moves a row along a direction, which its name's vector roughly has."""
    rng = np.random.default_rng(0)
    directions, labels = rng.normal(size=(8, 64)), rng.random((2 * N_POOL, 8)) < 0.2
    inputs = (0.4 * labels @ directions + rng.normal(size=(2 * N_POOL, 64))).astype(np.float32)
    return directions + rng.normal(size=(8, 64)) / 2, Examples(inputs, labels, tuple("abcdefgh"))


def tags_after(tagged, n, order, agent):
    vectors, examples = tagged
    pool, rng = examples.inputs[:N_POOL], np.random.default_rng(0)
    names = Names.fit(vectors[order], pool) if order is not None else None
    informed = Informed(adapted(agent, pool, rng), 64, (), lambda _: names)
    belief = informed.observe_tags(examples[:n], rng)
    return belief, TAGS.score(belief, examples[N_POOL:], examples.labels[:n])


def test_the_names_of_tags_help_and_wrong_ones_drop_out(tagged):
    none, right, wrong = (
        tags_after(tagged, 30, order, GP())[1]
        for order in (None, np.arange(8), np.roll(np.arange(8), 1))
    )
    assert right.information.mean() > none.information.mean() + 0.5
    assert wrong.information.mean() == none.information.mean()
    assert tags_after(tagged, 0, np.arange(8), GP())[1].quality.mean() > none.quality.mean()


def test_tags_with_names_are_left_out_honestly_and_stay_linear(tagged):
    (belief, scored), examples = tags_after(tagged, 150, np.arange(8), Linear()), tagged[1]
    left_out = TAGS.left_out(belief, examples[:150])
    assert left_out.log_likelihood.mean() == pytest.approx(scored.log_likelihood.mean(), abs=0.3)
    weights, bias = belief.portable().coefficients()
    by_weights = expit(examples.inputs[N_POOL:] @ weights + bias)
    assert np.abs(by_weights - expit(scored.predictions)).mean() < 0.01
