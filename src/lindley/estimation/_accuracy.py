"""Accuracy on the unlabelled rows: the learner's confidence, corrected by rows drawn at random.

The confidence of every guess is shifted by one amount in log-odds. The shift has a heavy-tailed
prior, and is learnt from whether the random rows are guessed rightly when they are left out. So a
few random rows only temper the learner's opinion, and many overrule it.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import expit, log_expit, logit, softmax, stdtrit

from lindley.core.arrays import Floats, Ints, effective_count
from lindley.core.marginal import log_dirichlet_predictive, log_marginal
from lindley.core.origins import Origin
from lindley.estimation._pool import PoolPredictions
from lindley.estimation._sharpening import exponent_for, sharpened

Z_95 = 1.96
# The shift has a Student-t prior. A learner calibrates its confidence on its labels, so the prior's
# scale is a multiple of the standard error of a log-odds from that many labels, with a floor.
_DEGREES_OF_FREEDOM, _STANDARD_ERRORS, _LEAST_SCALE = 3, 1.75, 0.2
# A learner knows nothing of classes that it has not met. By Good and Turing, they hold about the
# share of labels that are alone in their class. The prior's centre falls by this times that share.
_SHIFT_PER_SINGLETON = 2.0
# A learner that is calibrated on hard picks is too modest about the easy rest. The centre rises by
# this share of the gap between its confidence in the two, in log-odds.
_SHIFT_PER_GAP = 0.25
# Left-out guesses learn from each other's labels, so each tells less than an independent one.
_WORTH_OF_LEFT_OUT = 0.5
# One shift does not suit every row, so no estimate is as sure as one from more checks than this.
_MOST_CHECKS = 2000
_MOST_SINGLETONS, _WIDEST_INTERVAL = 0.5, 0.6

_SHIFTS = np.linspace(-15, 15, 601)
_SUREST = 1 - 1e-5


class Basis(StrEnum):
    """What an estimate rests on, or why the labels cannot tell."""

    CHECKS = "random rows"
    OPINION = "own opinion"
    LEFT_OUT = "all rows left out"
    UNLIKE = "labels unlike the pool"
    SINGLETONS = "one label a class"
    ONE_GROUP = "one group"
    EARLY = "too few labels"

    @property
    def can_tell(self) -> bool:
        """Whether the estimate may be quoted."""
        return self in (Basis.CHECKS, Basis.OPINION, Basis.LEFT_OUT)


@dataclass(frozen=True)
class Assessment:
    """How good a belief is on the unlabelled rows or, if there are none, on rows like the pool's.

    Attributes:
        basis: What the figures rest on.
        accuracy: The estimated share of right guesses.
        low: The lower end of its 95% interval.
        high: The upper end.
        bayesian_mi: In nats for each row.
        shares: The expected share of each class.
        exponent: Raised to this, the belief's probabilities give a mean confidence of `accuracy`.
        n_checked: How many random rows the figures rest on.
    """

    basis: Basis
    accuracy: float
    low: float
    high: float
    bayesian_mi: float
    shares: Floats
    exponent: float
    n_checked: int


def assess(predictions: PoolPredictions) -> Assessment:
    """The figures for `predictions`, whose origins are settled."""
    pool, labels = predictions.pool, predictions.labels
    is_check = pool.origins[predictions.rows] == Origin.RANDOM
    checks = predictions.labelled[is_check]
    right = _rightness(checks, labels[is_check])
    blocks = pool.examples.blocks[predictions.rows][is_check]
    worth = _WORTH_OF_LEFT_OUT / _design_effect(right - np.exp(checks.max(axis=1)), blocks)
    singletons = predictions.are_singletons[predictions.rows < predictions.n_seen].mean()

    if pool.n_unlabelled:
        basis = Basis.CHECKS if len(checks) else Basis.OPINION
        accuracy, low, high = _shifted(predictions, checks, right, worth, singletons)
        exponent = exponent_for(predictions.unlabelled, accuracy)
        shares = np.exp(sharpened(predictions.unlabelled, exponent)).mean(axis=0)
    else:
        basis, accuracy, exponent = Basis.LEFT_OUT, float(right.mean()), 1.0
        low, high = _wilson(accuracy, worth * len(right))
        shares = np.bincount(labels, minlength=pool.examples.n_classes) / len(labels)

    if not pool.examples.blocks.any():
        basis = Basis.ONE_GROUP
    elif singletons > _MOST_SINGLETONS:
        basis = Basis.SINGLETONS
    elif high - low > _WIDEST_INTERVAL:
        basis = Basis.UNLIKE if pool.has_unknown_origins else Basis.EARLY
    information = _bayesian_mi(predictions, exponent)
    return Assessment(basis, accuracy, low, high, information, shares, exponent, len(checks))


def _shifted(
    predictions: PoolPredictions,
    checks: Floats,
    right: Floats,
    worth: float,
    singletons: float,
) -> tuple[float, float, float]:
    """The posterior median of the accuracy on the unlabelled rows, and its 95% interval."""
    pool, at_checks = predictions.pool, _shifted_log_odds(checks)
    accuracies = expit(_shifted_log_odds(predictions.unlabelled)).mean(axis=0)
    if pool.has_unknown_origins:
        # Confidence that was learnt in one corner of the pool says nothing of the rest.
        prior = np.gradient(accuracies)
    else:
        prior = (1 - pool.chance_of_noise) * _prior(predictions, singletons)
        prior += pool.chance_of_noise * _prior_on_noise(predictions, accuracies)
    log_likelihood = right @ log_expit(at_checks) + (1 - right) @ log_expit(-at_checks)
    posterior = softmax(np.log(prior.clip(min=1e-300)) + worth * log_likelihood)
    below = posterior.cumsum() - posterior / 2
    low, median, high = np.interp([0.025, 0.5, 0.975], below, accuracies).tolist()
    # Even at the right shift, the guesses for a finite number of rows come out by chance.
    least, most = _wilson(median, 1 / (1 / pool.n_unlabelled + 1 / _MOST_CHECKS))
    down, up = np.hypot([median - low, high - median], [median - least, most - median]).tolist()
    return median, max(median - down, 0), min(median + up, 1)


def _prior(predictions: PoolPredictions, singletons: float) -> Floats:
    """The probability of each shift, if the inputs say something."""
    in_pool, in_labels = (
        _confidence(each).mean() for each in (predictions.unlabelled, predictions.labelled)
    )
    gap = logit(in_pool) - logit(in_labels)
    centre = _SHIFT_PER_GAP * gap - _SHIFT_PER_SINGLETON * singletons
    # As Agresti and Coull do, two of each outcome are added, which keeps the standard error finite.
    right_and_wrong = predictions.n_seen * np.array([in_pool, 1 - in_pool]) + 2
    scale = np.hypot(_LEAST_SCALE, _STANDARD_ERRORS * np.sqrt(np.sum(1 / right_and_wrong)))
    squares = np.square((_SHIFTS - centre) / scale) / _DEGREES_OF_FREEDOM
    return np.asarray(softmax(-(_DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(squares)))


def _prior_on_noise(predictions: PoolPredictions, accuracies: Floats) -> Floats:
    """The same if they say nothing: each guess is then right as often as its class occurs."""
    counts = np.bincount(predictions.labels, minlength=predictions.pool.examples.n_classes) + 1
    luck = counts[predictions.unlabelled.argmax(axis=1)].mean() / counts.sum()
    squares = np.square(accuracies - luck) * counts.sum() / (luck * (1 - luck))
    return np.asarray(softmax(np.log(np.gradient(accuracies)) - squares / 2))


def _confidence(log_predictive: Floats) -> Floats:
    return np.asarray(np.exp(log_predictive.max(axis=1), dtype=np.float64).clip(max=_SUREST))


def _shifted_log_odds(log_predictive: Floats) -> Floats:
    """`[row, shift]`, the log-odds that each row's guess is right."""
    return np.asarray(logit(_confidence(log_predictive))[:, None] + _SHIFTS)


def _rightness(left_out: Floats, labels: Ints) -> Floats:
    """Whether each guess is right or, if they do worse than luck, its chance of being so by luck.

    Leaving a row out makes its class rarer, which can turn a learner that has nothing else to go
    by against every label. It would do no worse than luck on rows that it had never seen.
    """
    guesses = left_out.argmax(axis=1)
    by_luck = np.bincount(labels, minlength=left_out.shape[1])[guesses] / max(len(labels), 1)
    return max(np.asarray(guesses == labels, np.float64), by_luck, key=np.sum)


def _bayesian_mi(predictions: PoolPredictions, exponent: float) -> float:
    """The gain that the calibrated belief expects, plus the amount by which it errs on labels."""
    pool, labels = predictions.pool, predictions.labels
    left_out = sharpened(predictions.labelled, exponent)
    marginal = log_dirichlet_predictive(predictions.counts)
    gain = (left_out - marginal)[np.arange(len(labels)), labels]
    if not pool.n_unlabelled:
        return float(gain.mean())
    # Picks seek out new classes, so a pick that is alone in its class stands for few rows.
    counts = (pool.origins[predictions.rows] == Origin.RANDOM) | ~predictions.are_singletons
    bias = (gain - _expected_gain(left_out, marginal))[counts].sum() / max(counts.sum(), 1)
    marginal = log_marginal(pool.examples.labels[: predictions.n_seen], pool.examples.n_classes)
    expected = _expected_gain(sharpened(predictions.unlabelled, exponent), marginal)
    return float(expected.mean() + bias)


def _expected_gain(log_predictive: Floats, marginal: Floats) -> Floats:
    return np.asarray((np.exp(log_predictive) * (log_predictive - marginal)).sum(axis=1))


def _design_effect(residuals: Floats, groups: Ints) -> float:
    """By how much errors that are alike within a group widen the variance of their mean."""
    alone = np.square(residuals).sum()
    together = np.square(np.bincount(groups, residuals)).sum()
    effect = float(together / alone) if together > alone else 1.0
    n_groups = effective_count(np.bincount(groups))
    return effect * _allowance_for_few(n_groups) / _allowance_for_few(len(groups))


def _allowance_for_few(n: float) -> float:
    """The factor on a variance that `n` values show: Bessel's correction, and Student's t."""
    n = max(n, 2)
    return float(n / (n - 1) * (stdtrit(n - 1, 0.975) / Z_95) ** 2)


def interval_from_left_out(mean: float, low: float, high: float, n: int) -> tuple[float, float]:
    """The interval for a score of at most 1, from the one that `n` independent rows would give.

    A learner also tunes itself to its left-out predictions, which moves the score by a few rows'
    part of what it lacks. That is allowed for as Wilson's interval allows for unseen outcomes.
    """
    tuning = (1 - mean) * _wilson(0, _WORTH_OF_LEFT_OUT * n)[1]
    down, up = np.hypot(np.array([mean - low, high - mean]) / np.sqrt(_WORTH_OF_LEFT_OUT), tuning)
    return mean - float(down), mean + float(up)


def _wilson(share: float, n: float) -> tuple[float, float]:
    """Wilson's 95% interval for a `share` of `n` trials."""
    added = Z_95**2 / n
    centre, reach = share + added / 2, np.sqrt(added * (max(share * (1 - share), 0) + added / 4))
    return max(float(centre - reach) / (1 + added), 0), min(float(centre + reach) / (1 + added), 1)
