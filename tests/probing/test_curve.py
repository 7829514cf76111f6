from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import gammaln

from lindley import GP, Examples, InputError
from lindley.core.marginal import log_dirichlet_predictive
from lindley.probing import learning_curve

CLASSES = ("a", "b", "c")


@dataclass
class TableAgent:
    """A Dirichlet agent for each value of an input that is 0 or 1."""

    counts: object = None

    def observe(self, examples, rng):
        counts = np.zeros((2, examples.n_classes))
        np.add.at(counts, (examples.inputs[:, 0], examples.labels), 1)
        return TableAgent(counts)

    def log_predictive(self, inputs):
        return log_dirichlet_predictive(self.counts)[inputs[:, 0]]


@dataclass
class Fixed:
    values: list

    def observe(self, examples, rng):
        return self

    def log_predictive(self, inputs):
        return np.tile(self.values, (len(inputs), 1))


@dataclass
class WithoutFastPath:
    agent: object

    def observe(self, examples, rng):
        return self.agent.observe(examples, rng)


@pytest.fixture
def table(rng):
    inputs = rng.integers(2, size=(40, 1))
    return Examples(inputs, inputs[:, 0] + rng.integers(2, size=40), CLASSES)


def dirichlet_code(labels):
    counts = np.bincount(labels, minlength=3)
    return gammaln(len(labels) + 3) - gammaln(3) - gammaln(counts + 1).sum()


def test_the_code_in_blocks_of_one_equals_the_closed_form(table):
    curve = learning_curve(TableAgent(), table, table, range(41))
    for n in (0, 1, 17, 40):
        labels, inputs = table.labels[:n], table.inputs[:n, 0]
        expected = sum(dirichlet_code(labels[inputs == value]) for value in (0, 1))
        assert curve.code_length[n] == pytest.approx(expected, abs=1e-10)
        assert curve.marginal_code_length[n] == pytest.approx(dirichlet_code(labels), abs=1e-10)


def test_each_block_is_charged_by_the_belief_from_before_it(table):
    curve = learning_curve(TableAgent(), table, table, [10, 40])
    later = TableAgent().observe(table[:10], None).log_predictive(table.inputs[10:])
    first = 10 * np.log(3)
    expected = [first, first - later[np.arange(30), table.labels[10:]].sum()]
    np.testing.assert_allclose(curve.code_length, expected)


def test_one_datum_gives_the_bayesian_mi_worked_by_hand():
    train = Examples(np.array([[0]]), np.array([0]), ("a", "b"))
    test = Examples(np.array([[0], [0], [1], [1]]), np.array([0, 1, 0, 1]), ("a", "b"))
    curve = learning_curve(TableAgent(), train, test, [0, 1])
    np.testing.assert_allclose(curve.bayesian_mi, [0, np.log(9 / 8) / 4], atol=1e-15)


def test_shared_work_changes_nothing_on_either_side_of_the_exact_limit(rng):
    labels = rng.integers(3, size=400)
    data = Examples(
        rng.normal(size=(400, 6)) + np.eye(3, 6)[labels],
        labels,
        CLASSES,
        rng.integers(90, size=400),
    )
    agent = GP(exact_limit=100, n_landmarks=50).adapt(data.inputs[:300], rng)
    fast, slow = (
        learning_curve(each, data[:300], data[300:], [0, 1, 7, 100, 101, 300])
        for each in (agent, WithoutFastPath(agent))
    )
    np.testing.assert_allclose(fast.loss, slow.loss, atol=0.01)
    np.testing.assert_allclose(fast.code_length, slow.code_length, rtol=1e-3)
    assert (fast.bayesian_mi[:2] == 0).all()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.log([0.5, 0.5]), "whole label set"),
        ([0.2, 0.3, 0.5], "log-probabilities"),
        ([0.0, -np.inf, -np.inf], "ruled out"),
    ],
)
def test_an_improper_predictive_gives_no_number(table, values, message):
    with pytest.raises(InputError, match=message):
        learning_curve(Fixed(values), table, table, [5])


@pytest.mark.parametrize("sizes", [[], [3, 3], [5, 2], [-1], [41]])
def test_sizes_must_rise_within_the_data(table, sizes):
    with pytest.raises(InputError, match="must rise"):
        learning_curve(TableAgent(), table, table, sizes)
