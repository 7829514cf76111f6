"""A model's figures on the test split, and its summary in sentences."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from lindley import probing
from lindley.core.class_figures import class_sentences
from lindley.core.examples import Examples
from lindley.core.label_types import AnyBelief, type_of
from lindley.models._estimate import estimate_sentences


def figures_on_test(
    belief: AnyBelief, test: Examples, trained_on: NDArray[Any], scale: float
) -> dict[str, Any]:
    """`n_test`, and the figures as `test_accuracy` and so on; None without test examples.

    Args:
        belief: What was learnt.
        test: The labelled test examples.
        trained_on: The training labels, whose marginal is the baseline of Bayesian MI.
        scale: The factor from nats to the user's unit.
    """
    label_type = type_of(test)
    low, high = (f"{label_type.quality}_{end}" for end in ("low", "high"))
    figures = dict.fromkeys([label_type.quality, low, high, *label_type.figure_names])
    if len(test):
        scored = label_type.score(belief, test, trained_on)
        interval = probing.mean_on_new_data(
            probing.Results(scored.quality[None]), test.blocks, neutral=label_type.neutral_quality
        ).within(*label_type.quality_range)
        figures |= {low: interval.low, high: interval.high, **scored.figures(scale)}
    return {"n_test": len(test), **{f"test_{name}": each for name, each in figures.items()}}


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
    if priors := summary.get("priors"):
        weighed = "which the labels have weighed" if n_labels else "which no label has checked"
        lines.append(f"It starts from {' and '.join(priors)}, {weighed}.")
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
            *_importance_lines(summary),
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
        *_importance_lines(summary),
    ]


def _importance_lines(summary: Mapping[str, Any]) -> list[str]:
    lines = [
        f"  {each['column']}: {each['importance']:z.3f}"
        + ("" if each["low"] is None else f" ({each['low']:z.3f} to {each['high']:z.3f})")
        for each in summary.get("importances", ())
    ]
    heading = f"The {summary['unit']} that are lost when a column is shuffled (95% interval):"
    return [heading, *lines] if lines else []
