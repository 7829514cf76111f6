"""From left-out predictions to a verdict on every label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import UNLABELLED
from lindley.core.number_marginal import NumberMarginal
from lindley.core.votes import Votes
from lindley.selection.auditing._noise import true_classes
from lindley.selection.auditing._number_noise import chance_wrong_numbers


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
        votes: What the annotators said; by default, `labels`.
        confirmed: `[example]`, whether its label is known to be right.
        blocks: `[example]`, from 0, equal for those that were left out together.
    """
    rows, n_classes = np.arange(len(labels)), experts[0].shape[1]
    votes = Votes.one_each(labels) if votes is None else votes
    confirmed = np.zeros(len(rows), bool) if confirmed is None else confirmed
    posterior = true_classes(experts, votes, np.where(confirmed, labels, UNLABELLED), rng)

    votes_right, given = posterior[votes.examples, votes.labels], labels.copy()
    order = np.lexsort((-votes_right, votes.examples))
    voted, best = np.unique(votes.examples[order], return_index=True)
    given[voted] = np.where(confirmed[voted], labels[voted], votes.labels[order[best]])

    marginal = _log_marginal_outside(given, labels, rows if blocks is None else blocks, n_classes)
    scores, chance_wrong = experts[0][rows, given] - marginal, 1 - posterior[rows, given]
    posterior[rows, given] = 0
    suggested = np.where(chance_wrong > 0.5, posterior.argmax(axis=1), given)
    return Verdicts(given, scores, chance_wrong, suggested, votes_right)


def judge_numbers(
    log_densities: Floats, values: Floats, labels: Floats, *, confirmed: Bools | None = None
) -> Verdicts:
    """The verdicts on `labels` that are numbers, from what `left_out_numbers` gives."""
    chance_wrong, suggested = chance_wrong_numbers(labels, values), values[:, 0].copy()
    if confirmed is not None:
        chance_wrong[confirmed], suggested[confirmed] = 0, labels[confirmed]
    scores = log_densities - NumberMarginal.fit(labels).log_density(labels)
    return Verdicts(labels, scores, chance_wrong, suggested)


def _log_marginal_outside(given: Ints, labels: Ints, blocks: Ints, n_classes: int) -> Floats:
    """The Dirichlet agent's log-probability of `given`, after the `labels` of the other blocks."""
    keys, asked = np.sort(blocks * n_classes + labels), blocks * n_classes + given
    inside = keys.searchsorted(asked, "right") - keys.searchsorted(asked)
    counts = np.bincount(labels, minlength=n_classes)[given] - inside
    return np.asarray(
        np.log((counts + 1) / (len(labels) - np.bincount(blocks)[blocks] + n_classes))
    )
