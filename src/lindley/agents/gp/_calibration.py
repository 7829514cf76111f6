"""Learning from left-out scores how to turn the experts' scores into probabilities of classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import optimize
from scipy.special import expit, log_softmax, softmax

from lindley.agents.gp._panel import LeftOut
from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.threads import one_thread
from lindley.core.values import plain

# Gaussian priors. A score of 1 should make a class all but sure, which takes a weight of about 2
# from each expert. Experts fail together, so log-weights share a deviation besides their own.
_WEIGHT, _SHARED_DEVIATION, _OWN_DEVIATION = 2.0, 0.5, 0.8
# The scores already lean towards common classes, so the marginal counts for less than in full.
_EXPONENT, _EXPONENT_DEVIATION = 0.3, 0.4
# About 3% of labels are expected to be wrong, and from 0.3% to 25% would not surprise.
_OUTLIER_LOG_ODDS, _OUTLIER_DEVIATION = -3.5, 1.2
# The confusion has a parameter for each pair of classes, so each must stay small.
_CONFUSION_DEVIATION = 0.25
# An expert's vote tells no smaller probabilities apart; least squares gets them wrong.
# Model files depend on it.
SMALL_PROBABILITY = 0.05
# With this many classes, the inputs are as likely to say something as not, before any label.
_EVEN_ODDS_CLASSES = 20
# With fewer labels than this, left-out scores are too noisy to refute the inputs.
_FEW_LABELS = 30

# A dozen weights are learnt from about so many scores, but from no fewer examples than this.
_ENOUGH_SCORES, _ENOUGH_EXAMPLES = 200_000, 2000
# The search stays within so many deviations of the prior, so that no weight overflows.
_DEVIATIONS_SEARCHED = 10.0
# Each step is a pass over all the evidence, and the first few gain the most.
_CONFUSION_STEPS = 12


@dataclass(frozen=True, eq=False)
class Evidence:
    """Examples that were left out.

    Attributes:
        scores: `[expert, example, label]`, from fits without them.
        counts: `[example, label]`, the labels that each of those fits had.
        labels: The examples' own labels.
    """

    scores: Floats
    counts: Floats
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Bools | slice) -> Self:
        return type(self)(self.scores[:, rows], self.counts[rows], self.labels[rows])

    @cached_property
    def log_marginal(self) -> Floats:
        """`[example, label]`, the Dirichlet marginal, left out like the scores."""
        return log_dirichlet_predictive(self.counts)

    def at_labels(self, values: Floats) -> Floats:
        """Each example's entry of `values`, `[example, label]`, for its own label."""
        return values[np.arange(len(self)), self.labels]

    def loss(self, logits: Floats, trust: float) -> tuple[float, Floats, Floats]:
        """The log loss of `trust * softmax(logits) + (1 - trust) * marginal`.

        With it come its gradient by logit, and each label's chance of being from the softmax.
        """
        probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        informed = trust * self.at_labels(probabilities)
        likelihood = informed + (1 - trust) * np.exp(self.at_labels(self.log_marginal))
        inliers = informed / likelihood
        probabilities[np.arange(len(self)), self.labels] -= 1
        probabilities *= inliers[:, None]
        return float(-np.log(likelihood).sum()), probabilities, inliers


@plain("gp.calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    """`trust * softmax(logits) + (1 - trust) * m`, where m is the Dirichlet marginal.

    Attributes:
        affine: Whether the logits are affine in the scores; else experts also vote in logarithms.
        weights: Of each vote in the logits.
        power: The exponent of m, which is the weight of ln m in the logits.
        trust: The chance that the inputs say anything, and that a label follows from them.
        confusion: `[label + 1, label]`, what the weighted scores and a constant add to the logits.
            With it a class that lies between two others is known by both of their scores.
    """

    affine: bool
    weights: Floats
    power: float
    trust: float
    confusion: Floats | None = None

    def logits(self, scores: Floats, log_marginal: Floats) -> Floats:
        """The softmax's argument, `[example, label]`."""
        votes = _votes(scores, log_marginal, affine=self.affine)
        logits: Floats = np.tensordot(self.weights, votes, 1) + self.power * log_marginal
        if self.confusion is not None:
            logits += self.weighted(scores) @ self.confusion[:-1] + self.confusion[-1]
        return logits

    def weighted(self, scores: Floats) -> Floats:
        """The sum of the experts' scores, each times the weight of its votes."""
        return np.tensordot(self.weights.reshape(-1, len(scores)).sum(axis=0), scores, 1)

    @one_thread()
    def log_predictive(self, scores: Floats, log_marginal: Floats) -> Floats:
        """Log-probabilities, `[example, label]`."""
        informed = softmax(self.logits(scores, log_marginal), axis=1)
        mixed: Floats = np.log(self.trust * informed + (1 - self.trust) * np.exp(log_marginal))
        return mixed

    def held_out(self, scores: Floats, log_marginal: Floats, targets: object) -> Floats:
        """The same for the examples that it was fitted on, which the confusion would flatter."""
        return replace(self, confusion=None).log_predictive(scores, log_marginal)


@dataclass(frozen=True, eq=False)
class WeightPrior:
    """The log-normal prior of the votes' weights, as a function of a standard normal point."""

    means: Floats
    root: Floats

    @classmethod
    def of(cls, shares: Floats, *, affine: bool) -> Self:
        """For experts with these `shares`, which two votes each split unless `affine`."""
        shares = shares if affine else np.tile(shares, 2) / 2
        covariance = _SHARED_DEVIATION**2 + _OWN_DEVIATION**2 * np.eye(len(shares))
        return cls(_WEIGHT * shares, np.linalg.cholesky(covariance))

    def weights(self, point: Floats) -> Floats:
        """The weights at `point`."""
        return np.asarray(self.means * np.exp(self.root @ point))

    def gradient(self, weights: Floats, by_weight: Floats) -> Floats:
        """A gradient with respect to the point, from that with respect to its `weights`."""
        return np.asarray(self.root.T @ (weights * by_weight))


def most_probable(
    loss_and_gradient: Callable[[Floats], tuple[float, Floats]],
    size: int,
    first_bounds: Sequence[tuple[float, float]] = (),
) -> Floats:
    """The mode of the posterior, for a standard normal prior and that negative log-likelihood."""

    def with_prior(point: Floats) -> tuple[float, Floats]:
        loss, gradient = loss_and_gradient(point)
        return loss + float(point @ point) / 2, gradient + point

    others = [(-_DEVIATIONS_SEARCHED, _DEVIATIONS_SEARCHED)] * (size - len(first_bounds))
    start, bounds = np.zeros(size), [*first_bounds, *others]
    found = optimize.minimize(
        with_prior, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-5}
    )
    return np.asarray(found.x)


def chance_of_inputs(support: float, n_classes: int, n_labels: float) -> float:
    """The chance that the inputs say anything, given the log-likelihood ratio for that."""
    chance = expit(np.log(_EVEN_ODDS_CLASSES / n_classes) + support)
    # A few labels are too little evidence against the inputs. That holds most of all for picks,
    # which are chosen to be far apart, and so predict each other badly.
    return float(chance + (1 - chance) / (2 + 2 * (n_labels / _FEW_LABELS) ** 2))


@one_thread()
def calibrate(left_out: LeftOut, one_hot: Floats, shares: Floats, *, affine: bool) -> Calibration:
    """The most probable calibration, averaged with the hypothesis that inputs say nothing."""
    out = left_out.hold_out
    labels = one_hot[out.rows].argmax(axis=1)
    evidence = Evidence(left_out.scores, out.sums_outside(one_hot), labels)[left_out.of_kind]
    step = min(evidence.counts.size // _ENOUGH_SCORES, len(evidence) // _ENOUGH_EXAMPLES)
    typical = _like_new_examples(evidence)[:: max(step, 1)]
    prior, log_marginal = WeightPrior.of(shares, affine=affine), typical.log_marginal
    votes = np.asarray(_votes(typical.scores, log_marginal, affine=affine), np.float64)

    def at(point: Floats) -> tuple[Calibration, Floats]:
        power = _EXPONENT + _EXPONENT_DEVIATION * point[0]
        trust = expit(-_OUTLIER_LOG_ODDS - _OUTLIER_DEVIATION * point[1])
        now = Calibration(affine, prior.weights(point[2:]), power, trust)
        return now, power * log_marginal + np.tensordot(now.weights, votes, 1)

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        now, logits = at(point)
        loss, by_logit, inliers = typical.loss(logits, now.trust)
        return loss, np.r_[
            _EXPONENT_DEVIATION * np.vdot(by_logit, log_marginal),
            _OUTLIER_DEVIATION * (inliers - now.trust).sum(),
            prior.gradient(now.weights, np.tensordot(votes, by_logit, 2)),
        ]

    # Leaving an example out makes its own class rarer, which a negative exponent would exploit.
    from_0_to_1 = (-_EXPONENT / _EXPONENT_DEVIATION, (1 - _EXPONENT) / _EXPONENT_DEVIATION)
    found = most_probable(loss_and_gradient, len(votes) + 2, [from_0_to_1])
    fitted, logits = at(found)
    support = _support_for_inputs(typical, logits, fitted.trust) - float(found @ found) / 2
    chance = chance_of_inputs(support, logits.shape[1], evidence.counts.sum(axis=1).max(initial=0))
    # A flatter marginal pays on balanced classes without any input, and that gain would be counted
    # as information. So it is flattened only as far as the labels speak for the inputs.
    power = 1 - (1 - fitted.power) * max(float(np.tanh(support / 2)), 0)
    confusion = _confusion(evidence, fitted)
    return replace(fitted, power=power, trust=fitted.trust * chance, confusion=confusion)


def _like_new_examples(evidence: Evidence) -> Evidence:
    """The evidence without most of the examples that are alone in their class.

    Left out, such an example stands for a class that was never seen. So no more of them are kept
    than there are unseen classes.
    """
    is_alone = evidence.at_labels(evidence.counts) == 0
    n_unseen = len(np.setdiff1d(np.flatnonzero(~evidence.counts.any(axis=0)), evidence.labels))
    spare = np.unique(evidence.labels[is_alone])[n_unseen:]
    return evidence[~np.isin(evidence.labels, spare) | ~is_alone] if len(spare) else evidence


def _votes(scores: Floats, log_marginal: Floats, *, affine: bool) -> Floats:
    """The scores; unless `affine`, then also their probabilities' log-ratios to the marginal.

    A score may grow like a logit or like a probability, and the labels tell which.
    """
    if affine:
        return scores
    marginal = np.exp(log_marginal)
    probabilities = np.maximum(marginal + scores, 0)
    ratios = (probabilities + SMALL_PROBABILITY) / (marginal + SMALL_PROBABILITY)
    return np.concatenate([scores, np.log(ratios) / 4])


def _support_for_inputs(evidence: Evidence, logits: Floats, trust: float) -> float:
    """The log-likelihood ratio of the scores against the best flattened marginal.

    Both choose among the classes that were seen, since experts know no others. With many small
    classes flattening alone gains much, and the inputs would get the credit, so that is deducted.
    """
    n_classes = logits.shape[1]
    is_testable = evidence.at_labels(evidence.counts) > 0
    by_flattening = -np.log(n_classes) - evidence.at_labels(evidence.log_marginal)
    deduction = max(by_flattening.sum(), 0) * is_testable.sum() / max(len(evidence), 1)
    evidence, logits = evidence[is_testable], logits[is_testable]

    def among_seen(values: Floats) -> Floats:
        return evidence.at_labels(log_softmax(np.where(evidence.counts > 0, values, -np.inf), 1))

    baseline = max((among_seen(power * evidence.log_marginal) for power in (0, 0.5, 1)), key=np.sum)
    lead = np.log(trust * np.exp(among_seen(logits) - baseline) + (1 - trust)).sum()
    return float(lead - deduction)


def _confusion(evidence: Evidence, fitted: Calibration) -> Floats:
    """The most probable correction to the logits of `fitted`."""
    logits = fitted.logits(evidence.scores, evidence.log_marginal)
    n_classes = logits.shape[1]
    design = np.c_[fitted.weighted(evidence.scores), np.ones(len(evidence))]
    # Along these axes the curvature is about 1, which lets a few steps suffice.
    _, sizes, axes = np.linalg.svd(_CONFUSION_DEVIATION * design, full_matrices=False)
    prior = 1 / (1 + sizes[:, None] ** 2 / n_classes)
    axes = _CONFUSION_DEVIATION * (np.sqrt(prior) * axes).T
    design = design @ axes

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        point = flat.reshape(-1, n_classes)
        loss, by_logit, _ = evidence.loss(logits + design @ point, fitted.trust)
        return loss + (prior * point**2).sum() / 2, (design.T @ by_logit + prior * point).ravel()

    start, options = np.zeros(len(prior) * n_classes), {"maxiter": _CONFUSION_STEPS, "ftol": 1e-4}
    found = optimize.minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options
    )
    confusion: Floats = axes @ found.x.reshape(-1, n_classes)
    return confusion
