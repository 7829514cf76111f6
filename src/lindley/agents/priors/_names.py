"""Class names as a prior: each name's vector is moved to the cluster of the pool that it names."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from lindley.core.arrays import Floats, Ints
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.values import plain

# More steps, or less pull, let the centres drift to clusters that are not classes.
_STEPS = 5
# A row's similarities to the names become logits with this standard deviation.
_SHARPNESS = 5.0
# How much of its name's direction each cluster's centre keeps, beside that of its rows.
_PULL = 1.0


@plain("prior.names")
@dataclass(frozen=True, eq=False)
class Similarity:
    """Logits for the classes, which are affine in an input's first features."""

    weights: Floats
    bias: Floats

    def __call__(self, features: NDArray[Any]) -> Floats:
        """`[row, class]`."""
        return np.asarray(features[:, : len(self.weights)] @ self.weights.astype(float) + self.bias)

    def added_to(self, weights: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """The coefficients of the sum of these logits and others, which may read more features."""
        n_unread = len(weights) - len(self.weights)
        return weights + np.pad(self.weights, [(0, n_unread), (0, 0)]), bias + self.bias


@dataclass(frozen=True, eq=False)
class Names:
    """What the names of the classes say, given a pool.

    Attributes:
        similarity: Their vote.
        prototypes: `[class, feature]`, an input that is typical of each class.
    """

    similarity: Similarity
    prototypes: Floats

    @classmethod
    def fit(cls, names: Floats, pool: NDArray[Any]) -> Self | None:
        """Soft k-means from the `names`, whose vectors compare with the pool's first features.

        None if they tell no two rows apart.
        """
        width, mean = names.shape[1], pool.mean(axis=0, dtype=np.float64)
        # Names are unlike any row in length and style, so the two are centred apart.
        rows = (pool[:, :width] - mean[:width]).astype(np.float32)
        is_known = names.any(axis=1, keepdims=True)  # In tfidf, unknown words give zeros.
        centres = names = _unit(is_known * (names - names.mean(axis=0))).astype(np.float32)
        if not (spread := float((rows @ names.T).std())) > 0:
            return None
        for _ in range(_STEPS):
            shares = softmax(_SHARPNESS / spread * (rows @ centres.T), axis=1)
            # A centre of few rows would give them away in a saved model, so it stays at its name.
            shares *= shares.sum(axis=0) >= FEWEST_ROWS * shares.max(axis=0)
            centres = _unit(_unit(shares.T @ rows) + _PULL * names)

        others = shares.T @ (pool[:, width:] - mean[width:]) / shares.sum(axis=0)[:, None].clip(1)
        radius = np.sqrt(np.square(rows).sum(axis=1).mean())
        prototypes = mean + np.hstack([radius * centres, others])
        # The more classes there are, the further ahead the right one has to be.
        weights = centres.T * np.log(2 * len(names)) / 2 / float((rows @ centres.T).std())
        return cls(Similarity(weights, -mean[:width] @ weights), prototypes.astype(np.float32))

    def in_order(self, order: Ints) -> Self:
        """The same, with the classes at those positions."""
        weights, bias = self.similarity.weights[:, order], self.similarity.bias[order]
        return type(self)(Similarity(weights, bias), self.prototypes[order])


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-12))
