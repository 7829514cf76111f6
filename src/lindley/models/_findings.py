"""A model's figures on the test split, and its summary in sentences."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from lindley.core.class_figures import class_sentences
from lindley.core.examples import Examples
from lindley.core.label_types import AnyBelief, type_named, type_of
from lindley.models._estimate import estimate_sentences, quality_of

# By type of label: what was learnt, its quality on the test split, and its other figures there.
_WORDING = {
    "class": (
        "{n_classes:,} classes",
        "its accuracy is {test_accuracy:.1%}{interval} "
        "and its mean confidence {test_confidence:.1%}",
        "Log loss: {test_log_loss:.2f} {unit}",
    ),
    "number": (
        "the number {task!r}",
        "its R² is {test_r2:z.3f}{interval} and its typical error (RMSE) {test_rmse:.4g}",
        "Its 95% intervals hold {test_coverage:.1%} of the labels",
    ),
    "tags": (
        "{n_classes:,} tags",
        "its micro-F1 is {test_micro_f1:.1%}{interval} and its macro-F1 {test_macro_f1:.1%}",
        "Every tag is right in {test_accuracy:.1%} of them. Log loss: {test_log_loss:.2f} {unit}",
    ),
}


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
        interval = quality_of(scored, label_type, test.blocks)
        figures |= {low: interval.low, high: interval.high, **scored.figures(scale)}
    return {"n_test": len(test), **{f"test_{name}": each for name, each in figures.items()}}


def findings(summary: Mapping[str, Any]) -> list[str]:
    """The summary in sentences."""
    label_type, n_unlabelled = type_named(summary["label_type"]), summary["n_unlabelled"]
    learnt, quality, others = _WORDING[label_type.name]
    beside = f", beside {n_unlabelled:,} unlabelled rows" if n_unlabelled else ""
    lines = [
        f"{summary['agent']} on {summary['representation']} learnt {learnt.format_map(summary)} "
        f"from {summary['n_labels']:,} labels of {summary['data']}{beside}."
    ]
    if priors := summary.get("priors"):
        weighed = "the labels have weighed" if summary["n_labels"] else "no label has checked"
        lines.append(f"It starts from {' and '.join(priors)}, which {weighed}.")
    if not summary["n_test"]:
        lines += estimate_sentences(summary, summary["agent"])
        return [*lines, "There are no labelled test rows to score it on; --test adds some."]

    form, unit = "z.3f" if label_type.is_ordered else ".1%", summary["unit"]
    low, high = (summary[f"test_{label_type.quality}_{end}"] for end in ("low", "high"))
    interval = "" if low is None else f" (95% interval: {low:{form}} to {high:{form}})"
    lines += [
        f"On {summary['n_test']:,} test examples, {quality.format(interval=interval, **summary)}.",
        *class_sentences(summary, "test_"),
        f"{others.format_map(summary)}; Bayesian MI: {summary['test_bayesian_mi']:z.2f} {unit}.",
    ]
    if columns := summary.get("importances"):
        lines.append(f"The {unit} that are lost when a column is shuffled (95% interval):")
        lines += map(_importance_line, columns)
    return lines


def _importance_line(found: Mapping[str, Any]) -> str:
    interval = "" if found["low"] is None else " ({low:z.3f} to {high:z.3f})"
    return ("  {column}: {importance:z.3f}" + interval).format_map(found)
