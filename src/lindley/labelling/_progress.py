"""Where labelling stands: the figures of `select`'s summary, and those in sentences."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from lindley.core.arrays import Bools, Floats
from lindley.core.class_figures import CLASS_FIGURES, ClassFigures, class_sentences
from lindley.core.examples import UNLABELLED
from lindley.core.seeds import stream
from lindley.datasets import Dataset, examples_of, label_set
from lindley.estimation import PartlyLabelled, PoolPredictions
from lindley.labelling._estimate import LeaveOneOut, leave_one_out
from lindley.labelling._picker import Picker
from lindley.models import ESTIMATE_FIGURES, calibrated, estimate_sentences, figures_on_test

_FIGURES = (
    *(field.name for field in fields(LeaveOneOut)),
    *ESTIMATE_FIGURES,
    *CLASS_FIGURES,
    "test_accuracy",
)
_MOST_OF_RARE_CLASS = 2


def partly_labelled(dataset: Dataset, inputs: Floats, seed: int) -> PartlyLabelled:
    """The training examples, given their `inputs`."""
    labelled = dataset.labels[dataset.train] != UNLABELLED
    own = inputs if labelled.all() else inputs[labelled]
    examples = examples_of(dataset, dataset.train[labelled], own)
    return PartlyLabelled.of(examples, inputs, labelled, stream(seed, "unlabelled"))


def progress_figures(
    picker: Picker, dataset: Dataset, latest: Bools, scale: float
) -> dict[str, Any]:
    """The figures for the labels of `dataset`, some of them the `latest`; None until two differ."""
    figures: dict[str, Any] = dict.fromkeys(_FIGURES)
    labels = dataset.labels[dataset.train]
    labelled = labels != UNLABELLED
    if len(np.unique(labels[labelled])) < 2:
        return figures
    picker.prepare(int(labelled.sum()), label_set(dataset))
    pool, rng = (
        partly_labelled(dataset, picker.inputs, picker.seed),
        stream(picker.seed, "estimate"),
    )
    judge = picker.closed_form_learner(rng)
    figures["judged_by"] = picker.settings()["agent"] if judge is picker.learner else "gp"

    examples = pool.examples
    belief = None if examples.are_numbers else judge.observe(examples, rng)
    if found := leave_one_out(judge, examples, latest[labelled], rng, belief):
        figures |= asdict(found.in_unit(scale))
    if belief is None:
        return figures
    predictions = PoolPredictions.of(belief, pool)
    belief, estimate = calibrated(judge, belief, predictions, picker.seed)
    if len(predictions.rows):
        guesses = predictions.labelled.argmax(axis=1)
        by_class = ClassFigures.of(predictions.labels, guesses, examples.n_classes)
        figures |= by_class.summary(examples.classes)
    if len(test := dataset.test[dataset.labels[dataset.test] != UNLABELLED]):
        tested = examples_of(dataset, test, picker.inputs_of(test))
        figures |= figures_on_test(belief, tested, examples.labels, scale)
    return figures | estimate


def undiscovered(counts: Mapping[str, int]) -> str:
    """Why more classes may turn up, given each one's number of labels; empty without a reason."""
    found = {name: count for name, count in counts.items() if count}
    n_rare = sum(count <= _MOST_OF_RARE_CLASS for count in counts.values())
    if len(found) == 1:
        return f"Every label is {next(iter(found))!r}, so other classes may still be undiscovered."
    if found and n_rare:
        have = "class has" if n_rare == 1 else "classes have"
        return f"{n_rare:,} {have} at most two labels, so others may still be undiscovered."
    return ""


def accuracy_sentences(facts: Mapping[str, Any]) -> list[str]:
    """The estimate for the pool, and the score on the test split."""
    lines = estimate_sentences(facts, facts.get("judged_by", ""))
    if facts.get("test_accuracy") is not None:
        low, high = facts["test_accuracy_low"], facts["test_accuracy_high"]
        lines.append(
            f"On {facts['n_test']:,} test examples, {facts['judged_by']} has an accuracy of "
            f"{facts['test_accuracy']:.1%}"
            + ("." if low is None else f" (95% interval: {low:.1%} to {high:.1%}).")
        )
    return lines


def left_out_sentences(facts: Mapping[str, Any], unit: str) -> list[str]:
    """The figures of the labelled rows, and what speaks against stopping."""
    if facts.get("r2") is not None:
        return [
            f"Left out in turn, the {facts['n_labels']:,} labels have an R² of {facts['r2']:z.2f} "
            f"and a typical error (RMSE) of {facts['rmse']:.4g}; "
            f"Bayesian MI: {facts['bayesian_mi']:z.2f} {unit}.",
            "Picked rows are not a random sample, so the pool's figures may differ.",
        ]
    counts = facts.get("labels", {})
    doubt = undiscovered(counts) if facts.get("n_unlabelled") else ""
    go_on = [f"{doubt} Keep labelling."] if doubt else []
    if facts.get("accuracy") is None:
        return ["There is no accuracy until two labels differ."] * any(counts.values()) + go_on
    lines = [
        f"Leave-one-out accuracy: {facts['accuracy']:.1%} (balanced: "
        f"{facts['balanced_accuracy']:.1%}; the commonest label has "
        f"{max(counts.values()) / sum(counts.values()):.1%}); "
        f"Bayesian MI: {facts['bayesian_mi']:.2f} {unit}.",
        *class_sentences(facts)[-1:],
        "Picked rows are not a random sample: they tend to be harder than the rest.",
    ]
    # A round that adds nothing is no reason to stop while some class is not learnt at all.
    if facts["added_information"] is not None and not doubt and 0 not in facts["recall"].values():
        lines.append(
            f"The last {facts['n_latest']:,} label(s), from {facts['latest']}, added "
            f"{facts['added_information']:+.2f} ± {facts['added_information_error']:.2f} "
            f"{unit} and {100 * facts['added_accuracy']:+.1f} points of accuracy."
        )
    return lines + go_on
