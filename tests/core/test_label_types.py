"""Each type of label against a calculation by hand."""

import numpy as np
import pytest
from scipy.stats import norm

import lindley
from lindley import Examples, InputError
from lindley.core.label_types import CLASSES, LABEL_TYPES, NUMBERS, type_named, type_of
from lindley.core.marginal import log_marginal
from lindley.core.number_marginal import NumberMarginal
from lindley.core.set_confidence import SetConfidence


class Counting:
    """Knows only how often each of two classes occurred."""

    def __init__(self, labels=None):
        self.labels = labels

    def observe(self, examples, rng):
        return Counting(examples.labels)

    def log_predictive(self, inputs):
        return np.tile(log_marginal(self.labels, 2), (len(inputs), 1))


class CountingWithoutEach(Counting):
    def held_out(self):
        rows = np.arange(len(self.labels))
        return rows, np.array([log_marginal(np.delete(self.labels, row), 2) for row in rows])


class Normal:
    """Expects each label to lie around its input, with a deviation of 1."""

    def __init__(self, means=None):
        self.means = means

    def predict(self, inputs):
        return Normal(inputs[:, 0])

    def log_density(self, labels):
        return norm.logpdf(labels, self.means)

    def values(self):
        return self.means[:, None] + [0, -2, 2]


def examples_of_type(name, rng, n=60):
    inputs = rng.normal(size=(n, 3))
    if name == "number":
        return Examples(inputs, inputs[:, 0] + 0.3 * rng.normal(size=n), ())
    if name == "tags":
        return Examples(inputs, inputs[:, :2] > 0, ("a", "b"))
    return Examples.of(inputs, inputs[:, 0] > 0)


def test_data_and_examples_tell_their_type(rng):
    inputs = rng.normal(size=(40, 2))
    for labels, expected in ((inputs[:, 0], NUMBERS), (inputs[:, 0] > 0, CLASSES)):
        dataset = lindley.load((inputs, labels))
        assert type_of(dataset) is type_named(dataset.label_type) is expected
        assert type_of(examples_of_type(expected.name, rng)) is expected
    with pytest.raises(InputError, match="number"):
        type_named("numbers")


def test_only_classes_pass_for_classes():
    CLASSES.require_classes("--find")
    with pytest.raises(InputError, match=r"--find.*numbers"):
        NUMBERS.require_classes("--find")


def test_classes_are_scored_as_by_hand():
    test, seen = Examples.of(np.zeros((4, 1)), [0, 0, 0, 1]), np.array([0, 0, 1])
    figures = CLASSES.score(Counting(np.array([0, 0, 0])), test, seen).figures(2)
    own, marginal = np.log([0.8, 0.8, 0.8, 0.2]), np.log([0.6, 0.6, 0.6, 0.4])
    assert figures["accuracy"] == 0.75
    assert figures["confidence"] == pytest.approx(0.8)
    assert figures["log_loss"] == pytest.approx(-2 * own.mean())
    assert figures["bayesian_mi"] == pytest.approx(2 * (own - marginal).mean())
    assert figures["recall"] == {"0": 1, "1": 0}


def test_numbers_are_scored_as_by_hand():
    labels, means = np.array([0.0, 1, 2, 5]), np.array([1.0, 1, 2, 2])
    figures = NUMBERS.score(Normal(), Examples(means[:, None], labels, ()), labels).figures()
    gain = norm.logpdf(labels, means) - NumberMarginal.fit(labels).log_density(labels)
    assert figures == pytest.approx(
        {"r2": 1 - 10 / 14, "rmse": 2.5**0.5, "coverage": 0.75, "bayesian_mi": gain.mean()}
    )


def test_left_out_predictions_are_the_belief_s_own_and_then_those_of_unseen_rows():
    examples, seen = Examples.of(np.zeros((5, 1)), [0, 0, 1, 0, 0]), np.arange(5) >= 2
    scored = CLASSES.left_out(CountingWithoutEach(examples.labels[seen]), examples, seen)
    assert scored.rows.tolist() == [2, 3, 4, 0, 1]
    assert np.exp(scored.log_likelihood) == pytest.approx([1 / 4, 1 / 2, 1 / 2, 3 / 5, 3 / 5])
    assert scored.information == pytest.approx(0)
    assert scored.quality.tolist() == [0, 0.5, 0.5, 1, 1]
    assert scored.among(np.array([4, 0, 9])).quality.tolist() == [1, 0.5]
    assert CLASSES.left_out(Counting(examples.labels), examples) is None


def test_the_baseline_of_a_left_out_class_has_not_seen_its_group(rng):
    labels, groups = rng.integers(2, size=30), rng.integers(8, size=30)
    examples = Examples.of(np.zeros((30, 1)), labels, groups)
    expected = [
        log_marginal(labels[groups != g], 2)[y] for g, y in zip(groups, labels, strict=True)
    ]
    scored = CLASSES.left_out(CountingWithoutEach(labels), examples)
    assert scored.log_marginal == pytest.approx(expected)


@pytest.mark.parametrize("name", LABEL_TYPES)
def test_every_type_learns_predicts_and_scores(name, rng):
    label_type, examples = type_named(name), examples_of_type(name, rng)
    agent, test = lindley.Linear().adapt(examples.inputs, rng), examples_of_type(name, rng)
    belief = label_type.observe(agent, examples, rng)
    scored = label_type.score(belief, test, examples.labels)
    for each in (scored, label_type.left_out(belief, examples)):
        assert tuple(each.figures()) == label_type.figure_names
        assert each.figures()[label_type.quality] > 0.8
        assert each.information.mean() > 0.2
    *_, (_, nested) = label_type.score_nested(agent, examples, [20, 60], test, [rng, rng])
    assert nested.information == pytest.approx(scored.information, abs=1e-3)
    predicted = label_type.columns(
        label_type.predict(belief, test.inputs), test.classes, SetConfidence()
    )[0]
    written = label_type.written(scored.guesses, examples).cast(predicted.dtype)
    assert written.to_list() == pytest.approx(predicted.to_list(), abs=1e-3)
