"""The estimators of `selection` and `probing`, against exact values on a finite family."""

import numpy as np
import pytest

from lindley import Examples, selection
from lindley.exact import Beliefs, Dirichlet, Hypotheses, I, Joint
from lindley.probing import learning_curve

CLASSES = ("a", "b", "c")
POOL = np.arange(5)[:, None]
LABELS = np.array([0, 2, 1, 1, 0])


@pytest.fixture(params=range(3))
def family(request):
    rng = np.random.default_rng(request.param)
    return Hypotheses(rng.gamma(1, size=(12, len(POOL), len(CLASSES))), 1 + rng.random(12))


@pytest.fixture
def variables(family):
    """The hypothesis, and the label of each row of the pool."""
    cells = np.einsum(
        "k,ka,kb,kc,kd,ke->kabcde", family.weights, *family.likelihoods.swapaxes(0, 1)
    )
    hypothesis, *labels = Joint.from_array(cells, "KABCDE").variables
    return hypothesis, labels


@pytest.fixture
def predictions(family):
    log_likelihood = family.log_likelihood(POOL)
    return selection.Predictions(log_likelihood, form="log-probabilities", weights=family.weights)


def greedy(score, budget):
    """The rows that a greedy search takes, and the joint score after each."""
    rows, scores = [], []
    for _ in range(budget):
        rows.append(max(set(range(len(POOL))) - set(rows), key=lambda row: score([*rows, row])))
        scores.append(score(rows))
    return rows, pytest.approx(scores, abs=1e-9)


def test_single_scores_are_exact(predictions, variables):
    K, Ys = variables
    seen = [Y(label) for Y, label in zip(Ys, LABELS, strict=True)]
    for found, exact in [
        (selection.bald(predictions), [I(K, Y) for Y in Ys]),
        (selection.csd(predictions, LABELS), [I(y, K) for y in seen]),
        (selection.information_gain(predictions, LABELS), [I(K, y) for y in seen]),
    ]:
        assert found == pytest.approx([each.nats for each in exact], abs=1e-9)


def test_batch_scores_are_exact(predictions, variables, rng):
    K, Ys = variables
    picks = selection.batchbald(predictions, 4, rng)
    exact = greedy(lambda rows: I(K, [Ys[row] for row in rows]).nats, 4)
    assert (list(picks.rows), picks.scores.cumsum()) == exact
    picks = selection.batchcsd(predictions, LABELS, 4, rng)
    exact = greedy(lambda rows: I([Ys[row](LABELS[row]) for row in rows], K).nats, 4)
    assert (list(picks.rows), picks.scores.cumsum()) == exact


def test_picks_through_the_agent_are_scored_under_its_posterior(family, variables, rng):
    K, Ys = variables
    picks = selection.pick(
        family, POOL, LABELS, CLASSES, method="bald", budget=4, rng=rng, chosen=[1]
    )
    exact = [I(K, Ys[row], given=Ys[1](LABELS[1])).nats for row in picks.rows]
    assert picks.scores == pytest.approx(exact, abs=1e-6)
    assert exact == sorted(exact, reverse=True)


def test_held_out_bayesian_mi_is_exact_on_a_test_set_in_the_true_proportions(family, rng):
    truth = rng.integers(1, 9, size=family.predictive.shape)
    rows, labels = np.divmod(np.repeat(np.arange(truth.size), truth.ravel()), len(CLASSES))
    test = Examples(rows[:, None], labels, CLASSES)
    train, sizes = test[rng.integers(len(test), size=12)], range(13)
    curve = learning_curve(family, train, test, sizes)
    add_one = learning_curve(Dirichlet(np.ones(truth.shape)), train, test, sizes)
    for n in sizes:
        counts = np.zeros(truth.shape)
        np.add.at(counts, (train.inputs[:n, 0], train.labels[:n]), 1)
        beliefs = Beliefs.dirichlet(counts)
        exact = beliefs.bayesian_entropy(truth) - family.after(counts).bayesian_entropy(truth)
        assert curve.bayesian_mi[n] == pytest.approx(exact, abs=1e-12)
        assert curve.code_length[n] == pytest.approx(family.code_length(counts), abs=1e-12)
        assert add_one.bayesian_mi[n] == pytest.approx(beliefs.bayesian_mi(truth), abs=1e-12)
