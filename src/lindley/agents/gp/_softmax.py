"""Softmax regression by preconditioned L-BFGS."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize

from lindley.agents.gp._triangular import inverse_cholesky
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.threads import one_thread

SCORE_PER_LOGIT = 0.25
"""Near a probability of ½, this share of a change in the logit is that in the probability."""

# A typical p(1 - p): with it, the Gram matrix stands in for the Hessian.
_CURVATURE = 0.01


@dataclass(frozen=True, eq=False)
class SoftmaxProblem:
    """Logits that are linear in some features, and are added to the log marginal.

    Attributes:
        features: `[example, feature]`, float32.
        one_hot: `[example, label]`, float32.
        gram: `features.T @ features`, which only speeds the descent.
        penalty: The precision of the weights' Gaussian prior.
    """

    features: Floats
    one_hot: Floats
    gram: Floats
    penalty: float

    @one_thread()
    def weights(self, rows: Ints, steps: int = 12) -> Floats:
        """`[feature, label]`, some steps towards the most probable weights given `rows`."""
        features, one_hot, axes = self.features[rows], self.one_hot[rows], self._axes
        labels = one_hot.argmax(axis=1)
        offset = log_dirichlet_predictive(one_hot.sum(axis=0)).astype(np.float32)

        def weights_at(point: Floats) -> Floats:
            return axes @ point.reshape(len(axes), -1).astype(np.float32)

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            weights = weights_at(point)
            gradient = self.penalty * weights
            loss = (gradient * weights).sum(dtype=np.float64) / 2
            for chunk in row_chunks(*features.shape):
                # With the examples last, sums over the few classes run along whole rows.
                logits = weights.T @ features[chunk].T + offset[:, None]
                logits -= logits.max(axis=0)
                # The floor keeps subnormal numbers, which are very slow, out of the product below.
                odds = np.exp(np.maximum(logits, -30))
                own, total = (labels[chunk], np.arange(odds.shape[1])), odds.sum(axis=0)
                loss -= (logits[own] - np.log(total)).sum(dtype=np.float64)
                odds /= total
                odds[own] -= 1
                gradient += (odds @ features[chunk]).T
            return float(loss), (axes.T @ gradient).ravel().astype(np.float64)

        start, options = np.zeros(len(axes) * len(offset)), {"maxiter": steps, "maxcor": 5}
        found = optimize.minimize(
            loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
        )
        return weights_at(found.x)

    @cached_property
    def _axes(self) -> Floats:
        """Directions along which the curvature is about 1."""
        return inverse_cholesky(_CURVATURE * self.gram, self.penalty).T.astype(np.float32)
