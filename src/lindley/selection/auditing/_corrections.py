"""Adjustments of the noise model's chances: for having few labels, and to a person's checks."""

from collections.abc import Iterable

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, logit

from lindley.core.arrays import Bools, Floats, Ints

# The deviations of the Gaussian priors: on a smooth shift of the log-odds, on their slope among
# the suspects, on the weight of each expert's own doubt, and on a shift for each kind of label.
_SHIFT, _SLOPE, _DOUBT, _BY_KIND = 1.0, 0.7, 0.1, 0.5
# The shift is a sum of bumps this wide, since checks of the worst rows say little of the best.
_BUMP_WIDTH = 3.0
# Some checks are mistaken, and a few careless ones in a row must not clear all other suspects. So
# they also count for less, until there are many more than this.
_MISTAKEN, _FEW = 0.03, 10
_SUREST = 1e-6
# A learner that misses every right label is taken to be sure of so many of its misses.
_SURE_MISSES = 25


def tempered(chance_wrong: Floats, is_missed: Bools) -> Floats:
    """`chance_wrong`, allowing for a few right labels of which the learner is sure, and mistaken.

    The noise model cannot tell those from wrong labels. They matter where the learner's guess
    is often off and the wrong labels are few, as among a hundred labels. No rank changes.
    """
    n_sure = _SURE_MISSES * max(is_missed.mean() - chance_wrong.mean(), 0)
    return np.asarray(chance_wrong / (1 + chance_wrong * n_sure / max(chance_wrong.sum(), _SUREST)))


def taught(
    chance_wrong: Floats,
    checked: Bools,
    was_wrong: Bools,
    doubts: Iterable[Floats] = (),
    kinds: Iterable[Ints] = (),
) -> Floats:
    """`chance_wrong`, adjusted to what the checks found, and 0 where it was checked.

    The noise model takes errors that annotators make consistently for the rule, and a hundred
    checks cannot outweigh thousands of votes in its likelihood. So its odds are adjusted by a
    logistic regression on the checked rows alone. Rows are chosen for checking by what the model
    knows of them, so that regression also holds for the others.

    Args:
        chance_wrong: `[example]`, of its label before any check.
        checked: `[example]`.
        was_wrong: `[example]`, whether a check changed its label.
        doubts: Each is `[example]`, an expert's log-odds against that label.
        kinds: Each is `[example]`, equal for labels that may go wrong alike.
    """
    if not checked.any():
        return chance_wrong
    log_odds = logit(chance_wrong.clip(_SUREST, 1 - _SUREST))
    # A model that was too sure of its first suspects may still be right about where they end.
    slope = _SLOPE * log_odds.clip(0, _BUMP_WIDTH)
    common = [_SHIFT * _bumps(log_odds), slope, *(_DOUBT * each for each in doubts)]
    by_kind = (_BY_KIND * _one_hot(each) for each in kinds)
    features = sparse.hstack([sparse.csr_array(np.column_stack(common)), *by_kind], "csr")
    own, signs = features[checked], np.where(was_wrong[checked], 1, -1)
    trust = len(signs) / (len(signs) + _FEW)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        expected = expit(signs * (log_odds[checked] + own @ weights))
        found = _MISTAKEN + (1 - 2 * _MISTAKEN) * expected
        by_log_odds = signs * (1 - 2 * _MISTAKEN) * expected * (1 - expected) / found
        loss = weights @ weights / 2 - trust * np.log(found).sum()
        return loss, weights - trust * by_log_odds @ own

    start = np.zeros(features.shape[1])
    weights = optimize.minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
    return np.where(checked, 0, expit(log_odds + features @ weights))


def _bumps(log_odds: Floats) -> Floats:
    """`[example, bump]`, Gaussian basis functions with a norm of 1 in every row."""
    centres = np.arange(logit(_SUREST), _BUMP_WIDTH - logit(_SUREST), _BUMP_WIDTH)
    heights = np.exp(-np.square((log_odds[:, None] - centres) / _BUMP_WIDTH) / 2)
    return np.asarray(heights / np.linalg.norm(heights, axis=1, keepdims=True))


def _one_hot(values: Ints) -> sparse.csr_array:
    codes = np.unique(values, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
