"""Scores of labels that are known: what they did tell about the draws. All are in nats."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from lindley.core.arrays import Floats, row_chunks
from lindley.core.entropy import entropy
from lindley.core.errors import notify
from lindley.selection._predictions import Predictions, PredictionsLike, as_predictions
from lindley.selection._ranking import (
    Picks,
    best_first,
    denoised,
    notice_agreement,
    notice_saturation,
    within_pool,
)

_EXHAUSTED = 1e-9


def csd(predictions: PredictionsLike, labels: ArrayLike) -> Floats:
    """I[y; Ω], the surprise of each example's label, `[example]` (Kirsch & Gal 2021, eq. 52).

    It is NaN for a label that every draw rules out.
    """
    return _single(as_predictions(predictions), labels)[0]


def information_gain(predictions: PredictionsLike, labels: ArrayLike) -> Floats:
    """I[Ω; y], the fall in the draws' entropy, `[example]` (Kirsch & Gal 2021, eq. 45-46).

    It equals `csd` where the draws weigh the same, and may be negative where they do not.
    """
    predictions = as_predictions(predictions)
    return denoised(entropy(predictions.weights) - _single(predictions, labels)[1])


def batchcsd(
    predictions: PredictionsLike,
    labels: ArrayLike,
    budget: int | None,
    rng: np.random.Generator,
    *,
    on_pick: Callable[[], object] | None = None,
) -> Picks:
    """The greedy batch for the surprise of all its labels, I[y₁, …, yₙ; Ω].

    The scores are what each pick adds: perhaps less than 0, and NaN once no draw allows the whole
    batch. After the labels have singled out one draw, the remaining picks follow their own CSD.
    `on_pick` is called after each pick before that.
    """
    predictions = as_predictions(predictions)
    weights = predictions.weights
    budget = within_pool(budget, predictions.n_examples)
    left = best_first(csd(predictions, labels), rng)
    given = predictions.checked_labels(labels)
    log_likelihood = predictions.each(lambda block: block.log_likelihood(given))
    rows: list[int] = []
    batch = np.zeros(predictions.n_draws)
    while len(rows) < budget and _update(batch[None], weights)[1][0] > _EXHAUSTED:
        chunks = row_chunks(len(left), 4 * len(weights))
        joint = np.concatenate(
            [_update(batch + log_likelihood[left[chunk]], weights)[0] for chunk in chunks]
        )
        if np.isnan(joint).all():
            break
        best = np.nanargmax(joint)
        rows.append(left[best])
        batch += log_likelihood[left[best]]
        left = np.delete(left, best)
        if on_pick is not None:
            on_pick()
    order = np.array([*rows, *left[: budget - len(rows)]])
    joint, remaining = _update(np.cumsum(log_likelihood[order], axis=0), weights)
    notice_saturation(remaining, weights)
    return Picks(order, np.diff(joint, prepend=0))


def _single(predictions: Predictions, labels: ArrayLike) -> tuple[Floats, Floats]:
    """`_update` for each example alone, with the notices that it calls for."""
    given, weights = predictions.checked_labels(labels), predictions.weights
    surprise, remaining = predictions.each(
        lambda block: np.column_stack(_update(block.log_likelihood(given), weights))
    ).T
    if len(ruled_out := np.flatnonzero(np.isnan(surprise))):
        notify(
            f"Every draw rules out the label of {len(ruled_out)} of the examples, first of example "
            f"{ruled_out[0]}. They have no score and rank last; check those labels."
        )
    else:
        notice_agreement(surprise)
    notice_saturation(remaining, weights)
    return surprise, remaining


def _update(log_likelihood: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """KL(w'‖w) and H(w') for each `[case, draw]`; NaN where no draw allows the case."""
    possible = weights > 0
    log_weights = np.log(weights[possible])
    log_joint = log_likelihood[:, possible] + log_weights
    with np.errstate(invalid="ignore"):
        updated = np.exp(log_joint - log_joint.max(axis=1, keepdims=True))
    updated /= updated.sum(axis=1, keepdims=True)
    remaining = entropy(updated)
    return denoised(-updated @ log_weights - remaining), remaining
