"""From left-out predictions to a verdict on every label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.errors import notify
from lindley.core.marginal import log_marginal
from lindley.core.votes import Votes
from lindley.selection.auditing._corrections import taught, tempered
from lindley.selection.auditing._noise import true_classes

FLAGGED_ABOVE = 0.5
"""The chance of being wrong above which a label is a suspect."""

# The share of all labels that slips of the keyboard can plausibly turn into classes of their own.
_MOST_TYPING_ERRORS = 0.01
_SMALLEST = 1e-300


@dataclass(frozen=True, eq=False)
class Verdicts:
    """What the other examples say of each label.

    Attributes:
        given: The label that is judged. Of several votes, it is the likeliest.
        scores: Its pointwise Bayesian MI, log q(label | input) - log m(label), in nats.
        chance_wrong: The probability that it is wrong; 0 where a person has confirmed it.
        suggested: The given label or, if that is likelier wrong than right, the likeliest other.
            For numbers, the prediction.
        votes_right: For classes, `[vote]`, the probability that each vote is right.
        suspect_tags: For tags, each label's likeliest one to be missing or wrong.
    """

    given: NDArray[Any]
    scores: Floats
    chance_wrong: Floats
    suggested: NDArray[Any]
    votes_right: Floats | None = None
    suspect_tags: Ints | None = None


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
    if (is_unjudged := _without_peers(labels, blocks)).any():
        blind = log_marginal(labels, n_classes)
        experts = [np.where(is_unjudged[:, None], blind, each) for each in experts]
    posterior = true_classes(experts, votes, rng)

    voted = _likeliest_votes(posterior, votes, labels)
    chance_wrong, posterior[rows, voted] = 1 - posterior[rows, voted], 0
    rivals = posterior.argmax(axis=1)
    doubts = np.array([each[rows, rivals] - each[rows, voted] for each in experts])
    kinds = (voted, voted * n_classes + rivals)
    chance_wrong = taught(chance_wrong, confirmed, labels != voted, doubts, kinds)
    given = np.where(confirmed, labels, voted)
    chance_wrong = tempered(chance_wrong, experts[0].argmax(axis=1) != given)
    # The other classes share the chance that the given one is wrong.
    posterior *= (chance_wrong / posterior.sum(axis=1).clip(min=_SMALLEST))[:, None]
    posterior[rows, given] = 1 - chance_wrong

    outside = np.bincount(labels, minlength=n_classes)[given] - _count_inside(given, labels, blocks)
    marginal = (outside + 1) / (len(rows) - np.bincount(blocks)[blocks] + n_classes)
    scores = np.where(is_unjudged, 0, experts[0][rows, given] - np.log(marginal))
    suggested = np.where(chance_wrong > FLAGGED_ABOVE, rivals, given)
    return Verdicts(given, scores, chance_wrong, suggested, posterior[votes.examples, votes.labels])


def _likeliest_votes(posterior: Floats, votes: Votes, labels: Ints) -> Ints:
    """Each example's vote that is likeliest to be right; its label, if it has no vote."""
    order = np.lexsort((-posterior[votes.examples, votes.labels], votes.examples))
    (voted, best), likeliest = np.unique(votes.examples[order], return_index=True), labels.copy()
    likeliest[voted] = votes.labels[order[best]]
    return likeliest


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
