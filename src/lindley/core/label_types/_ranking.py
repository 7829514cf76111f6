"""How well scores rank the test examples, whatever their threshold and calibration.

Each measure comes as one value for each example. Their mean is the measure, and their spread gives
its interval, as for the loss.
"""

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints

_NEGATIVES_PER_FALSE_POSITIVE = 100


def pointwise_auroc(log_predictive: Floats, labels: Ints) -> Floats:
    """`[example]`; with more than two classes, the mean of each class against the rest.

    Classes that no example has are left out. With only one class it is NaN.
    """
    present = np.unique(labels)
    if len(present) < 2:
        return np.full(len(labels), np.nan)
    if log_predictive.shape[1] == 2:
        return _placements(_log_odds(log_predictive), labels == 1)
    total = np.zeros(len(labels))
    for label in present:
        total += _placements(log_predictive[:, label], labels == label)
    return total / len(present)


def pointwise_recall_at_1pct_fpr(log_predictive: Floats, labels: Ints) -> Floats:
    """`[example]`, for the second of two classes, at the lowest threshold that allows it.

    The threshold is set on these examples, so the spread of the values gives no interval.
    """
    scores, is_positive = _log_odds(log_predictive), labels == 1
    if is_positive.all() or not is_positive.any():
        return np.full(len(labels), np.nan)
    negatives = np.sort(scores[~is_positive])
    threshold = negatives[-1 - len(negatives) // _NEGATIVES_PER_FALSE_POSITIVE]
    return np.asarray((is_positive & (scores > threshold)) / is_positive.mean())


def _log_odds(log_predictive: Floats) -> Floats:
    """Unlike a probability near 1, they do not round to a tie."""
    return np.subtract(log_predictive[:, 1], log_predictive[:, 0], dtype=np.float64)


def _placements(scores: Floats, is_positive: Bools) -> Floats:
    """Values whose mean is the AUROC, and whose spread gives the variance of DeLong et al. 1988."""
    order = scores.argsort()
    ordered, is_hit = scores[order], is_positive[order]
    tie = np.r_[0, np.cumsum(ordered[1:] != ordered[:-1])]
    positives, negatives = np.bincount(tie, is_hit), np.bincount(tie, ~is_hit)
    # The share of an example's pairs with the other class that are in order; a tie is half of one.
    above = (negatives.cumsum() - negatives / 2) / negatives.sum()
    below = 1 - (positives.cumsum() - positives / 2) / positives.sum()
    auroc, share = above @ positives / positives.sum(), is_hit.mean()
    values = np.empty(len(scores))
    values[order] = np.where(
        is_hit, ((above - auroc) / share)[tie], ((below - auroc) / (1 - share))[tie]
    )
    return np.asarray(auroc + values)
