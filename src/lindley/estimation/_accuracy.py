"""Accuracy on rows that have no label, from the learner's calibrated confidence in them."""

from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.marginal import log_dirichlet_predictive, log_marginal
from lindley.estimation._calibration import left_out_power
from lindley.estimation._pool import PoolPredictions, judged
from lindley.estimation._sharpening import sharpened

Z_95 = 1.96
# How many picked labels tell as much about the pool as one random label.
_PICKS_PER_RANDOM = 1.5
# Picks hardly check a high confidence, so the upper end allows for this much more power.
_UPPER_FACTOR = 1.25
# No calibration is exact, so it never counts for more than this many labels.
_MOST_EFFECTIVE = 2000
# Left-out predictions of labels that are pure noise gain less than this, in nats in all.
_GAIN_BY_CHANCE = 5.0
# Picks can gain this much each. Later picks lie on the boundary that the earlier labels drew, so
# their positions give those labels away even when they are left out.
_LEAK_PER_PICK = 0.1


@dataclass(frozen=True)
class Assessment:
    """How good a belief is on a pool.

    Attributes:
        accuracy: The estimated share of right guesses.
        low: The lower end of its 95% interval.
        high: The upper end.
        bayesian_mi: In nats for each row.
        shares: The expected share of each class.
        power: What the belief's probabilities must be raised to, to be calibrated for the pool.
        n_checked: The number of labels that the power was fitted to.
    """

    accuracy: float
    low: float
    high: float
    bayesian_mi: float
    shares: Floats
    power: float
    n_checked: int


def assess(
    predictions: PoolPredictions, *, picked: bool, whole_pool: bool, headroom: float = 1.0
) -> Assessment:
    """Estimate the accuracy as the mean of a calibrated confidence.

    Picks are hard, so their own accuracy is too low. But a row is picked without a look at its
    label, so confidence that is calibrated on picks carries over to other rows. Until the labels
    show that the inputs say something, the interval reaches down to the accuracy of lucky guesses.

    Args:
        predictions: The belief's, for the labelled rows and the others.
        picked: Whether the labelled rows were picked, and are no random sample.
        whole_pool: Count the labelled rows too, by their left-out predictions, so that the figures
            hold for new rows. Otherwise they count only if every row has a label.
        headroom: The factor by which the calibrating power may be too low. The estimate takes its
            square root, and the interval runs from none of it to all of it.
    """
    pool, rows, labels = predictions.pool, predictions.rows, predictions.labels
    least_power, checked = left_out_power(predictions, picked=picked)
    left_out = sharpened(predictions.labelled, least_power)
    right = judged(left_out, labels)[1]
    power = least_power * headroom**0.5
    others = sharpened(predictions.unlabelled, power)

    n_rows = pool.n_unlabelled + len(pool.examples) * (whole_pool or not pool.n_unlabelled)
    unlabelled_share = pool.n_unlabelled / n_rows

    def mean(of_labelled: Floats, of_others: Floats) -> Floats:
        total = (1 - unlabelled_share) * of_labelled.mean(axis=0)
        if unlabelled_share:
            total = total + unlabelled_share * of_others.mean(axis=0)
        return np.asarray(total)

    def accuracy_at(factor: float) -> float:
        top = sharpened(predictions.unlabelled, factor * least_power).max(axis=1)
        return float(mean(right, np.exp(top)))

    residuals = (right - np.exp(left_out.max(axis=1)))[checked]
    n_effective = max(checked.sum() / (_PICKS_PER_RANDOM if picked else 1), 1)
    variance = unlabelled_share * (1 / n_effective + 1 / _MOST_EFFECTIVE)
    n_measured = min(n_rows, len(rows) + pool.n_unlabelled)
    variance += 1 / n_measured
    variance *= _design_effect(residuals, pool.examples.blocks[rows][checked])

    marginal = log_dirichlet_predictive(predictions.counts)
    gain = (left_out - marginal)[np.arange(len(labels)), labels]
    # The belief expects some gain of each row, and the labels show by how much it errs.
    bias = (gain - _expected_gain(left_out, marginal))[checked].sum() / max(checked.sum(), 1)
    marginal = log_marginal(pool.examples.labels[: predictions.n_seen], pool.examples.n_classes)

    low = _wilson(accuracy_at(1), 1 / variance)[0]
    may_be_noise = gain.sum() < max(_GAIN_BY_CHANCE, picked * _LEAK_PER_PICK * len(gain))
    if may_be_noise and pool.n_unlabelled:
        by_luck = float(np.exp(marginal)[others.argmax(axis=1)].mean())
        low = min(low, _wilson(by_luck, n_measured)[0])
    return Assessment(
        accuracy_at(headroom**0.5),
        low,
        _wilson(accuracy_at(max(headroom, _UPPER_FACTOR) if picked else 1), 1 / variance)[1],
        bayesian_mi=float(mean(gain, _expected_gain(others, marginal) + bias)),
        shares=mean(labels[:, None] == np.arange(len(marginal)), np.exp(others)),
        power=power,
        n_checked=int(checked.sum()),
    )


def _expected_gain(log_predictive: Floats, marginal: Floats) -> Floats:
    return np.asarray((np.exp(log_predictive) * (log_predictive - marginal)).sum(axis=1))


def _design_effect(residuals: Floats, groups: Ints) -> float:
    """By how much errors that are alike within a group widen the variance of their mean."""
    alone = np.square(residuals).sum()
    together = np.square(np.bincount(groups, residuals)).sum()
    return float(together / alone) if together > alone else 1.0


def _wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a `share` of `n` trials."""
    added = Z_95**2 / n
    centre, reach = share + added / 2, np.sqrt(added * (max(share * (1 - share), 0) + added / 4))
    return max(float(centre - reach) / (1 + added), 0), min(float(centre + reach) / (1 + added), 1)
