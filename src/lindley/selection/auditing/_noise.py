"""The noise model: each example has a true class, which its votes report with errors.

An expert is a classifier whose predictions for an example did not see its label. The prior of the
true class is a weighted product of the experts' predictions. A vote follows the true class through
a confusion matrix, as in Dawid & Skene (1979). The experts' weights and the matrix are those under
which the votes are most probable.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import DTypeLike
from scipy import optimize, sparse
from scipy.special import log_softmax

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.marginal import log_marginal
from lindley.core.threads import one_thread
from lindley.core.votes import Votes

# The log-odds of a right vote, before any is seen: about one in twenty is wrong.
_SKILL = 3.0
# The deviations of the Gaussian priors, by parameter.
_DEVIATIONS = {
    "weights": 3.0,
    "bias": 0.1,
    "skill": 1.5,
    "class_skill": 0.2,
    "annotator_skill": 0.7,
    "appeal": 0.3,
    "confusion": 1.0,
}
_FLOOR_QUANTILE, _FLOOR_KEPT = 0.02, 0.05
# A search from smaller weights can end where the experts explain the noise, and no vote is wrong.
_FIRST_WEIGHT = 2.0
_SMALLEST = 1e-9
_NUMBERS_FITTED, _FEWEST_FITTED = 2_000_000, 5000


def true_classes(experts: Sequence[Floats], votes: Votes, rng: np.random.Generator) -> Floats:
    """`[example, label]`, the posterior probability that each class is the true one.

    Args:
        experts: For each, log-probabilities, `[example, label]`, that did not see the example.
        votes: On those examples.
        rng: Draws the examples that the model is fitted to, if there are very many.
    """
    n, n_classes = experts[0].shape
    sample = np.sort(rng.permutation(n)[: max(_NUMBERS_FITTED // n_classes, _FEWEST_FITTED)])
    marginal = log_marginal(votes.labels, n_classes)
    floors = [_Floors.fit(each[sample]) for each in experts]

    def evidence(rows: Ints, dtype: DTypeLike = np.float64) -> _Evidence:
        cleaned = [floor.removed(each[rows]) for each, floor in zip(experts, floors, strict=True)]
        return _Evidence((np.stack(cleaned) - marginal).astype(dtype), votes.among(rows))

    # The fit is quicker in float32, and the surest verdicts need float64 to be told apart.
    model = _Model.fit(evidence(sample, np.float32), marginal)
    posterior = np.empty((n, n_classes))
    for chunk in row_chunks(n, 4 * n_classes):
        posterior[chunk] = model.inferred(evidence(np.arange(n)[chunk]))[1]
    return posterior


@dataclass(frozen=True, eq=False)
class _Floors:
    """The least probability that an expert gives each class.

    An expert that learns from noisy labels predicts the noise too, so it never rules a class out.
    With these floors taken away, it predicts the true classes.

    Attributes:
        levels: `[kind of example, label]`, a low quantile of its probabilities.
        kinds: For each class, the kind of the examples that are predicted to have it. Classes that
            are seldom predicted have kind 0, whose levels are those of all examples.
    """

    levels: Floats
    kinds: Ints

    @classmethod
    def fit(cls, log_probabilities: Floats) -> Self:
        """From the expert's predictions, `[example, label]`."""
        probabilities, top = np.exp(log_probabilities), log_probabilities.argmax(axis=1)
        levels = [np.quantile(probabilities, _FLOOR_QUANTILE, axis=0)]
        kinds = np.zeros(probabilities.shape[1], np.intp)
        for label in np.flatnonzero(np.bincount(top) * _FLOOR_QUANTILE >= 1):
            level = np.quantile(probabilities[top == label], _FLOOR_QUANTILE, axis=0)
            level[label], kinds[label] = levels[0][label], len(levels)
            levels.append(level)
        return cls(np.array(levels), kinds)

    def removed(self, log_probabilities: Floats) -> Floats:
        """The expert's log-probabilities without the floors."""
        floor = self.levels[self.kinds[log_probabilities.argmax(axis=1)]]
        above = np.maximum(np.exp(log_probabilities, dtype=np.float64) - floor, 0)
        return np.asarray(log_softmax(np.log(above + _FLOOR_KEPT * floor + _SMALLEST), axis=1))


class _Evidence:
    """The experts' `log_ratios` to the marginal, `[expert, example, label]`, and the votes."""

    def __init__(self, log_ratios: Floats, votes: Votes) -> None:
        self.log_ratios, self.votes = log_ratios, votes
        _, n, n_classes = log_ratios.shape
        ones = np.ones(len(votes), log_ratios.dtype)
        self.by_label = sparse.csr_array((ones, (votes.examples, votes.labels)), (n, n_classes))
        self.by_annotator = sparse.csr_array(
            (ones, (votes.examples, votes.annotators)), (n, len(votes.names))
        )

    def informative(self, marginal: Floats) -> Bools:
        """Whether each expert finds the votes clearly more probable than shuffled ones.

        Leaving out can turn a useless expert against the labels, and the model would then conclude
        that nearly all of them are wrong.
        """
        probabilities = np.exp(self.log_ratios + marginal)
        frequencies = self.by_label.sum(axis=0) / len(self.votes)
        probabilities -= probabilities.mean(axis=1, keepdims=True)
        leads = probabilities[:, self.votes.examples, self.votes.labels]
        leads -= (probabilities @ frequencies)[:, self.votes.examples]
        return np.asarray(leads.sum(axis=1) > 2 * np.sqrt(np.square(leads).sum(axis=1)) + _SMALLEST)

    def confused_pairs(self) -> tuple[Ints, Ints]:
        """The pairs of a vote and a different predicted class that occur more than once."""
        predicted = self.log_ratios.sum(axis=0).argmax(axis=1)[self.votes.examples]
        pairs, counts = np.unique(np.c_[predicted, self.votes.labels], axis=0, return_counts=True)
        true, given = pairs[(counts > 1) & (pairs[:, 0] != pairs[:, 1])].T
        return given, true


@dataclass(frozen=True, eq=False)
class _Model:
    """The weights of the experts, and the confusion matrix in logits.

    The logit of a right vote is a sum of skills. That of a wrong vote is the label's marginal plus
    its appeal, plus the confusion of that pair of a true class and a label.

    Attributes:
        marginal: The log-frequencies of the labels, which wrong votes follow by default.
        pairs: The labels and the true classes that have a `confusion` of their own.
        weights: `[expert]`.
        bias: `[label]`, added to the true class's logits.
        skill: One number, common to all votes.
        class_skill: `[label]`, by true class.
        annotator_skill: `[annotator]`.
        appeal: `[label]`, how much more a wrong vote is drawn to it.
        confusion: `[pair]`.
    """

    marginal: Floats
    pairs: tuple[Ints, Ints]
    weights: Floats
    bias: Floats
    skill: Floats
    class_skill: Floats
    annotator_skill: Floats
    appeal: Floats
    confusion: Floats

    @classmethod
    @one_thread()
    def fit(cls, evidence: _Evidence, marginal: Floats) -> "_Model":
        """The most probable model, with its confusions then halved."""
        n_experts, n, n_classes = evidence.log_ratios.shape
        pairs, n_annotators = evidence.confused_pairs(), len(evidence.votes.names)
        sizes = (n_experts, n_classes, 1, n_classes, n_annotators, n_classes, len(pairs[0]))
        deviations = np.repeat(list(_DEVIATIONS.values()), sizes)
        # In these units every parameter has about the same curvature.
        curvatures = np.repeat([n / 20 / max(each, 1) for each in sizes], sizes)
        units = (deviations**-2 + curvatures) ** -0.5

        def at(point: Floats) -> "_Model":
            return cls(marginal, pairs, *np.split(point * units, np.cumsum(sizes)[:-1]))

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            log_likelihood, gradient = at(point).log_likelihood(evidence)
            z = point * units / deviations
            return z @ z / 2 - log_likelihood, (z / deviations - gradient) * units

        is_weight, is_used = np.arange(len(units)) < n_experts, np.ones(len(units), bool)
        is_used[:n_experts] = evidence.informative(marginal)
        # A negative weight would profit from leaving out, which makes the own class rarer.
        bounds = optimize.Bounds(np.where(is_weight, 0, -np.inf), np.where(is_used, np.inf, 0))
        found = optimize.minimize(
            loss_and_gradient,
            _FIRST_WEIGHT * (is_weight & is_used) / n_experts / units,
            jac=True,
            method="L-BFGS-B",
            bounds=bounds,
            options={"maxiter": 100, "ftol": 1e-7},
        )
        return at(found.x)._hedged(evidence)

    def _hedged(self, evidence: _Evidence) -> Self:
        """The model with each confusion moved halfway to their mean over the wrong votes.

        Where the experts and the votes often differ, either may be the one that is confused, and
        the likelihood cannot tell which. The fit blames the votes alone.
        """
        counts = evidence.by_label.T @ self.inferred(evidence)[1]
        mean = counts[self.pairs] @ self.confusion / max(counts.sum() - counts.trace(), _SMALLEST)
        return replace(self, confusion=self.confusion / 2, appeal=self.appeal + mean / 2)

    def inferred(self, evidence: _Evidence) -> tuple[Floats, Floats, float]:
        """The prior and the posterior, `[example, true class]`, and the votes' log-likelihood."""
        votes, dtype = evidence.votes, evidence.log_ratios.dtype
        right, wrong, totals = self._vote_logits()
        logits = np.tensordot(self.weights.astype(dtype), evidence.log_ratios, 1)
        logits += (self.marginal + self.bias).astype(dtype)
        joint = logits + evidence.by_label @ wrong.astype(dtype)
        joint -= evidence.by_annotator @ np.log(totals).astype(dtype)
        np.add.at(joint, (votes.examples, votes.labels), right[votes.annotators, votes.labels])
        log_likelihood = _softmax_in_place(joint) - _softmax_in_place(logits)
        return logits, joint, log_likelihood

    def log_likelihood(self, evidence: _Evidence) -> tuple[float, Floats]:
        """The log-likelihood of the votes, and its gradient in the order of the fields."""
        votes, (right, wrong, totals) = evidence.votes, self._vote_logits()
        prior, posterior, log_likelihood = self.inferred(evidence)
        # Each gradient is a count under the posterior, less the count that the model expects.
        by_logit, exposure = posterior - prior, evidence.by_annotator.T @ posterior / totals
        by_right = -exposure * np.exp(right)
        is_right = posterior[votes.examples, votes.labels]
        np.add.at(by_right, (votes.annotators, votes.labels), is_right)
        by_wrong = evidence.by_label.T @ posterior - exposure.sum(axis=0) * np.exp(wrong)
        np.fill_diagonal(by_wrong, 0)
        gradient = (
            np.tensordot(evidence.log_ratios, by_logit, 2),
            by_logit.sum(axis=0),
            [by_right.sum()],
            by_right.sum(axis=0),
            by_right.sum(axis=1),
            by_wrong.sum(axis=1),
            by_wrong[self.pairs],
        )
        return log_likelihood, np.concatenate(gradient)

    def _vote_logits(self) -> tuple[Floats, Floats, Floats]:
        """The logits of right votes and of wrong ones, and their normalisers.

        The second are `[label, true class]`, with 0 on the diagonal. The others are
        `[annotator, true class]`.
        """
        right = _SKILL + self.skill + self.class_skill + self.annotator_skill[:, None]
        wrong = np.tile((self.marginal + self.appeal)[:, None], len(self.marginal))
        wrong[self.pairs] += self.confusion
        np.fill_diagonal(wrong, 0)
        return right, wrong, np.exp(right) + np.exp(wrong).sum(axis=0) - 1


def _softmax_in_place(logits: Floats) -> float:
    """Turn each row into probabilities, and return the sum of the logs of their normalisers."""
    highest = logits.max(axis=1, keepdims=True)
    logits -= highest
    # The floor keeps out subnormal numbers, which are very slow.
    np.exp(np.maximum(logits, -60, out=logits), out=logits)
    totals = logits.sum(axis=1, keepdims=True)
    logits /= totals
    return float(highest.sum(dtype=np.float64) + np.log(totals).sum(dtype=np.float64))
