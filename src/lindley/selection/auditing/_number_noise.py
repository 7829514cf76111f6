"""The noise model for numbers: a label lies near its prediction, or is drawn from all labels."""

import numpy as np
from scipy import optimize
from scipy.special import expit, stdtr

from lindley.core.arrays import Floats

# Gaussian priors on the log-odds of a wrong label, the log scale, and the log degrees of freedom.
_MEANS, _DEVIATIONS = np.array([-4.0, 0.0, 1.5]), np.array([1.5, 1.0, 0.5])
_MOST_FITTED = 10_000


def chance_wrong_numbers(labels: Floats, values: Floats) -> Floats:
    """`[example]`, the posterior probability that the label has nothing to do with its input.

    A right label has a Student-t residual, in units of its interval's width. Both hypotheses are
    judged by the mass that they put near the label, so that tied labels favour neither.

    Args:
        labels: `[example]`.
        values: `[example, 3]`, a prediction that did not see the example, and its 95% interval.
    """
    widths = (values[:, 2] - values[:, 1]) / 4
    widths = np.maximum(widths, np.median(widths) / 10 or np.ptp(labels) / 100)
    residuals, rising = np.abs(labels - values[:, 0]) / widths, np.sort(labels)
    n_near = rising.searchsorted(labels + widths, "right") - rising.searchsorted(labels - widths)

    def joint(point: Floats, rows: slice) -> tuple[Floats, Floats]:
        log_odds, log_scale, log_freedom = _MEANS + _DEVIATIONS * point
        near, far = (
            stdtr(np.exp(log_freedom), (side - residuals[rows]) / np.exp(log_scale))
            for side in (1, -1)
        )
        return expit(log_odds) * n_near[rows] / len(labels), expit(-log_odds) * (near - far)

    def loss(point: Floats) -> float:
        wrong, right = joint(point, slice(None, None, len(labels) // _MOST_FITTED + 1))
        return float(point @ point / 2 - np.log(wrong + right).sum())

    found = optimize.minimize(loss, np.zeros(3), method="L-BFGS-B", bounds=[(-5, 5)] * 3)
    wrong, right = joint(found.x, slice(None))
    return np.asarray(wrong / (wrong + right))
