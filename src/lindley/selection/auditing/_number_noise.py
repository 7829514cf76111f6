"""The noise model for numbers: a label lies near its prediction, or is drawn from all labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit, softmax

from lindley.core.arrays import Floats, row_chunks

# Gaussian priors on the log-odds of a wrong label, the log scale of a right one's residual, how
# that grows from the lowest prediction to the highest, and the log degrees of freedom.
_MEANS, _DEVIATIONS = np.array([-4.0, 0.0, 0.0, 1.0]), np.array([1.5, 1.0, 1.0, 0.5])
# In deviations. About a quarter of the labels may be wrong: where the inputs say nothing, "all are
# wrong" would fit as well as "none is".
_BOUNDS = [(-5, 2), (-5, 5), (-5, 5), (-5, 5)]
_MOST_FITTED, _OTHERS = 5000, 100
_CLEAR_SKEW = 0.1


@dataclass(frozen=True)
class NumberScale:
    """The scale on which labels are judged: their own, or with a `unit`, arcsinh(label / unit).

    The second is logarithmic for large labels, and also takes 0 and negative ones.
    """

    unit: float | None

    @classmethod
    def fit(cls, labels: Floats) -> Self:
        """The scale with less skew: prices and counts err in proportion to their size."""
        logarithmic = cls(float(np.quantile(np.abs(labels[labels != 0]), 0.02)))
        is_better = _skew(logarithmic(labels)) < _skew(labels) - _CLEAR_SKEW
        return logarithmic if is_better else cls(None)

    def __call__(self, labels: Floats) -> Floats:
        """The labels on this scale."""
        return labels if self.unit is None else np.arcsinh(labels / self.unit)

    def undone(self, values: Floats) -> Floats:
        """The labels that have those values."""
        return values if self.unit is None else self.unit * np.sinh(values)


def chance_wrong_numbers(labels: Floats, predicted: Floats) -> Floats:
    """`[example]`, the posterior probability that the label has nothing to do with its input.

    A wrong label is drawn from all the labels. So is a right one, but with weights that fall like a
    Student-t density of its distance from the prediction. Ties, counts and skew are thus expected
    of both. The agent's own density will not do, since it has widened to cover the wrong labels.

    Args:
        labels: `[example]`.
        predicted: `[example]`, each from a fit that did not see the example.
    """
    others = np.quantile(labels, (np.arange(_OTHERS) + 0.5) / _OTHERS, method="nearest")
    unit = np.quantile(np.abs(labels - predicted), 0.9) / 2 or np.ptp(labels) / 100
    heights = np.sort(predicted).searchsorted(predicted) / len(labels) - 0.5

    def joint(point: Floats, rows: slice) -> tuple[Floats, Floats]:
        log_odds, log_scale, growth, log_freedom = _MEANS + _DEVIATIONS * point
        scales, freedom = unit * np.exp(log_scale + growth * heights[rows]), np.exp(log_freedom)
        # The prediction stands in for labels that lie beyond the outermost of the others.
        ends = predicted[rows].clip(max=others[0]), predicted[rows].clip(min=others[-1])
        candidates = np.column_stack([labels[rows], *ends, np.tile(others, (len(scales), 1))])
        errors = (candidates - predicted[rows, None]) / scales[:, None]
        weights = softmax(-(freedom + 1) / 2 * np.log1p(np.square(errors) / freedom), axis=1)
        return expit(log_odds), expit(-log_odds) * weights[:, 0] * candidates.shape[1]

    def loss(point: Floats) -> float:
        wrong, right = joint(point, slice(None, None, len(labels) // _MOST_FITTED + 1))
        return float(point @ point / 2 - np.log(wrong + right).sum())

    found = optimize.minimize(loss, np.zeros(4), method="L-BFGS-B", bounds=_BOUNDS)
    parts = (joint(found.x, rows) for rows in row_chunks(len(labels), 4 * _OTHERS))
    return np.concatenate([wrong / (wrong + right) for wrong, right in parts])


def _skew(labels: Floats) -> float:
    """The absolute skewness, from quantiles, which a few wrong labels do not move."""
    low, middle, high = np.quantile(labels, [0.05, 0.5, 0.95])
    return float(abs(low + high - 2 * middle) / (high - low or 1))
