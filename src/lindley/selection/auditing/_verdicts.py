"""From left-out predictions to a verdict on every label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import notify
from lindley.core.examples import UNLABELLED
from lindley.core.marginal import log_marginal
from lindley.core.number_marginal import NumberMarginal
from lindley.core.votes import Votes
from lindley.selection.auditing._noise import true_classes
from lindley.selection.auditing._number_noise import chance_wrong_numbers

FLAGGED_ABOVE = 0.5
"""The chance of being wrong above which a label is a suspect."""

# The share of all labels that slips of the keyboard can plausibly turn into classes of their own.
_MOST_TYPING_ERRORS = 0.01


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What the other examples say of each label.

    Attributes:
        given: The label that is judged. Of several votes, it is the likeliest.
        scores: Its pointwise Bayesian MI, log q(label | input) - log m(label), in nats.
        chance_wrong: The probability that it is wrong; 0 where a person has confirmed it.
        suggested: The given class or, if that is likelier wrong than right, the likeliest other.
            For numbers, the prediction.
        votes_right: `[vote]`, the probability that each vote is right; None for numbers.
    """

    given: NDArray[Any]
    scores: Floats
    chance_wrong: Floats
    suggested: NDArray[Any]
    votes_right: Floats | None = None


def judge_classes(
    experts: Sequence[Floats],
    labels: Ints,
    *,
    rng: np.random.Generator,
    votes: Votes | None = None,
    confirmed: Bools | None = None,
    blocks: Ints | None = None,
) -> Verdicts:
    """The verdicts on `labels`.

    Args:
        experts: For each, log-probabilities, `[example, label]`, that did not see the example.
            The scores are those of the first.
        labels: `[example]`, those that the experts learnt from.
        rng: The source of every random choice.
        votes: What the annotators said; by default, one vote for each of `labels`.
        confirmed: `[example]`, whether its label is known to be right.
        blocks: `[example]`, from 0, equal for those that were left out together.
    """
    rows, n_classes = np.arange(len(labels)), experts[0].shape[1]
    votes = Votes.one_each(labels) if votes is None else votes
    confirmed = np.zeros(len(rows), bool) if confirmed is None else confirmed
    blocks = rows if blocks is None else blocks
    totals = np.bincount(labels, minlength=n_classes)
    if (is_unjudged := _without_peers(labels, blocks)).any():
        blind = log_marginal(labels, n_classes)
        experts = [np.where(is_unjudged[:, None], blind, each) for each in experts]
    posterior = true_classes(experts, votes, np.where(confirmed, labels, UNLABELLED), rng)

    votes_right, given = posterior[votes.examples, votes.labels], labels.copy()
    order = np.lexsort((-votes_right, votes.examples))
    voted, best = np.unique(votes.examples[order], return_index=True)
    given[voted] = np.where(confirmed[voted], labels[voted], votes.labels[order[best]])

    outside = totals[given] - _count_inside(given, labels, blocks)
    marginal = (outside + 1) / (len(rows) - np.bincount(blocks)[blocks] + n_classes)
    scores = np.where(is_unjudged, 0, experts[0][rows, given] - np.log(marginal))
    chance_wrong = 1 - posterior[rows, given]
    posterior[rows, given] = 0
    suggested = np.where(chance_wrong > FLAGGED_ABOVE, posterior.argmax(axis=1), given)
    return Verdicts(given, scores, chance_wrong, suggested, votes_right)


def judge_numbers(
    log_densities: Floats, predicted: Floats, labels: Floats, *, confirmed: Bools | None = None
) -> Verdicts:
    """The verdicts on `labels` that are numbers, from what `left_out_numbers` gives."""
    chance_wrong, suggested = chance_wrong_numbers(labels, predicted), predicted.copy()
    if confirmed is not None:
        chance_wrong[confirmed], suggested[confirmed] = 0, labels[confirmed]
    scores = log_densities - NumberMarginal.fit(labels).log_density(labels)
    return Verdicts(labels, scores, chance_wrong, suggested)


def _without_peers(labels: Ints, blocks: Ints) -> Bools:
    """The labels that the experts cannot judge, having learnt from no other row of their class.

    The only label of a class is still judged where such labels are rare, since it is then likely
    to be a typing error. Their share is the Good–Turing estimate of the chance that a row truly
    belongs to a class that has no other label.
    """
    totals = np.bincount(labels)[labels]
    is_confined = (_count_inside(labels, labels, blocks) == totals) & (totals > 1)
    is_singleton = totals == 1
    is_singleton &= is_singleton.sum() - 1 >= _MOST_TYPING_ERRORS * len(labels)
    for found, reason in (
        (is_confined, "all rows of their class are in one group, or are copies"),
        (is_singleton, "each is the only one of its class"),
    ):
        if found.any():
            notify(f"{found.sum():,} labels cannot be judged: {reason}.")
    return np.asarray(is_confined | is_singleton)


def _count_inside(asked: Ints, labels: Ints, blocks: Ints) -> Ints:
    """For each example, how many of its block have the label that is `asked`."""
    offsets = blocks * (max(asked.max(), labels.max()) + 1)
    keys = np.sort(offsets + labels)
    wanted = offsets + asked
    return np.asarray(keys.searchsorted(wanted, "right") - keys.searchsorted(wanted))
