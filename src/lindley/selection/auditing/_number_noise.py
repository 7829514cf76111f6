"""The noise model for numbers: a label lies near its prediction, or is drawn from all labels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit, stdtr

from lindley.core.arrays import Floats

# Gaussian priors on the log-odds of a wrong label, the log scale of a right one's residual, how
# that grows from the lowest prediction to the highest, and the log degrees of freedom.
_MEANS, _DEVIATIONS = np.array([-4.0, 0.0, 0.0, 1.5]), np.array([1.5, 1.0, 1.0, 0.5])
_MOST_FITTED = 10_000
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

    A right label has a Student-t residual. Both hypotheses are judged by the mass that they put
    near the label, so that tied labels favour neither. The agent's own density will not do for
    the first, since it has widened to cover the wrong labels.

    Args:
        labels: `[example]`.
        predicted: `[example]`, each from a fit that did not see the example.
    """
    errors, rising = np.abs(labels - predicted - np.median(labels - predicted)), np.sort(labels)
    near = np.quantile(errors, 0.7) or np.ptp(labels) / 100
    n_near = rising.searchsorted(labels + near, "right") - rising.searchsorted(labels - near)
    heights = np.sort(predicted).searchsorted(predicted) / len(labels) - 0.5

    def joint(point: Floats, rows: slice) -> tuple[Floats, Floats]:
        log_odds, log_scale, growth, log_freedom = _MEANS + _DEVIATIONS * point
        scales = near * np.exp(log_scale + growth * heights[rows])
        upper, lower = (
            stdtr(np.exp(log_freedom), (side - errors[rows]) / scales) for side in (near, -near)
        )
        return expit(log_odds) * n_near[rows] / len(labels), expit(-log_odds) * (upper - lower)

    def loss(point: Floats) -> float:
        wrong, right = joint(point, slice(None, None, len(labels) // _MOST_FITTED + 1))
        return float(point @ point / 2 - np.log(wrong + right).sum())

    found = optimize.minimize(loss, np.zeros(4), method="L-BFGS-B", bounds=[(-5, 5)] * 4)
    wrong, right = joint(found.x, slice(None))
    return np.asarray(wrong / (wrong + right))


def _skew(labels: Floats) -> float:
    """The absolute skewness, from quantiles, which a few wrong labels do not move."""
    low, middle, high = np.quantile(labels, [0.05, 0.5, 0.95])
    return float(abs(low + high - 2 * middle) / (high - low or 1))
