"""Learning from held-out scores how to turn the experts' scores into probabilities."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit, log_softmax

from lindley.core.arrays import Bools, Floats, Ints

# Gaussian priors. The experts' log-weights share one deviation and have one each.
_TOTAL_WEIGHT, _SHARED_DEVIATION, _OWN_DEVIATION = 7.0, 0.6, 0.8
_MARGINAL_POWER, _POWER_DEVIATION = 0.3, 0.4
_OUTLIER_LOG_ODDS, _OUTLIER_DEVIATION = -3.5, 1.2
_CONFUSION_DEVIATION = 0.25
_CONFUSION_STEPS = 15
_DEVIATIONS_SEARCHED = 10.0
_NULL_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Held-out `scores`, `[expert, example, label]`, and the log marginal held out likewise."""

    scores: Floats
    log_marginal: Floats
    labels: Ints

    def __getitem__(self, rows: Bools) -> Self:
        return type(self)(self.scores[:, rows], self.log_marginal[rows], self.labels[rows])

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Calibration:
    """`share * softmax(z + [z, 1] @ confusion + power * ln m) + (1 - share) * m`.

    Here m is the Dirichlet marginal, and z the sum of the experts' scores times `weights`.
    """

    weights: Floats
    power: float
    share: float
    confusion: Floats | None = None

    def log_predictive(self, scores: Floats, log_marginal: Floats) -> Floats:
        """Log-probabilities, `[example, label]`."""
        logits = np.tensordot(self.weights, scores, axes=1)
        if self.confusion is not None:
            logits += logits @ self.confusion[:-1] + self.confusion[-1]
        informed = np.exp(log_softmax(logits + self.power * log_marginal, axis=1))
        mixed: Floats = np.log(self.share * informed + (1 - self.share) * np.exp(log_marginal))
        return mixed


def calibrate(evidence: Evidence) -> Calibration:
    """The most probable calibration, averaged with the hypothesis that inputs say nothing."""
    objective = _Objective(evidence)
    start = np.zeros(len(evidence.scores) + 2)
    bounds = [(-_DEVIATIONS_SEARCHED, _DEVIATIONS_SEARCHED)] * len(start)
    plain = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}
    )
    calibration = objective.calibration(plain.x)

    # The logarithm charges for the fitted parameters, as in the Bayesian information criterion.
    log_odds = 1 - 0.75 * np.log1p(len(evidence)) - plain.fun - _null_log_likelihood(evidence)
    return replace(
        calibration,
        share=calibration.share * float(expit(log_odds)),
        confusion=_fit_confusion(evidence, calibration),
    )


def _null_log_likelihood(evidence: Evidence) -> float:
    """The best that ignoring the inputs achieves, so they get no credit for a better marginal."""
    flattened = (log_softmax(power * evidence.log_marginal, axis=1) for power in _NULL_POWERS)
    return max(float(_at_labels(each, evidence.labels).sum()) for each in flattened)


class _Objective:
    """The negative log posterior and its gradient, in coordinates with a standard normal prior."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        n_experts = len(evidence.scores)
        self._root = np.linalg.cholesky(
            _SHARED_DEVIATION**2 + _OWN_DEVIATION**2 * np.eye(n_experts)
        )

    def calibration(self, point: Floats) -> Calibration:
        return Calibration(
            weights=_TOTAL_WEIGHT / len(self._root) * np.exp(self._root @ point[2:]),
            power=_MARGINAL_POWER + _POWER_DEVIATION * point[0],
            share=expit(-_OUTLIER_LOG_ODDS - _OUTLIER_DEVIATION * point[1]),
        )

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        evidence, now = self._evidence, self.calibration(point)
        logits = np.tensordot(now.weights, evidence.scores, 1) + now.power * evidence.log_marginal
        loss, by_logit, inliers = _mixture_loss(logits, now.share, evidence)
        gradient = np.r_[
            _POWER_DEVIATION * np.vdot(by_logit, evidence.log_marginal),
            _OUTLIER_DEVIATION * (inliers - now.share).sum(),
            self._root.T @ (now.weights * np.tensordot(evidence.scores, by_logit, 2)),
        ]
        return loss + float(point @ point) / 2, gradient + point


def _fit_confusion(evidence: Evidence, calibration: Calibration) -> Floats:
    """What one label's score says of the others, which least squares cannot express."""
    combined = np.tensordot(calibration.weights, evidence.scores, 1)
    logits = combined + calibration.power * evidence.log_marginal
    design = _CONFUSION_DEVIATION * np.c_[combined, np.ones(len(evidence))]
    shape = (design.shape[1], logits.shape[1])
    # Whitening the design lets a few steps suffice.
    variances, axes = np.linalg.eigh(design.T @ design / shape[1])
    basis = axes / np.sqrt(1 + variances)
    design = design @ basis
    precision = 1 / (1 + variances[:, None])

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        matrix = point.reshape(shape)
        loss, by_logit, _ = _mixture_loss(logits + design @ matrix, calibration.share, evidence)
        gradient = design.T @ by_logit + precision * matrix
        return loss + (precision * matrix**2).sum() / 2, gradient.ravel()

    options = {"maxiter": _CONFUSION_STEPS, "ftol": 1e-5}
    found = optimize.minimize(
        loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    confusion: Floats = _CONFUSION_DEVIATION * basis @ found.x.reshape(shape)
    return confusion


def _mixture_loss(logits: Floats, share: float, evidence: Evidence) -> tuple[float, Floats, Floats]:
    """The log loss, its gradient by logit, and each example's chance of being no outlier."""
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    informed = share * _at_labels(probabilities, evidence.labels)
    likelihood = informed + (1 - share) * np.exp(_at_labels(evidence.log_marginal, evidence.labels))
    inliers = informed / likelihood
    probabilities[np.arange(len(evidence)), evidence.labels] -= 1
    probabilities *= inliers[:, None]
    return float(-np.log(likelihood).sum()), probabilities, inliers


def _at_labels(values: Floats, labels: Ints) -> Floats:
    return values[np.arange(len(labels)), labels]
