"""A model's figures on the test split, and its summary in sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley import probing
from lindley.core.arrays import Ints
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.protocols import Belief

_FIGURES = ("accuracy", "accuracy_low", "accuracy_high", "confidence", "log_loss", "bayesian_mi")


def figures_on_test(
    belief: Belief, test: Examples, trained_on: Ints, scale: float
) -> dict[str, Any]:
    """`n_test`, and the figures as `test_accuracy` and so on; None without test examples.

    Args:
        belief: What was learnt.
        test: The labelled test examples.
        trained_on: The training labels, whose frequencies are the baseline of Bayesian MI.
        scale: The factor from nats to the user's unit.
    """
    values: tuple[float | None, ...] = (None,) * len(_FIGURES)
    if len(labels := test.labels):
        examples, log_predictive = np.arange(len(labels)), belief.log_predictive(test.inputs)
        groups = examples if test.groups is None else np.unique(test.groups, return_inverse=True)[1]
        right = probing.Results((log_predictive.argmax(axis=1) == labels)[None].astype(float))
        accuracy = probing.mean_on_new_data(right, groups, neutral=0.5).within(0, 1)
        loss = -float(log_predictive[examples, labels].mean(dtype=np.float64))
        baseline = -float(log_marginal(trained_on, test.n_classes)[labels].mean())
        confidence = float(np.exp(log_predictive.max(axis=1)).mean())
        values = (
            accuracy.value,
            accuracy.low,
            accuracy.high,
            confidence,
            scale * loss,
            scale * (baseline - loss),
        )
    return {"n_test": len(labels)} | {
        f"test_{name}": value for name, value in zip(_FIGURES, values, strict=True)
    }


def findings(summary: Mapping[str, Any]) -> list[str]:
    """The summary in sentences."""
    n_labels, n_unlabelled, unit = summary["n_labels"], summary["n_unlabelled"], summary["unit"]
    beside = f", beside {n_unlabelled:,} unlabelled rows" if n_unlabelled else ""
    lines = [
        f"{summary['agent']} on {summary['representation']} learnt {summary['n_classes']:,} "
        f"classes from {n_labels:,} labels of {summary['data']}{beside}."
    ]
    if not summary["n_test"]:
        return [*lines, "There are no labelled test rows to score it on; --test adds some."]
    low, high = summary["test_accuracy_low"], summary["test_accuracy_high"]
    interval = "" if low is None else f" (95% interval: {low:.1%} to {high:.1%})"
    return [
        *lines,
        f"On {summary['n_test']:,} test examples, its accuracy is {summary['test_accuracy']:.1%}"
        f"{interval} and its mean confidence {summary['test_confidence']:.1%}.",
        f"Log loss: {summary['test_log_loss']:.2f} {unit}; Bayesian MI: "
        f"{summary['test_bayesian_mi']:z.2f} {unit}.",
    ]
