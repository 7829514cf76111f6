"""The noise model for tags: a label is the true set, or lacks one tag, or has one too many."""

import numpy as np
from scipy import optimize
from scipy.special import expit, log_expit

from lindley.core.arrays import Bools, Floats, row_chunks

# Gaussian priors on the log-odds that a label lacks a tag, and that it has an extra one; on the
# slope and the intercept of the tags' log-odds; and on the log-weights of 0, 1 and 2 true tags.
_MEANS = np.array([-4.0, -4.0, 1.0, 0.0, 0.0, 0.0, 0.0])
_DEVIATIONS = np.array([1.0, 1.0, 0.3, 0.5, 2.0, 2.0, 1.0])
# In deviations. Each kind of mistake may touch about a fifth of the labels.
_BOUNDS = [(-4.0, 2.5)] * 2 + [(-3.0, 3.0)] * 5
_NUMBERS_FITTED, _FEWEST_FITTED = 100_000, 1000


def chance_wrong_tags(labels: Bools, log_odds: Floats) -> Floats:
    """`[example, tag]`, the posterior probability that this tag is the label's one mistake.

    The true set is drawn from the agent's odds, which are rescaled because the agent has learnt the
    mistakes too. Small sets have weights of their own: where nearly every row has one tag, a row
    with none or two is suspect for that alone.

    Args:
        labels: `[example, tag]`.
        log_odds: `[example, tag]`, each from a fit that did not see the example.
    """
    n, n_tags = labels.shape
    # Half of the extra tags follow the tags' frequencies, and half are any tag at all.
    appeal = ((labels.sum(axis=0) + 1) / (labels.sum() + n_tags) + 1 / n_tags) / 2

    def joint(point: Floats, rows: slice) -> tuple[Floats, Floats, Floats]:
        """The label's probability with each mistake and with none, after the log of one factor."""
        lacks, adds, slope, intercept, *by_size = _MEANS + _DEVIATIONS * point
        lacks, adds, weights = expit(lacks), expit(adds), np.exp([*by_size, 0])
        given, logits = labels[rows], slope * log_odds[rows].astype(np.float64) + intercept
        sizes, odds = given.sum(axis=1, keepdims=True), np.exp(logits)
        fewer, same, more = (weights[(sizes + step).clip(0, 3)] for step in (-1, 0, 1))
        wrong = np.where(given, adds * appeal * fewer / odds, lacks * more / (sizes + 1) * odds)
        right = same * (1 - adds - lacks * (sizes > 0))
        log_empty, single = log_expit(-logits).sum(axis=1), odds.sum(axis=1)
        double = (single**2 - np.square(odds).sum(axis=1)) / 2
        small = np.exp(log_empty) * np.array([np.ones(len(given)), single, double])
        log_total = np.log1p((weights[:3] - 1) @ small)
        return log_empty + (given * logits).sum(axis=1) - log_total, wrong, right[:, 0]

    fitted = slice(None, None, n // max(_NUMBERS_FITTED // n_tags, _FEWEST_FITTED) + 1)

    def loss(point: Floats) -> float:
        log_factor, wrong, right = joint(point, fitted)
        return float(point @ point / 2 - (log_factor + np.log(wrong.sum(axis=1) + right)).sum())

    start, options = np.zeros(len(_MEANS)), {"ftol": 1e-6}
    found = optimize.minimize(loss, start, method="L-BFGS-B", bounds=_BOUNDS, options=options)
    parts = (joint(found.x, rows)[1:] for rows in row_chunks(n, 4 * n_tags))
    return np.concatenate([wrong / (wrong.sum(axis=1) + right)[:, None] for wrong, right in parts])
