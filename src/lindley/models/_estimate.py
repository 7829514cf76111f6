"""A belief's calibration for its pool, and the accuracy that is estimated there."""

from collections.abc import Mapping
from typing import Any

from lindley.core.protocols import Agent, Belief
from lindley.core.seeds import stream
from lindley.estimation import PoolPredictions, Sharpened, are_picked, assess, headroom

ESTIMATE_FIGURES = (
    "estimated_accuracy",
    "estimated_low",
    "estimated_high",
    "estimated_majority_accuracy",
    "labels_picked",
    "n_checked",
)
# A class with this share is mentioned beside the estimate, which it would otherwise flatter.
_DOMINANT_SHARE = 0.6
_WIDEST_USEFUL_INTERVAL = 0.6


def calibrated(
    agent: Agent, belief: Belief, predictions: PoolPredictions, seed: int
) -> tuple[Belief, dict[str, Any]]:
    """`belief` with a confidence that holds in the pool, and the `ESTIMATE_FIGURES`.

    A belief that cannot predict left-out examples comes back as it is, and the figures are None.
    """
    if not len(predictions.rows):
        return belief, dict.fromkeys(ESTIMATE_FIGURES)
    picked = are_picked(agent, predictions, stream(seed, "picked"))
    room = headroom(agent, predictions) if picked else 1.0
    found = assess(predictions, picked=picked, whole_pool=False, headroom=room)
    values = (found.accuracy, found.low, found.high, float(found.shares.max()), picked)
    figures = dict(zip(ESTIMATE_FIGURES, (*values, found.n_checked), strict=True))
    return belief if found.power == 1 else Sharpened(belief, found.power), figures


def is_too_early(low: float, high: float) -> bool:
    """Whether an estimate's interval is so wide that its middle should not be quoted."""
    return high - low > _WIDEST_USEFUL_INTERVAL


def estimate_sentences(summary: Mapping[str, Any], agent: str) -> list[str]:
    """The estimate for `agent`, and what it rests on; nothing if `summary` has none."""
    accuracy, low, high, majority, picked, n_checked = map(summary.get, ESTIMATE_FIGURES)
    if accuracy is None or low is None or high is None or majority is None:
        return []
    n_unlabelled = summary["n_unlabelled"]
    rows = f"the {n_unlabelled:,} unlabelled rows" if n_unlabelled else "rows like these"
    if is_too_early(low, high):
        return [f"It is too early to estimate the accuracy on {rows}: {low:.0%} to {high:.0%}."]
    estimate = (
        f"Estimated accuracy on {rows}: {accuracy:.1%} (95% interval: {low:.1%} to {high:.1%})."
    )
    if majority >= min(_DOMINANT_SHARE, low):
        estimate += f" Always guessing the commonest class would score about {majority:.1%}."
    if picked and low <= majority:
        estimate += " Picks alone do not show that it beats that; random rows in --test would."
    labels = f"{n_checked:,} {'picked ' if picked else ''}labels"
    basis = (
        f"{agent}'s confidence in those rows, calibrated on"
        if n_unlabelled
        else f"{agent}'s predictions of"
    )
    return [estimate, f"That rests on {basis} {labels} that were left out in turn."]
