"""A model's figures on the test split, and its summary in sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley import probing
from lindley.core.arrays import Floats, Ints
from lindley.core.class_figures import CLASS_FIGURES, ClassFigures, class_sentences
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.number_marginal import NumberMarginal
from lindley.core.protocols import Belief, NumberBelief
from lindley.core.r2 import pointwise_r2
from lindley.models._estimate import estimate_sentences

_OF_CLASSES = (
    *("accuracy", "accuracy_low", "accuracy_high", "confidence", "log_loss", "bayesian_mi"),
    *CLASS_FIGURES,
)
_OF_NUMBERS = ("r2", "r2_low", "r2_high", "rmse", "coverage", "bayesian_mi")


def figures_on_test(
    belief: Any, test: Examples, trained_on: NDArray[Any], scale: float
) -> dict[str, Any]:
    """`n_test`, and the figures as `test_accuracy` and so on; None without test examples.

    Args:
        belief: What was learnt.
        test: The labelled test examples.
        trained_on: The training labels, whose marginal is the baseline of Bayesian MI.
        scale: The factor from nats to the user's unit.
    """
    names, measure = (_OF_NUMBERS, _of_numbers) if test.are_numbers else (_OF_CLASSES, _of_classes)
    values = measure(belief, test, trained_on, scale) if len(test) else [None] * len(names)
    return {"n_test": len(test), **dict(zip([f"test_{n}" for n in names], values, strict=True))}


def _of_classes(belief: Belief, test: Examples, trained_on: Ints, scale: float) -> list[Any]:
    log_predictive = belief.log_predictive(test.inputs)
    guesses = log_predictive.argmax(axis=1)
    accuracy = _mean_with_interval((guesses == test.labels).astype(float), test, 0.5).within(0, 1)
    loss = -float(log_predictive[np.arange(len(test)), test.labels].mean(dtype=np.float64))
    baseline = -float(log_marginal(trained_on, test.n_classes)[test.labels].mean())
    confidence = float(np.exp(log_predictive.max(axis=1)).mean())
    return [
        accuracy.value,
        accuracy.low,
        accuracy.high,
        confidence,
        scale * loss,
        scale * (baseline - loss),
        *ClassFigures.of(test.labels, guesses, test.n_classes).summary(test.classes).values(),
    ]


def _of_numbers(
    belief: NumberBelief, test: Examples, trained_on: Floats, scale: float
) -> list[float | None]:
    densities, labels = belief.predict(test.inputs), test.labels
    predicted, low, high = densities.values().T
    r2 = _mean_with_interval(pointwise_r2(predicted - labels, labels), test, 0).within(-np.inf, 1)
    gain = densities.log_density(labels) - NumberMarginal.fit(trained_on).log_density(labels)
    others = (
        np.sqrt(np.square(predicted - labels).mean()),
        np.mean((low <= labels) & (labels <= high)),
        scale * gain.mean(),
    )
    return [r2.value, r2.low, r2.high, *map(float, others)]


def _mean_with_interval(values: Floats, test: Examples, neutral: float) -> probing.Estimate:
    return probing.mean_on_new_data(probing.Results(values[None]), test.blocks, neutral=neutral)


def findings(summary: Mapping[str, Any]) -> list[str]:
    """The summary in sentences."""
    n_labels, n_unlabelled, unit = summary["n_labels"], summary["n_unlabelled"], summary["unit"]
    beside = f", beside {n_unlabelled:,} unlabelled rows" if n_unlabelled else ""
    are_numbers = summary["label_type"] == "number"
    learnt = (
        f"the number {summary['task']!r}" if are_numbers else f"{summary['n_classes']:,} classes"
    )
    lines = [
        f"{summary['agent']} on {summary['representation']} learnt {learnt} from {n_labels:,} "
        f"labels of {summary['data']}{beside}."
    ]
    if not summary["n_test"]:
        lines += estimate_sentences(summary, summary["agent"])
        return [*lines, "There are no labelled test rows to score it on; --test adds some."]
    if are_numbers:
        low, high = summary["test_r2_low"], summary["test_r2_high"]
        interval = "" if low is None else f" (95% interval: {low:z.3f} to {high:z.3f})"
        return [
            *lines,
            f"On {summary['n_test']:,} test examples, "
            f"its R² is {summary['test_r2']:z.3f}{interval} "
            f"and its typical error (RMSE) {summary['test_rmse']:.4g}.",
            f"Its 95% intervals hold {summary['test_coverage']:.1%} of the labels; Bayesian MI: "
            f"{summary['test_bayesian_mi']:z.2f} {unit}.",
        ]
    low, high = summary["test_accuracy_low"], summary["test_accuracy_high"]
    interval = "" if low is None else f" (95% interval: {low:.1%} to {high:.1%})"
    return [
        *lines,
        f"On {summary['n_test']:,} test examples, its accuracy is {summary['test_accuracy']:.1%}"
        f"{interval} and its mean confidence {summary['test_confidence']:.1%}.",
        *class_sentences(summary, "test_"),
        f"Log loss: {summary['test_log_loss']:.2f} {unit}; Bayesian MI: "
        f"{summary['test_bayesian_mi']:z.2f} {unit}.",
    ]
