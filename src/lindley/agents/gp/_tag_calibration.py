"""Learning from left-out scores how to turn the experts' scores into the log-odds of tags.

One logistic regression serves all tags, so that a tag with three examples borrows from the others.
Each tag has an intercept and a slope of its own too, which move as far as its examples bear out.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from lindley.agents.gp._calibration import (
    SMALL_PROBABILITY,
    WeightPrior,
    chance_of_inputs,
    most_probable,
)
from lindley.core.arrays import Bools, Floats
from lindley.core.tags import log_likelihoods
from lindley.core.threads import one_thread
from lindley.core.values import plain

# The prior deviations of a tag's intercept and of the logarithm of its slope. Half or twice as
# much moves the loss by about one percent.
_OWN_DEVIATIONS = np.array([[0.5], [0.2]])


@plain("gp.tag-calibration")
@dataclass(frozen=True, eq=False)
class TagCalibration:
    """A tag's probability is `trust * sigmoid(logit) + (1 - trust) * m`, where m is its marginal.

    Attributes:
        affine: Whether the logits are affine in the scores; else experts also vote in logarithms.
        scales: `[tag]`, which put the scores of rare and of common tags into one unit.
        weights: Of each vote, for all tags.
        intercepts: `[tag]`, added to the marginal's log-odds.
        slopes: `[tag]`, of the weighted votes.
        trust: The chance that the inputs say anything.
    """

    affine: bool
    scales: Floats
    weights: Floats
    intercepts: Floats
    slopes: Floats
    trust: float = 1.0

    @classmethod
    @one_thread()
    def fit(
        cls, scores: Floats, marginal: Floats, labels: Bools, shares: Floats, *, affine: bool
    ) -> "TagCalibration":
        """The most probable calibration, averaged with the hypothesis that inputs say nothing.

        Args:
            scores: `[expert, example, tag]`, from fits without the example.
            marginal: `[example, tag]`, the marginal's log-odds, left out likewise.
            labels: `[example, tag]`.
            shares: How much each expert counts before any label.
            affine: As in the attributes.
        """
        prior, n_tags = WeightPrior.of(shares, affine=affine), labels.shape[1]
        share = (labels.sum(axis=0) + 1) / (len(labels) + 2)
        scales, n_shared = 0.5 / np.sqrt(share * (1 - share)), len(prior.means) + 1
        votes = _votes(scores, marginal, scales, affine=affine).astype(np.float32)

        def at(point: Floats) -> TagCalibration:
            own = _OWN_DEVIATIONS * point[n_shared:].reshape(2, n_tags)
            weights = prior.weights(point[1:n_shared])
            return cls(affine, scales, weights, point[0] + own[0], np.exp(own[1]))

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            now = at(point)
            vote = now.slopes * np.tensordot(now.weights.astype(np.float32), votes, 1)
            logits = marginal + now.intercepts + vote
            errors = expit(logits) - labels
            by_weight = np.tensordot(votes, (now.slopes * errors).astype(np.float32), 2)
            by_tag = _OWN_DEVIATIONS * [errors.sum(axis=0), (errors * vote).sum(axis=0)]
            gradient = np.r_[errors.sum(), prior.gradient(now.weights, by_weight), by_tag.ravel()]
            return -log_likelihoods(logits, labels).sum(), gradient

        found = most_probable(loss_and_gradient, n_shared + 2 * n_tags)
        fitted, shared = at(found), found[:n_shared]
        informed = log_likelihoods(fitted.held_out(scores, marginal, labels), labels)
        support = (informed - log_likelihoods(marginal, labels)).sum() - shared @ shared / 2
        return replace(fitted, trust=chance_of_inputs(support, 2, len(labels)))

    def logits(self, scores: Floats, marginal: Floats) -> Floats:
        """The sigmoid's argument, `[example, tag]`."""
        votes = _votes(scores, marginal, self.scales, affine=self.affine)
        vote = self.slopes * np.tensordot(self.weights, votes, 1)
        return np.asarray(marginal + self.intercepts + vote)

    @one_thread()
    def log_predictive(self, scores: Floats, marginal: Floats) -> Floats:
        """The log-odds, `[example, tag]`."""
        return self._with_marginal(self.logits(scores, marginal), marginal)

    def held_out(self, scores: Floats, marginal: Floats, labels: Bools) -> Floats:
        """The same for the examples that it was fitted on.

        A tag's own intercept and slope would flatter its few examples, so one step of Newton's
        method takes each example's label out of them again.
        """
        logits = self.logits(scores, marginal)
        chances, vote = expit(logits), logits - marginal - self.intercepts
        variances = chances * (1 - chances)
        design = _OWN_DEVIATIONS[..., None] * [np.ones_like(vote), vote]
        curvature = np.eye(2) + np.einsum("iet,jet->tij", design * variances, design)
        spreads = np.einsum("iet,tij,jet->et", design, np.linalg.inv(curvature), design)
        step = spreads * (chances - labels) / (1 - spreads * variances)
        return self._with_marginal(logits + step, marginal)

    def _with_marginal(self, logits: Floats, marginal: Floats) -> Floats:
        # Beyond this the sigmoid of the other outcome would round to 0.
        logits = logits.clip(-100, 100)
        present, absent = (
            self.trust * expit(sign * logits) + (1 - self.trust) * expit(sign * marginal)
            for sign in (1, -1)
        )
        return np.asarray(np.log(present / absent))


def _votes(scores: Floats, marginal: Floats, scales: Floats, *, affine: bool) -> Floats:
    """The scaled scores; unless `affine`, then also their odds' log-ratios to the marginal's."""
    if affine:
        return scales * scores
    share, small = expit(marginal), SMALL_PROBABILITY / scales

    def odds(chances: Floats) -> Floats:
        return (chances + small) / (1 - chances + small)

    ratios = odds((share + scores).clip(0, 1)) / odds(share)
    return np.concatenate([scales * scores, np.log(ratios) / 4])
