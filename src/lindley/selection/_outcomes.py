"""The ways in which some labels may turn out, and what each would teach about the draws."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.entropy import entropy
from lindley.selection._block import Block

# The predictive probabilities are made in tiles that stay in the processor's cache.
_TILE_OUTCOMES, _TILE_NUMBERS = 256, 2**16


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

    def label_entropy(self, block: Block) -> Floats:
        """The expected entropy of each example's label after the outcome, in nats."""
        by_label = block.by_label()
        # With a floor under both factors, no product is 0 or subnormal, which would be slow.
        floor = np.sqrt(np.finfo(by_label.dtype).tiny)
        by_label += floor
        nats = np.zeros(len(by_label))
        for outcomes in _tiles(len(self), _TILE_OUTCOMES):
            posteriors = (self.posteriors[outcomes].T + floor).astype(by_label.dtype)
            mass = self.mass[outcomes].astype(by_label.dtype)
            for rows in _tiles(len(by_label), _TILE_NUMBERS // len(mass)):
                predictive = by_label[rows] @ posteriors
                terms = np.log(predictive)
                terms *= predictive
                nats[rows] -= terms @ mass
        return np.asarray(nats.reshape(len(block.rows), -1).sum(axis=1))

    def information(self, block: Block) -> Floats:
        """What each example's label would tell about the draws beyond the outcome, in nats."""
        # The sample's own weights keep the estimate from falling below 0.
        weights = self.mass @ self.posteriors
        return self.label_entropy(block) - block.mean_entropy(weights)


def _tiles(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]


def _thinned(mass: Floats, limit: int, rng: np.random.Generator) -> Floats:
    """`mass` itself, or an unbiased stratified sample of it with at most `limit` outcomes."""
    if np.count_nonzero(mass) <= limit:
        return mass
    cumulative = np.cumsum(mass)
    # One offset for all the strata would give every parent of equal mass the same label.
    points = (np.arange(limit) + rng.random(limit)) / limit * cumulative[-1]
    return np.bincount(np.searchsorted(cumulative, points), minlength=len(mass)) / limit
