"""The ways in which some labels may turn out, and what each would teach about the draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.core.arrays import Floats, row_chunks
from lindley.core.entropy import entropy

# Blocks of this fraction of a chunk stay in the processor's cache.
_CACHE_FRACTION = 32


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Outcomes with the posterior that each leads to.

    Each posterior is normalised, so no product of many likelihoods can underflow.

    Attributes:
        mass: The probability of each outcome, `[outcome]`.
        posteriors: The weights of the draws after it, `[outcome, draw]`.
    """

    mass: Floats
    posteriors: Floats

    @classmethod
    def before_any_label(cls, weights: Floats) -> Self:
        """The one outcome of observing nothing."""
        return cls(np.ones(1), weights[None])

    def __len__(self) -> int:
        return len(self.mass)

    def branched(self, likelihoods: Floats, limit: int, rng: np.random.Generator) -> Self:
        """The outcomes after one more label, `[draw, label]`; a sample if they pass `limit`."""
        predictive = self.posteriors @ likelihoods
        mass = _thinned((self.mass[:, None] * predictive).ravel(), limit, rng)
        kept = np.flatnonzero(mass)
        parents, labels = np.divmod(kept, likelihoods.shape[1])
        posteriors = self.posteriors[parents] * likelihoods.T[labels]
        return type(self)(mass[kept], posteriors / predictive[parents, labels, None])

    def sample(self, limit: int, rng: np.random.Generator) -> Self:
        """At most `limit` outcomes that stand for all."""
        mass = _thinned(self.mass, limit, rng)
        return type(self)(mass[mass > 0], self.posteriors[mass > 0])

    def draw_entropy(self) -> float:
        """The expected entropy of the draws after the outcome, in nats."""
        return float(self.mass @ entropy(self.posteriors))

    def label_entropy(self, probabilities: Floats) -> Floats:
        """The expected entropy of each example's label after the outcome, in nats."""
        n_examples, n_draws, n_labels = probabilities.shape
        nats = np.empty(n_examples)
        for rows in row_chunks(n_examples, _CACHE_FRACTION * len(self) * n_labels):
            by_label = probabilities[rows].transpose(0, 2, 1).reshape(-1, n_draws)
            predictive = by_label @ self.posteriors.T
            # Most of the time goes here, and NumPy's logarithm is vectorised where `entr` is not.
            terms = predictive + np.finfo(np.float64).tiny
            np.log(terms, out=terms)
            terms *= predictive
            nats[rows] = -(terms @ self.mass).reshape(-1, n_labels).sum(axis=1)
        return nats

    def information(self, probabilities: Floats) -> Floats:
        """What each example's label would tell about the draws beyond the outcome, in nats."""
        # The sample's own weights keep the estimate from falling below 0.
        weights = self.mass @ self.posteriors
        return self.label_entropy(probabilities) - entropy(probabilities) @ weights


def _thinned(mass: Floats, limit: int, rng: np.random.Generator) -> Floats:
    """`mass` itself, or an unbiased stratified sample of it with at most `limit` outcomes."""
    if np.count_nonzero(mass) <= limit:
        return mass
    cumulative = np.cumsum(mass)
    # One offset for all the strata would give every parent of equal mass the same label.
    points = (np.arange(limit) + rng.random(limit)) / limit * cumulative[-1]
    return np.bincount(np.searchsorted(cumulative, points), minlength=len(mass)) / limit
