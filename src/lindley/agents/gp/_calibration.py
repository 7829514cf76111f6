"""Learning from held-out scores how to turn the experts' scores into probabilities."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize
from scipy.special import expit, log_softmax, softmax

from lindley.agents.gp._confusion import Confusion, fit_confusion
from lindley.agents.gp._evidence import Evidence
from lindley.core.arrays import Floats
from lindley.core.threads import one_thread
from lindley.core.values import plain

# Gaussian priors. The experts' log-weights share one deviation and have one each.
_TOTAL_WEIGHT, _SHARED_DEVIATION, _OWN_DEVIATION = 8.0, 0.5, 0.8
_MARGINAL_POWER, _POWER_DEVIATION = 0.3, 0.4
_OUTLIER_LOG_ODDS, _OUTLIER_DEVIATION = -3.5, 1.2
_DEVIATIONS_SEARCHED = 10.0
_UNDECIDED, _FEW_EXAMPLES = 0.6, 30
_NULL_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0)


@plain("gp.calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """`share * softmax(weights · scores + power * ln m + confusion) + (1 - share) * m`.

    Here m is the Dirichlet marginal.
    """

    weights: Floats
    power: float
    share: float
    confusion: Confusion | None = None

    def logits(self, scores: Floats, log_marginal: Floats) -> Floats:
        """The softmax's argument, `[example, label]`."""
        logits: Floats = np.tensordot(self.weights, scores, 1) + self.power * log_marginal
        return logits if self.confusion is None else logits + self.confusion(scores)

    @one_thread()
    def log_predictive(self, scores: Floats, log_marginal: Floats) -> Floats:
        """Log-probabilities, `[example, label]`."""
        informed = softmax(self.logits(scores, log_marginal), axis=1)
        mixed: Floats = np.log(self.share * informed + (1 - self.share) * np.exp(log_marginal))
        return mixed


@one_thread()
def calibrate(evidence: Evidence) -> Calibration:
    """The most probable calibration, averaged with the hypothesis that inputs say nothing."""
    objective = _Objective(evidence)
    start = np.zeros(len(evidence.scores) + 2)
    bounds = [(-_DEVIATIONS_SEARCHED, _DEVIATIONS_SEARCHED)] * len(start)
    found = optimize.minimize(
        objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}
    )
    plain = objective.calibration(found.x)
    logits = plain.logits(evidence.scores, evidence.log_marginal)
    return replace(
        plain,
        share=plain.share * _chance_informative(evidence, -found.fun),
        confusion=fit_confusion(evidence, logits, plain.weights, plain.share),
    )


def _chance_informative(evidence: Evidence, log_posterior: float) -> float:
    # The rival may flatten the marginal too, so that inputs get no credit for a better marginal.
    flattened = (log_softmax(power * evidence.log_marginal, axis=1) for power in _NULL_POWERS)
    rival = max(evidence.at_labels(each).sum() for each in flattened)
    # The logarithm charges for the fitted parameters, as in the Bayesian information criterion.
    n_examples = evidence.counts.sum(axis=1).mean() + 1
    log_odds = 1 - 0.75 * np.log1p(n_examples) + log_posterior - rival
    # An example whose class has few others says little against the inputs, however it fares.
    # The first few well-spread picks are mostly such examples.
    lonely = np.mean(3.0 ** -evidence.at_labels(evidence.counts))
    undecided = _UNDECIDED * lonely / (1 + (n_examples / _FEW_EXAMPLES) ** 2)
    return float(undecided + (1 - undecided) * expit(log_odds))


class _Objective:
    """The negative log posterior and its gradient, in coordinates with a standard normal prior."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        covariance = _SHARED_DEVIATION**2 + _OWN_DEVIATION**2 * np.eye(len(evidence.scores))
        self._root = np.linalg.cholesky(covariance)

    def calibration(self, point: Floats) -> Calibration:
        return Calibration(
            weights=_TOTAL_WEIGHT / len(self._root) * np.exp(self._root @ point[2:]),
            power=_MARGINAL_POWER + _POWER_DEVIATION * point[0],
            share=expit(-_OUTLIER_LOG_ODDS - _OUTLIER_DEVIATION * point[1]),
        )

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        evidence, now = self._evidence, self.calibration(point)
        logits = now.logits(evidence.scores, evidence.log_marginal)
        loss, by_logit, inliers = evidence.loss(logits, now.share)
        gradient = np.r_[
            _POWER_DEVIATION * np.vdot(by_logit, evidence.log_marginal),
            _OUTLIER_DEVIATION * (inliers - now.share).sum(),
            self._root.T @ (now.weights * np.tensordot(evidence.scores, by_logit, 2)),
        ]
        return loss + float(point @ point) / 2, gradient + point
