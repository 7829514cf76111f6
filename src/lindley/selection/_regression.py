"""The regression on a pool's labels, updated in closed form one pick at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.protocols import Featured
from lindley.core.regression import OfRows, Regression, features_of
from lindley.core.threads import one_thread
from lindley.selection._outliers import Outliers, far_out
from lindley.selection._pool import Pool, at_most
from lindley.selection._repeats import Repeats

# How many random rows stand for the pool.
_MOST_TARGETS = 8192
# How many numbers the features of one part of the pool may hold.
_SHARD_NUMBERS = 2**27
# How many of the rows seen before count towards near-duplicates and outliers.
_COMPARED = 2048
# Running totals in float32 are computed afresh once they have fallen to this share of their peak.
_DIGITS_LEFT = 1e-3


class OnlineRegression:
    """The posterior over the weights of an agent's features, and the rows that it is meant for.

    A row is first observed, which narrows the posterior whatever its label, and later revealed.

    Attributes:
        seen: The rows observed so far.
        covariance: `[feature, feature]`, the same for every output.
        targets: A sorted sample of the rows that stands for all of them.
        target_features: `[target, feature]`.
        target_moment: `[feature, feature]`, the mean outer product of those.
    """

    def __init__(
        self,
        agent: Featured,
        inputs: NDArray[Any],
        targets: Ints,
        rng: np.random.Generator,
        *,
        outliers_matter: bool = True,
    ) -> None:
        """`targets` are the rows whose predictions matter. Call `start` before any pick."""
        self._computed, self.noise = features_of(agent, inputs), agent.noise
        targets = at_most(_MOST_TARGETS, targets, rng)
        features = self._computed(targets)
        if not outliers_matter and (is_far := far_out(features, features, agent.noise)).any():
            targets, features = targets[~is_far], features[~is_far]
        self.targets, self.target_features = targets, features
        self.target_moment: Floats = (features.T @ features).astype(np.float64) / len(targets)

    def start(self, outputs: OfRows, seen: Ints, has_label: Bools) -> None:
        """Set the posterior to that after the rows `seen`, of which some may await their label."""
        fitted = Regression.fit(self.features, outputs, seen[has_label[seen]], self.noise)
        if len(pending := seen[~has_label[seen]]):
            # Rows that await a label count as predicted, so the posterior narrows about its mean.
            mean = fitted.weights
            fitted = fitted.after(self.features, lambda rows: self.features(rows) @ mean, pending)
        self.outputs, self._moment = outputs, fitted.moment
        self.seen: list[int] = seen.tolist()
        # In Fortran's order, BLAS updates the matrix in place.
        self.covariance: Floats = np.asfortranarray(fitted.covariance)

    def features(self, rows: Ints) -> Floats:
        """`[row, feature]`, float32."""
        positions = self.targets.searchsorted(rows).clip(max=len(self.targets) - 1)
        features: Floats = self.target_features[positions]
        others = np.flatnonzero(self.targets[positions] != rows)
        for chunk in row_chunks(len(others), features.shape[1]):
            features[others[chunk]] = self._computed(rows[others[chunk]])
        return features

    def weights(self) -> Floats:
        """The posterior mean, `[feature, output]`, provided that every pick has been revealed."""
        return np.asarray(self.covariance @ self._moment / self.noise, dtype=np.float32)

    def consensus(self, outputs: OfRows) -> Regression:
        """The regression after the labels of all the targets, and of no other row."""
        moment = self.target_features.T @ outputs(self.targets)
        return Regression(self.noise, len(self.targets) * self.target_moment, moment)

    def observe(self, row: int, features: Floats) -> Floats:
        """Narrow the posterior by one row, whatever its label; return u, where Σ falls by uuᵀ."""
        step: Floats = self.covariance @ features
        step /= math.sqrt(features @ step + self.noise)
        self._add_outer(-1.0, step)
        self.seen.append(row)
        return step

    def forget(self, row: int, step: Floats) -> None:
        """Undo `observe` for a row whose label is not revealed: Σ rises by `step` `step`ᵀ."""
        self._add_outer(1.0, step)
        self.seen.remove(row)

    def reveal(self, rows: Ints, features: Floats | None = None) -> None:
        """Learn the labels of observed `rows`; their `features`, if at hand, save time."""
        features = self.features(rows) if features is None else features
        self._moment += features.T.astype(np.float64) @ self.outputs(rows)

    @one_thread()
    def _add_outer(self, factor: float, step: Floats) -> None:
        self.covariance = blas.dger(factor, step, step, a=self.covariance, overwrite_a=True)


class Candidates:
    """Rows to pick from, with running totals that make each pick two passes over their features.

    Attributes:
        rows: Their positions in the pool.
        features: `[candidate, feature]`.
        taken: Whether each has been picked.
        outliers: Counts the observed rows that are far out.
        repeats: Counts the observed rows that are near-duplicates of each.
        variance: The predictive variance of each one's label, noise included.
        reach: Each one's mean squared posterior covariance with the targets.
    """

    variance: Floats
    reach: Floats
    _peak: float

    def __init__(self, regression: OnlineRegression, rows: Ints, rng: np.random.Generator) -> None:
        self._regression = regression
        self.rows = rows
        self.features = regression.features(rows)
        latest = regression.features(np.array(regression.seen[-_COMPARED:], dtype=np.intp))
        self.repeats = Repeats(self.features, latest, regression.target_features, rng)
        self.outliers = Outliers(self.features, latest, regression.noise)
        self.taken = np.zeros(len(rows), dtype=bool)
        self.recompute()

    def take(self, candidate: int) -> Floats:
        """Observe a candidate, and return the regression's step."""
        step = self._observe(candidate)
        self._follow(np.array([candidate]), step[None], 1)
        return step.astype(np.float32)

    def take_all(self, candidates: Ints) -> None:
        """The same for several, in far fewer passes."""
        for chunk in row_chunks(len(candidates), len(self.rows) // 2):
            steps = np.array([self._observe(each) for each in candidates[chunk]])
            self._follow(candidates[chunk], steps, 1)

    def put_back(self, candidate: int, step: Floats) -> None:
        """Undo `take`; `step` is the one that the candidate would bring if it came last."""
        self._regression.forget(int(self.rows[candidate]), step)
        self._follow(np.array([candidate]), step[None], -1)

    def _observe(self, candidate: int) -> Floats:
        return self._regression.observe(int(self.rows[candidate]), self.features[candidate])

    def _follow(self, candidates: Ints, steps: Floats, sign: int) -> None:
        """Update the totals, now that the covariance has fallen by `sign` · `steps`ᵀ `steps`."""
        regression = self._regression
        self.taken[candidates] = sign > 0
        self.repeats.observe(candidates, sign)
        self.outliers.observe(candidates, sign)
        towards_targets = steps @ regression.target_moment
        shared = towards_targets @ regression.covariance
        shared = 2 * sign * shared + (towards_targets @ steps.T) @ steps
        moved = steps.astype(np.float32) @ self.features.T
        fall = np.einsum("sc,sc->c", moved, moved)
        self.variance = np.maximum(self.variance - sign * fall, regression.noise)
        self.reach -= np.einsum("sc,sc->c", moved, shared.astype(np.float32) @ self.features.T)
        self._peak = max(self._peak, largest := self.reach.max())
        if largest < _DIGITS_LEFT * self._peak:
            self.recompute()

    def recompute(self) -> None:
        """Compute the totals afresh, from the regression as it stands."""
        regression, covariance = self._regression, self._regression.covariance
        self.variance = predictive_variance(regression, self.features)
        squared = covariance @ regression.target_moment @ covariance
        self.reach = quadratic_forms(self.features, squared)
        self._peak = self.reach.max()


def shards(pool: Pool, n_features: int, rng: np.random.Generator) -> Iterator[tuple[Ints, int]]:
    """Random parts of the pool whose features fit in memory, with the picks due from each."""
    size = pool.candidates or _SHARD_NUMBERS // (n_features + 4 * len(pool.classes))
    n_shards = math.ceil(len(pool.available) / size)
    order = rng.permutation(pool.available)
    for shard in range(min(n_shards, pool.budget)):
        yield order[shard::n_shards], len(range(shard, pool.budget, n_shards))


def predictive_variance(regression: OnlineRegression, features: Floats) -> Floats:
    """The variance of the label of each `[row, feature]`, noise included."""
    return quadratic_forms(features, regression.covariance) + regression.noise


def quadratic_forms(rows: Floats, matrix: Floats) -> Floats:
    """rᵀ `matrix` r for each row r, where `matrix` is positive semidefinite."""
    forms, matrix = np.empty(len(rows)), matrix.astype(np.float32)
    for chunk in row_chunks(*rows.shape):
        forms[chunk] = np.einsum("rf,rf->r", rows[chunk] @ matrix, rows[chunk])
    return forms.clip(min=0)
