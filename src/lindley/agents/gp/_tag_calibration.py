"""Learning from left-out scores how to turn the experts' scores into the log-odds of tags.

One logistic regression serves all tags, so that a tag with three examples borrows from the others.
Each tag then corrects its slope and intercept, as far as its own examples bear that out.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit

from lindley.core.arrays import Bools, Floats
from lindley.core.tags import log_likelihoods
from lindley.core.threads import one_thread
from lindley.core.values import plain

_WEIGHT, _SHARED_DEVIATION, _OWN_DEVIATION = 2.0, 0.5, 0.8
_SMALL_PROBABILITY = 0.05
_SLOPE_DEVIATION, _INTERCEPT_DEVIATION = 0.2, 0.4
_NEWTON_STEPS = 4


@plain("gp.tag-calibration")
@dataclass(frozen=True, eq=False)
class TagCalibration:
    """The log-odds of each tag."""

    affine: bool
    weights: Floats
    slopes: Floats
    intercepts: Floats
    trust: float

    @classmethod
    @one_thread()
    def fit(
        cls, scores: Floats, marginal: Floats, labels: Bools, shares: Floats, *, affine: bool
    ) -> Self:
        votes = _votes(scores, marginal, affine=affine).reshape(-1, labels.size)
        shares = np.tile(shares, len(votes) // len(shares))
        root = np.linalg.cholesky(_SHARED_DEVIATION**2 + _OWN_DEVIATION**2 * np.eye(len(shares)))

        def objective(point: Floats) -> tuple[float, Floats]:
            weights = _WEIGHT * shares * np.exp(root @ point[1:])
            logits = marginal.ravel() + weights @ votes + point[0]
            errors = expit(logits) - labels.ravel()
            loss = point @ point / 2 - log_likelihoods(logits, labels.ravel()).sum()
            return loss, point + np.append(errors.sum(), root.T @ (weights * (votes @ errors)))

        start = np.zeros(len(shares) + 1)
        bounds = [(-10, 10)] * len(start)
        found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds)
        support = -found.fun - log_likelihoods(marginal, labels).sum()
        ones = np.ones(labels.shape[1])
        weights = _WEIGHT * shares * np.exp(root @ found.x[1:])
        return cls(affine, weights, ones, found.x[0] * ones, float(expit(support)))

    def logits(self, scores: Floats, marginal: Floats) -> Floats:
        vote = np.tensordot(self.weights, _votes(scores, marginal, affine=self.affine), 1)
        return np.asarray(marginal + self.slopes * vote + self.intercepts)

    def log_predictive(self, scores: Floats, marginal: Floats) -> Floats:
        logits = self.logits(scores, marginal)
        yes, no = (
            self.trust * expit(sign * logits) + (1 - self.trust) * expit(sign * marginal)
            for sign in (1, -1)
        )
        return np.asarray(np.log(yes / no))

    def held_out(self, scores: Floats, marginal: Floats) -> Floats:
        return replace(self).log_predictive(scores, marginal)


def _votes(scores: Floats, marginal: Floats, *, affine: bool) -> Floats:
    if affine:
        return scores
    share = expit(marginal)
    ratios = (np.maximum(share + scores, 0) + _SMALL_PROBABILITY) / (share + _SMALL_PROBABILITY)
    return np.concatenate([scores, np.log(ratios) / 4])
