"""A belief's calibration for its pool, and the accuracy that is estimated there."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lindley import probing
from lindley.core.arrays import Bools, Ints
from lindley.core.examples import Examples
from lindley.core.label_types import LabelType, Scored, type_of
from lindley.core.origins import Origin
from lindley.core.protocols import Belief
from lindley.core.votes import Votes
from lindley.estimation import Basis, PoolPredictions, Sharpened, assess, interval_from_left_out
from lindley.selection.auditing import true_classes

ESTIMATE_FIGURES = (
    "estimated_accuracy",
    "estimated_low",
    "estimated_high",
    "estimated_majority_accuracy",
    "labels_picked",
    "n_checked",
    "suspect_share",
    "accuracy_basis",
)
# A class with this share is mentioned beside the estimate, which it would otherwise flatter.
_DOMINANT_SHARE = 0.6
# Fewer suspect labels than this hold the estimate down by less than its usual error.
_NOTABLE_SHARE = 0.02
# The audit flags from a chance of 1/2, which also catches up to a tenth of a hard task's labels.
_SURELY_WRONG = 0.9
_MOST_JUDGED = 2000
_FEWEST_RANDOM = 10

_QUALITIES = {
    "accuracy": ("an accuracy", ".1%"),
    "r2": ("an R²", "z.2f"),
    "micro_f1": ("a micro-F1", ".1%"),
}

_WHY_NOT = {
    Basis.UNLIKE: (
        "the labelled rows are unlike the others, as when a sorted file is labelled from the top. "
        "Label 100 rows drawn at random, with `select --method uniform`; if these rows were "
        "picked, give the picks files as --labels."
    ),
    Basis.SINGLETONS: (
        "most labels cannot be predicted from the others, since their class has no further label, "
        "or none outside their group. Label more rows, until most classes have several."
    ),
    Basis.ONE_GROUP: (
        "all the labelled rows are in one group, so none can be predicted from rows that are "
        "independent of it. Label rows of other groups, or check --group."
    ),
    Basis.EARLY: (
        "the labels, or their groups, are too few. Label some dozens more, best drawn at random."
    ),
}


def calibrated(
    belief: Belief, predictions: PoolPredictions, confirmed: Bools, rng: np.random.Generator
) -> tuple[Belief, dict[str, Any]]:
    """`belief` with a confidence that holds in the pool, and the `ESTIMATE_FIGURES`.

    Where the labels cannot tell, the belief comes back as it is, and the figures are None but for
    `accuracy_basis`, which says why, and the record that rows were picked. For a belief that cannot
    leave labels out, all are None.

    Args:
        belief: What was learnt from all the labels.
        predictions: Its predictions, with their origins settled.
        confirmed: `[example]`, whether a person has confirmed the label, so that it is no suspect.
        rng: The source of every random choice.
    """
    figures: dict[str, Any] = dict.fromkeys(ESTIMATE_FIGURES)
    if not len(predictions.rows):
        return belief, figures
    found = assess(predictions)
    figures["accuracy_basis"] = str(found.basis)
    if (predictions.pool.origins == Origin.PICKED).any():
        figures["labels_picked"] = True
    if not found.basis.can_tell:
        return belief, figures
    figures |= {
        "estimated_accuracy": found.accuracy,
        "estimated_low": found.low,
        "estimated_high": found.high,
        "estimated_majority_accuracy": float(found.shares.max()),
        "labels_picked": predictions.pool.random_share < 1,
        "n_checked": found.n_checked,
        "suspect_share": _suspect_share(predictions, confirmed, rng),
    }
    return belief if found.exponent == 1 else Sharpened(belief, found.exponent), figures


def on_random_rows(left_out: Scored, examples: Examples, is_random: Bools) -> dict[str, Any]:
    """The quality on those of the `examples` that are a random sample, as `random_r2` and so on."""
    scored = left_out.among(np.flatnonzero(is_random))
    if len(scored) < _FEWEST_RANDOM:
        return {}
    label_type = type_of(examples)
    found = quality_of(scored, label_type, examples[scored.rows].blocks)
    if found.value is None or found.low is None or found.high is None:
        return {}
    ends = interval_from_left_out(found.value, found.low, found.high, len(scored))
    low, high = np.clip(ends, *label_type.quality_range).tolist()
    name = f"random_{label_type.quality}"
    return {name: found.value, f"{name}_low": low, f"{name}_high": high, "n_checked": len(scored)}


def quality_of(scored: Scored, label_type: LabelType, groups: Ints) -> probing.Estimate:
    """The mean quality, with its 95% interval on new data if the `groups` are independent."""
    results = probing.Results(scored.quality[None])
    found = probing.mean_on_new_data(results, groups, neutral=label_type.neutral_quality)
    return found.within(*label_type.quality_range)


def quality_sentences(summary: Mapping[str, Any], part: str, rows: str, agent: str) -> list[str]:
    """The quality on some `rows`, if `summary` has it under `part`, such as `test`."""
    lines = []
    for quality, (name, form) in _QUALITIES.items():
        if f"{part}_{quality}_low" in summary:  # Tags have an accuracy too, but no interval for it.
            value, low, high = (summary[f"{part}_{quality}{end}"] for end in ("", "_low", "_high"))
            interval = "" if low is None else f" (95% interval: {low:{form}} to {high:{form}})"
            lines.append(f"On {rows}, {agent} has {name} of {value:{form}}{interval}.")
    return lines


def estimate_sentences(summary: Mapping[str, Any], agent: str) -> list[str]:
    """The estimate for `agent` and what it rests on, or why there is none."""
    if summary.get("estimated_accuracy") is None:
        if basis := summary.get("accuracy_basis"):
            return [why_not(Basis(basis))]
        rows = f"a random sample of {summary.get('n_checked') or 0:,} rows, each left out in turn"
        return quality_sentences(summary, "random", rows, agent)
    accuracy, low, high = (summary[f"estimated_{end}"] for end in ("accuracy", "low", "high"))
    basis, majority = _basis(summary), summary["estimated_majority_accuracy"]
    rows = f"the {summary['n_unlabelled']:,} unlabelled rows"
    if basis is Basis.OPINION:
        estimate = (
            f"{agent}'s own opinion of its accuracy on {rows}: {accuracy:.1%} "
            f"({low:.1%} to {high:.1%})."
        )
    else:
        estimate = (
            f"Estimated accuracy on {'rows like these' if basis is Basis.LEFT_OUT else rows}: "
            f"{accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})."
        )
    if majority >= min(_DOMINANT_SHARE, low):
        estimate += f" Always guessing the commonest class would score about {majority:.1%}."
    return [estimate, basis_sentence(summary, agent), *suspect_sentences(summary)]


def why_not(basis: Basis) -> str:
    """Why the labels cannot tell the accuracy, and what would."""
    return f"Cannot tell the accuracy: {_WHY_NOT[basis]}"


def basis_sentence(summary: Mapping[str, Any], agent: str) -> str:
    """What the estimate in `summary` rests on."""
    basis, n_checked = _basis(summary), summary["n_checked"]
    if basis is Basis.OPINION:
        return "No row drawn at random has checked that, so it can be far off."
    if basis is Basis.LEFT_OUT:
        return f"That rests on {agent}'s predictions of {n_checked:,} labels, left out in turn."
    return (
        f"That rests on {agent}'s confidence, corrected by {n_checked:,} label(s) that are taken "
        "as a random sample."
    )


def suspect_sentences(summary: Mapping[str, Any]) -> list[str]:
    """That wrong labels hold the estimate down, if enough look wrong to matter."""
    if not (share := summary.get("suspect_share")):
        return []
    return [
        f"At least {share:.0%} of the labels look wrong. They hold this figure down, since a right "
        "guess counts as a miss there, and more labels will not mend that: review or audit them."
    ]


def _basis(summary: Mapping[str, Any]) -> Basis:
    """The first models' summaries do not record it."""
    if recorded := summary.get("accuracy_basis"):
        return Basis(recorded)
    if summary["labels_picked"]:
        return Basis.OPINION
    return Basis.CHECKS if summary["n_unlabelled"] else Basis.LEFT_OUT


def _suspect_share(
    predictions: PoolPredictions, confirmed: Bools, rng: np.random.Generator
) -> float | None:
    """The share of labels that the audit's noise model is sure are wrong, if it is notable."""
    # A label that is alone in its class cannot be predicted, however right it is.
    judged = rng.permutation(np.flatnonzero(~predictions.are_singletons))[:_MOST_JUDGED]
    labels, is_open = predictions.labels[judged], ~confirmed[predictions.rows[judged]]
    posterior = true_classes([predictions.labelled[judged]], Votes.one_each(labels), rng)
    n_suspects = np.sum(is_open & (1 - posterior[np.arange(len(labels)), labels] > _SURELY_WRONG))
    # A hard task yields a few suspects by chance, so two standard errors of the count come off.
    is_notable = n_suspects - 2 * np.sqrt(n_suspects) >= _NOTABLE_SHARE * len(judged)
    return float(n_suspects / len(judged)) if is_notable else None
