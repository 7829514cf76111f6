"""Temperature scaling for a pool: the power that calibrates a belief on the unlabelled rows."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from lindley.core.arrays import Bools, Floats
from lindley.core.protocols import Agent, Featured
from lindley.estimation._pool import PoolPredictions, judged
from lindley.estimation._sharpening import fit_power, sharpened

# The prior's standard deviation for the log of the power: after picks, and after random labels
# for each unit of the share of singletons.
_DEVIATION, _DEVIATION_PER_SINGLETON = 0.25, 2.0
# Turns the lead of a class in the picks' regression into the log-odds that it is right.
_LOG_ODDS_PER_MARGIN = 5.0
_MOST_HEADROOM = 3.0
_Z_SCORE = 4.0
_SAMPLE = 1000


def left_out_power(predictions: PoolPredictions, *, picked: bool) -> tuple[float, Bools]:
    """The power that fits the left-out predictions, and which of them it was fitted to."""
    labels, left_out = predictions.labels, predictions.labelled
    seen, singletons = predictions.rows < predictions.n_seen, predictions.are_singletons
    if picked:
        # Picks seek out new classes, so the only label of a class stands for few unlabelled rows.
        checked, deviation = seen & ~singletons, _DEVIATION
    else:
        # The belief has calibrated itself, but not on unseen labels, nor for undiscovered classes.
        checked = np.ones_like(seen)
        deviation = _DEVIATION_PER_SINGLETON * singletons.mean() if seen.all() else 2 * _DEVIATION
    if not predictions.pool.n_unlabelled:
        return 1.0, checked
    right = judged(left_out, labels)[1]
    return fit_power(left_out[checked], right[checked], deviation), checked


def headroom(agent: Agent, predictions: PoolPredictions) -> float:
    """The factor, from 1 up, by which `left_out_power` may be too low after picks.

    Later picks are chosen to correct earlier ones, so a pick that is left out is guessed worse than
    an unlabelled row of the same confidence. The regression that makes the picks gives a second
    opinion, which leaves nothing out. With this factor, the belief's mean confidence equals that
    opinion. The regression fits noise too, so it counts only where the inputs clearly help.
    """
    pool = predictions.pool
    if not isinstance(agent, Featured) or not pool.n_unlabelled or not _beats_guessing(predictions):
        return 1.0
    rows = slice(None, None, 1 + len(pool.sample) // _SAMPLE)
    log_predictive = predictions.unlabelled[rows]
    margins = _margins(agent, predictions, rows)
    opinion = expit(_LOG_ODDS_PER_MARGIN * margins).mean()
    power, _ = left_out_power(predictions, picked=True)

    def excess(factor: float) -> float:
        confidence = np.exp(sharpened(log_predictive, factor * power).max(axis=1))
        return float(confidence.mean() - opinion)

    if excess(1) >= 0:
        return 1.0
    if excess(_MOST_HEADROOM) <= 0:
        return _MOST_HEADROOM
    return float(brentq(excess, 1, _MOST_HEADROOM))


def _beats_guessing(predictions: PoolPredictions) -> bool:
    labels = predictions.labels
    guessing = np.bincount(labels).max() / len(labels)
    lead = judged(predictions.labelled, labels)[1].mean() - guessing
    return bool(lead > _Z_SCORE * np.sqrt(guessing * (1 - guessing) / len(labels)))


def _margins(agent: Featured, predictions: PoolPredictions, rows: slice) -> Floats:
    """By how much the regression prefers the belief's guess, for those rows of the sample."""
    examples = predictions.pool.examples
    features = agent.features(examples.inputs).astype(np.float64)
    targets = examples.labels[:, None] == np.arange(examples.n_classes)
    precision = features.T @ features + agent.noise * np.eye(features.shape[1])
    weights = np.linalg.solve(precision, features.T @ (targets - targets.mean(axis=0)))
    outputs = agent.features(predictions.pool.sample[rows]) @ weights
    is_guess = predictions.unlabelled[rows].argmax(axis=1)[:, None] == np.arange(examples.n_classes)
    return np.asarray(outputs[is_guess] - np.where(is_guess, -np.inf, outputs).max(axis=1))
