"""Softmax regression on many rows of features."""

import numpy as np
from scipy import linalg, optimize

from lindley.agents.gp._kernels import cholesky
from lindley.core.arrays import Floats, row_chunks
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.threads import one_thread

# A typical p(1 - p): with it, the Gram matrix stands in for the Hessian.
_CURVATURE = 0.01


@one_thread()
def softmax_weights(
    features: Floats, one_hot: Floats, gram: Floats, penalty: float, start: Floats, steps: int
) -> Floats:
    """Preconditioned L-BFGS steps towards the MAP weights of logits added to the log marginal.

    Args:
        features: `[example, feature]`, float32.
        one_hot: `[example, label]`, float32; a row of zeros takes no part.
        gram: `features.T @ features` over the rows that do.
        penalty: The precision of the weights' Gaussian prior.
        start: `[feature, label]`.
        steps: How many to take.
    """
    factor = cholesky(_CURVATURE * gram, penalty)
    offset = log_dirichlet_predictive(one_hot.sum(axis=0)).astype(np.float32)
    counted = one_hot.sum(axis=1, keepdims=True)

    def weights_at(point: Floats) -> Floats:
        step = linalg.solve_triangular(factor.T, point.reshape(start.shape), check_finite=False)
        weights: Floats = start + step
        return weights

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        weights = weights_at(point)
        loss, gradient = penalty / 2 * np.square(weights).sum(), penalty * weights
        single = weights.astype(np.float32)
        for rows in row_chunks(*features.shape):
            logits = features[rows] @ single + offset
            logits -= logits.max(axis=1, keepdims=True)
            # The floor keeps subnormal numbers, which are very slow, out of the product below.
            odds = np.exp(np.maximum(logits, -30))
            total = odds.sum(axis=1, keepdims=True)
            loss -= (one_hot[rows] * (logits - np.log(total))).sum(dtype=np.float64)
            gradient += features[rows].T @ (counted[rows] / total * odds - one_hot[rows])
        by_point = linalg.solve_triangular(factor.T, gradient, trans="T", check_finite=False)
        return loss, by_point.ravel()

    options = {"maxiter": steps}
    found = optimize.minimize(
        loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
    )
    return weights_at(found.x)
