"""What one label's score says of the others, which least squares cannot express.

A class that lies between two others gets a flat score, but it is known by both of theirs.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.special import expit, softmax

from lindley.agents.gp._evidence import Evidence
from lindley.core.arrays import Floats
from lindley.core.values import plain

_MATRIX_DEVIATION = 0.25
_REWEIGHTING_DEVIATION = 0.2
_PRIOR_LOG_ODDS = 3.0
_STEPS = 12


@plain("gp.confusion")
@dataclass(frozen=True, eq=False)
class Confusion:
    """A correction to the logits: `[source · scores, 1] @ matrix + reweighting · scores`."""

    source: Floats
    matrix: Floats
    reweighting: Floats

    def __call__(self, scores: Floats) -> Floats:
        """The correction, `[example, label]`, for `scores`, `[expert, example, label]`."""
        mixed = np.tensordot(self.source, scores, 1) @ self.matrix[:-1] + self.matrix[-1]
        correction: Floats = mixed + np.tensordot(self.reweighting, scores, 1)
        return correction


def fit_confusion(evidence: Evidence, logits: Floats, weights: Floats, share: float) -> Confusion:
    """The most probable correction to `logits`, in which the experts have `weights`."""
    n_experts, n_examples, n_classes = evidence.scores.shape
    source = weights * evidence.least_squares
    source *= weights.sum() / source.sum()
    design = np.c_[np.tensordot(source, evidence.scores, 1), np.ones(n_examples)]
    # Both sets of parameters are whitened, which lets a few steps suffice.
    matrix_axes, matrix_prior = _whiten(_MATRIX_DEVIATION * design, n_classes)
    matrix_axes *= _MATRIX_DEVIATION
    design = design @ matrix_axes
    deviations = _REWEIGHTING_DEVIATION * weights[:, None]
    flat = evidence.scores.reshape(n_experts, -1)
    expert_axes, expert_prior = _whiten((deviations * flat).T, n_classes)
    expert_axes *= deviations
    flat = expert_axes.T @ flat
    prior = np.r_[expert_prior, matrix_prior.repeat(n_classes)]

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        shift = design @ point[n_experts:].reshape(-1, n_classes)
        shift += (point[:n_experts] @ flat).reshape(shift.shape)
        loss, by_logit, _ = evidence.loss(logits + shift, share)
        gradient = np.r_[flat @ by_logit.ravel(), (design.T @ by_logit).ravel()]
        return loss + float(prior @ point**2) / 2, gradient + prior * point

    options = {"maxiter": _STEPS, "ftol": 1e-4}
    found = optimize.minimize(
        loss_and_gradient, np.zeros(len(prior)), jac=True, method="L-BFGS-B", options=options
    )

    # Akaike's criterion drops a correction that gains no more than its many parameters must.
    gain = evidence.loss(logits, share)[0] - (found.fun - prior @ found.x**2 / 2)
    probabilities = softmax(logits, axis=1)
    curvature = np.square(design).T @ (probabilities * (1 - probabilities))
    freedom = np.square(curvature / (curvature + matrix_prior[:, None])).sum()
    point = found.x * expit(_PRIOR_LOG_ODDS + gain - freedom)
    matrix = matrix_axes @ point[n_experts:].reshape(-1, n_classes)
    return Confusion(source, matrix, expert_axes @ point[:n_experts])


def _whiten(design: Floats, n_classes: int) -> tuple[Floats, Floats]:
    """Axes along which the curvature is about 1, and a standard prior's precision along each."""
    variances, axes = np.linalg.eigh(design.T @ design / n_classes)
    return axes / np.sqrt(1 + variances), 1 / (1 + variances)
