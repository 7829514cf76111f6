"""Where labelling stands: the figures of `select`'s summary, and those in sentences."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley.core.arrays import Bools
from lindley.core.class_figures import class_sentences
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES, LABEL_TYPES, Scored, type_of
from lindley.core.protocols import Agent
from lindley.core.seeds import stream
from lindley.estimation import Basis
from lindley.labelling._workspace import Workspace
from lindley.models import ESTIMATE_FIGURES, estimate_sentences, figures_on_test, quality_sentences

_NOT_SHOWN = ("confidence", "log_loss", "coverage")
_FIGURES = (
    *(
        name
        for each in LABEL_TYPES.values()
        for name in each.figure_names
        if name not in _NOT_SHOWN
    ),
    *("added_accuracy", "added_information", "added_information_error"),
    *ESTIMATE_FIGURES,
    "test_accuracy",
)
_MOST_OF_RARE_CLASS = 2
_NO_SAMPLE = "Picked or sorted rows are not a random sample, so the pool's figures may differ."


def progress_figures(
    workspace: Workspace, scale: float = 1.0, latest: Bools | None = None
) -> dict[str, Any]:
    """The figures for the labels so far, some of them the `latest`; None until two differ."""
    figures: dict[str, Any] = dict.fromkeys(_FIGURES)
    if workspace.labels.n_distinct < 2:
        return figures
    workspace = workspace.in_closed_form()
    figures["judged_by"], examples = workspace.learner.agent_name, workspace.examples
    if (now := workspace.left_out) is not None:
        figures |= {name: each for name, each in now.figures(scale).items() if name in _FIGURES}
        if latest is not None and latest.any() and workspace.label_type is CLASSES:
            is_latest, rng = (
                latest[workspace.labels.labelled],
                stream(workspace.learner.seed, "estimate"),
            )
            figures |= added_by(is_latest, now, workspace.agent, examples, rng, scale)
    belief, estimate = workspace.calibrated
    if len(workspace.test):
        figures |= figures_on_test(belief, workspace.test, examples.labels, scale)
    return figures | estimate


def added_by(
    latest: Bools,
    now: Scored,
    agent: Agent,
    examples: Examples,
    rng: np.random.Generator,
    scale: float,
) -> dict[str, float]:
    """By how much the predictions `now` beat those without the `latest` examples."""
    label_type = type_of(examples)
    earlier = label_type.observe(agent, examples[~latest], rng)
    before = label_type.left_out(earlier, examples, ~latest)
    assert before is not None
    now, before = now.among(before.rows), before.among(now.rows)
    gain = now.log_likelihood - before.log_likelihood
    return (
        {
            "added_accuracy": float((now.quality - before.quality).mean()),
            "added_information": scale * float(gain.mean()),
            "added_information_error": scale * float(gain.std() / np.sqrt(max(len(gain) - 1, 1))),
        }
        if len(gain)
        else {}
    )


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
    agent, rows = facts.get("judged_by", ""), f"{facts.get('n_test', 0):,} test examples"
    return estimate_sentences(facts, agent) + quality_sentences(facts, "test", rows, agent)


def left_out_sentences(facts: Mapping[str, Any], unit: str) -> list[str]:
    """The figures of the labelled rows, and what speaks against stopping."""
    if facts.get("r2") is not None or facts.get("micro_f1") is not None:
        scores = (
            f"a micro-F1 of {facts['micro_f1']:.1%} and a macro-F1 of {facts['macro_f1']:.1%}, and "
            f"{facts['accuracy']:.1%} are wholly right"
            if facts["r2"] is None
            else f"an R² of {facts['r2']:z.2f} and a typical error (RMSE) of {facts['rmse']:.4g}"
        )
        return [
            f"Left out in turn, the {facts['n_labels']:,} labels have {scores}; "
            f"Bayesian MI: {facts['bayesian_mi']:z.2f} {unit}.",
            *[_NO_SAMPLE] * (facts["n_random"] != facts["n_labels"]),
        ]
    counts = facts.get("labels", {})
    doubt = undiscovered(counts) if facts.get("n_unlabelled") else ""
    go_on = [f"{doubt} Keep labelling."] if doubt else []
    if facts.get("accuracy") is None:
        return ["There is no accuracy until two labels differ."] * any(counts.values()) + go_on
    if (basis := facts["accuracy_basis"]) in (Basis.SINGLETONS, Basis.ONE_GROUP):
        return go_on
    lines = [
        f"Leave-one-out accuracy: {facts['accuracy']:.1%} (balanced: "
        f"{facts['balanced_accuracy']:.1%}; the commonest label has "
        f"{max(counts.values()) / sum(counts.values()):.1%}); "
        f"Bayesian MI: {facts['bayesian_mi']:.2f} {unit}.",
        *class_sentences(facts)[-1:],
        *[_NO_SAMPLE] * bool(facts["labels_picked"] or basis == Basis.UNLIKE),
    ]
    # A round that adds nothing is no reason to stop while some class is not learnt at all.
    if facts["added_information"] is not None and not doubt and 0 not in facts["recall"].values():
        lines.append(
            f"The last {facts['n_latest']:,} label(s), from {facts['latest']}, added "
            f"{facts['added_information']:+.2f} ± {facts['added_information_error']:.2f} "
            f"{unit} and {100 * facts['added_accuracy']:+.1f} points of accuracy."
        )
    return lines + go_on
