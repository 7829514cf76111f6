"""Bayesian linear regression on one-hot labels, updated in closed form one pick at a time."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, eigh, inv

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.protocols import Featured
from lindley.selection._pool import Pool, at_most
from lindley.selection._repeats import Repeats

_TARGETS = 8192
_DIRECTIONS = 64
_SHARD_NUMBERS = 2**27


class OnlineRegression:
    """The posterior over the weights of an agent's features, and the rows that it is meant for.

    Attributes:
        pool: The request that it serves.
        seen: The rows observed so far.
        covariance: `[feature, feature]`, the same for every label.
        targets: A sample of the rows that stands for all of them.
        target_features: `[target, feature]`.
        directions: `[feature, direction]`, the leading factors of the targets' second moment.
    """

    def __init__(
        self, agent: Featured, pool: Pool, targets: Ints, rng: np.random.Generator
    ) -> None:
        """Start from `pool.chosen`; `targets` are the rows whose predictions matter."""
        self._agent, self.pool = agent, pool
        self.seen: list[int] = pool.chosen.tolist()
        self.targets = at_most(_TARGETS, targets, rng)
        self._width = agent.features(pool.inputs[self.targets[:1]]).shape[1]
        self.target_features = self.features(self.targets)
        self.directions = _leading_factors(self.target_features)
        self.start(agent.noise)

    def start(self, noise: float) -> None:
        """Set the posterior to that after `pool.chosen`, under `noise`. Call it before any pick."""
        pool, self.noise = self.pool, noise
        self._moment = np.zeros((self._width, len(pool.classes)))
        labelled = pool.labelled(pool.chosen)
        precision = np.eye(self._width) + self._gram(labelled) / self.noise
        self.covariance: Floats = _inverse(precision)
        self.reveal(labelled)
        if len(pending := np.setdiff1d(pool.chosen, labelled)):
            # Rows that await a label narrow the posterior and leave its mean where it is.
            weights = self.weights()
            precision += self._gram(pending) / self.noise
            self.covariance, self._moment = _inverse(precision), precision @ weights

    def features(self, rows: Ints) -> Floats:
        """`[row, feature]`, float32."""
        features = np.empty((len(rows), self._width), dtype=np.float32)
        for chunk in self._chunks(len(rows)):
            features[chunk] = self._agent.features(self.pool.inputs[rows[chunk]])
        return features

    def codes(self, rows: Ints) -> Floats:
        """The centred one-hot labels that the regression fits, `[row, label]`."""
        n_classes = len(self.pool.classes)
        one_hot = self.pool.labels[rows][:, None] == np.arange(n_classes)
        return np.asarray(one_hot - 1 / max(n_classes, 1), dtype=np.float32)

    def weights(self) -> Floats:
        """The posterior mean, `[feature, label]`, provided that every pick has been revealed."""
        return np.asarray(self.covariance @ self._moment, dtype=np.float32)

    def observe(self, row: int, features: Floats) -> Floats:
        """Narrow the posterior by one row, whatever its label; return u, where Σ falls by uuᵀ."""
        step: Floats = self.covariance @ features
        step /= math.sqrt(features @ step + self.noise)
        self.covariance = blas.dger(-1.0, step, step, a=self.covariance, overwrite_a=True)
        self.seen.append(row)
        return step.astype(np.float32)

    def reveal(self, rows: Ints) -> None:
        """Learn the labels of observed `rows`."""
        for chunk in self._chunks(len(rows)):
            features = self.features(rows[chunk]).astype(np.float64)
            self._moment += features.T @ self.codes(rows[chunk]) / self.noise

    def shards(self, rng: np.random.Generator) -> Iterator[tuple[Ints, int]]:
        """Random parts of the pool whose features fit in memory, with the picks due from each."""
        pool = self.pool
        size = pool.candidates or _SHARD_NUMBERS // (self._width + 4 * len(pool.classes))
        n_shards = math.ceil(len(pool.available) / size)
        order = rng.permutation(pool.available)
        for shard in range(min(n_shards, pool.budget)):
            yield order[shard::n_shards], len(range(shard, pool.budget, n_shards))

    def _gram(self, rows: Ints) -> Floats:
        gram = np.zeros((self._width, self._width))
        for chunk in self._chunks(len(rows)):
            features = self.features(rows[chunk]).astype(np.float64)
            gram += features.T @ features
        return gram

    def _chunks(self, n_rows: int) -> Iterator[slice]:
        return row_chunks(n_rows, max(self._width, self.pool.inputs[:1].size))


class Candidates:
    """Rows to pick from, with running totals that make each pick one pass over their features.

    Attributes:
        rows: Their positions in the pool.
        features: `[candidate, feature]`.
        taken: Whether each has been picked.
        repeats: Counts the observed rows that are near-duplicates of each.
        variance: The predictive variance of each one's label, noise included.
    """

    def __init__(self, regression: OnlineRegression, rows: Ints, rng: np.random.Generator) -> None:
        self._regression = regression
        seen = np.array(regression.seen, dtype=np.intp)
        self.repeats = Repeats(regression.pool.inputs, rows, seen, rng)
        self.rows = rows
        self.features = regression.features(rows)
        self.taken = np.zeros(len(rows), dtype=bool)
        self.variance = predictive_variance(regression, self.features)
        leading = regression.covariance @ regression.directions
        self._target_covariance = self.features @ leading.astype(np.float32)

    def reach(self) -> Floats:
        """Each one's mean squared posterior covariance with the targets."""
        return _squared_norms(self._target_covariance)

    def take(self, candidate: int) -> tuple[Floats, Floats]:
        """Observe a candidate; return the regression's step, and its product with each."""
        step = self._regression.observe(int(self.rows[candidate]), self.features[candidate])
        moved = self.features @ step
        self.variance -= moved**2
        self._target_covariance -= np.outer(moved, step @ self._regression.directions)
        self.repeats.observe(candidate)
        self.taken[candidate] = True
        return step, moved


def predictive_variance(regression: OnlineRegression, features: Floats) -> Floats:
    """The variance of the label of each `[row, feature]`, noise included."""
    variance = np.empty(len(features))
    if len(regression.seen) > features.shape[1] // 4:
        covariance = regression.covariance.astype(np.float32)
        for chunk in row_chunks(*features.shape):
            variance[chunk] = np.einsum("rf,rf->r", features[chunk] @ covariance, features[chunk])
    else:
        fall = _fall(regression)
        for chunk in row_chunks(*features.shape):
            variance[chunk] = _squared_norms(features[chunk]) - _squared_norms(
                features[chunk] @ fall
            )
    return variance + regression.noise


def _fall(regression: OnlineRegression) -> Floats:
    """U, `[feature, seen row]`, where the covariance is I − UUᵀ: thin while few rows are seen."""
    seen = regression.features(np.array(regression.seen, dtype=np.intp)).astype(np.float64)
    factor = np.linalg.cholesky(seen @ seen.T + regression.noise * np.eye(len(seen)))
    return np.asarray(np.linalg.solve(factor, seen).T, dtype=np.float32)


def _leading_factors(features: Floats) -> Floats:
    width = features.shape[1]
    leading = (max(0, width - _DIRECTIONS), width - 1)
    values, vectors = eigh(features.T @ features / len(features), subset_by_index=leading)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)), dtype=np.float32)


def _inverse(precision: Floats) -> Floats:
    # In Fortran's order, BLAS updates the matrix in place.
    return np.asfortranarray(inv(precision))


def _squared_norms(rows: Floats) -> Floats:
    return np.asarray(np.einsum("rf,rf->r", rows, rows))
