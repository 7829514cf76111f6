"""Least-squares and softmax regression on features, for more examples than an exact fit can take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg, optimize

from lindley.agents._kernels import FeatureMap
from lindley.agents._scores import HeldOutScores, centred
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.marginal import log_marginal

_FOLDS = 5
_ENOUGH_HELD_OUT = 2000
_LARGEST_FOLD = 5000
_STEPS_FROM_ZERO = 18
_STEPS_FROM_FOLDS = 6
# A typical p(1 - p): with it, the Gram matrix stands in for the softmax's Hessian.
_CURVATURE = 0.01
# Brings logits to the size of the least-squares scores, which share their prior.
_LOGIT_SCALE = 0.2


@dataclass(frozen=True)
class FeatureModel:
    """Two experts on the same features: least squares with `noise`, and a softmax with `penalty`."""

    features: FeatureMap
    noise: float
    penalty: float


def feature_regressions(
    models: Sequence[FeatureModel],
    scaled: Floats,
    labels: Ints,
    n_classes: int,
    sizes: Sequence[int],
    rngs: Sequence[np.random.Generator],
) -> Iterator["FeatureRegression"]:
    """The regression on the first n examples for each of `sizes`, growing one Gram matrix."""
    features = [model.features(scaled) for model in models]
    del scaled
    grams = [np.zeros((each.shape[1],) * 2) for each in features]
    for done, n, rng in zip([0, *sizes], sizes, rngs, strict=False):
        grams = [gram + _gram(each[done:n]) for gram, each in zip(grams, features, strict=True)]
        problems = [
            _Problem(model, each[:n], gram, labels[:n], n_classes)
            for model, each, gram in zip(models, features, grams, strict=True)
        ]
        yield FeatureRegression(problems, rng)


@dataclass(frozen=True, eq=False)
class FeatureScorer:
    """For each feature map, its experts' weights, `[expert, feature, label]`."""

    maps: list[FeatureMap]
    weights: list[Floats]

    def basis(self, scaled: Floats) -> list[Floats]:
        """The features under each map."""
        return [features(scaled) for features in self.maps]

    def scores(self, basis: list[Floats]) -> Floats:
        """`[expert, example, label]`."""
        pairs = zip(basis, self.weights, strict=True)
        return np.concatenate([features @ weights for features, weights in pairs])


@dataclass(frozen=True, eq=False)
class FeatureRegression:
    """Validates by refitting without a fold; the final fit starts from the folds' mean."""

    problems: list["_Problem"]
    rng: np.random.Generator

    def held_out(self, blocks: Ints) -> HeldOutScores:
        """Leave out folds of whole blocks, one at a time, until enough examples are scored."""
        folds = _folds(blocks, self.rng)
        rows: list[Ints] = []
        scores = []
        for fold in np.unique(folds):
            rows.append(np.flatnonzero(folds == fold))
            basis = [problem.features[rows[-1]] for problem in self.problems]
            scores.append(self._fit_without(rows[-1]).scores(basis))
            if len(np.unique(blocks[np.concatenate(rows)])) > 1 and (
                sum(map(len, rows)) >= _ENOUGH_HELD_OUT
            ):
                break
        return HeldOutScores(np.concatenate(rows), folds, np.concatenate(scores, axis=1))

    def scorer(self) -> FeatureScorer:
        """The experts fitted to all the examples."""
        return self._fit_without(np.arange(0))

    def _fit_without(self, left_out: Ints) -> FeatureScorer:
        maps = [problem.model.features for problem in self.problems]
        return FeatureScorer(maps, [problem.solve(left_out) for problem in self.problems])


@dataclass(frozen=True, eq=False)
class _Problem:
    model: FeatureModel
    features: Floats
    gram: Floats
    labels: Ints
    n_classes: int
    fold_solutions: list[Floats] = field(default_factory=list)

    def solve(self, left_out: Ints) -> Floats:
        """The weights of both experts, `[expert, feature, label]`."""
        gram = self.gram - _gram(self.features[left_out])
        targets = np.eye(self.n_classes, dtype=np.float32)[self.labels]
        targets[left_out] = 0
        factor = _cholesky(gram, self.model.noise)
        smoothed = linalg.cho_solve((factor, True), self.features.T @ targets, check_finite=False)
        least_squares = centred(smoothed, targets.sum(axis=0, dtype=np.float64))

        is_final = len(left_out) == 0 and self.fold_solutions
        start = np.mean(self.fold_solutions, axis=0) if is_final else np.zeros_like(smoothed)
        steps = _STEPS_FROM_FOLDS if is_final else _STEPS_FROM_ZERO
        softmax = self._softmax_weights(gram, targets, left_out, start, steps)
        self.fold_solutions.append(softmax)
        return np.stack([least_squares, _LOGIT_SCALE * softmax]).astype(np.float32)

    def _softmax_weights(
        self, gram: Floats, targets: Floats, left_out: Ints, start: Floats, steps: int
    ) -> Floats:
        """A few preconditioned L-BFGS steps towards the MAP weights, about the log marginal."""
        penalty = self.model.penalty
        factor = _cholesky(_CURVATURE * gram, penalty)
        offset = log_marginal(np.delete(self.labels, left_out), self.n_classes).astype(np.float32)
        counted = targets.sum(axis=1, keepdims=True)

        def weights_at(point: Floats) -> Floats:
            step = point.reshape(start.shape)
            weights: Floats = start + _solve_lower(factor, step, transposed=True)
            return weights

        def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
            weights = weights_at(point)
            loss, gradient = penalty / 2 * np.square(weights).sum(), penalty * weights
            single = weights.astype(np.float32)
            for rows in row_chunks(*self.features.shape):
                logits = self.features[rows] @ single + offset
                # The floor keeps subnormal numbers, which are very slow, out of the product below.
                logits -= logits.max(axis=1, keepdims=True)
                odds = np.exp(np.maximum(logits, -30))
                total = odds.sum(axis=1, keepdims=True)
                loss -= (targets[rows] * (logits - np.log(total))).sum(dtype=np.float64)
                gradient += self.features[rows].T @ (counted[rows] / total * odds - targets[rows])
            return loss, _solve_lower(factor, gradient, transposed=False).ravel()

        options = {"maxiter": steps}
        found = optimize.minimize(
            loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
        )
        return weights_at(found.x)


def _folds(blocks: Ints, rng: np.random.Generator) -> Ints:
    """A fold for each example: blocks in random order, cut into runs of about equal size."""
    order = rng.permutation(blocks.max() + 1)
    sizes = np.bincount(blocks)[order]
    fold_of_block = np.empty_like(order)
    fold_of_block[order] = (sizes.cumsum() - sizes / 2) // min(len(blocks) / _FOLDS, _LARGEST_FOLD)
    return fold_of_block[blocks]


def _gram(features: Floats) -> Floats:
    gram = np.zeros((features.shape[1],) * 2)
    for rows in row_chunks(*features.shape):
        gram += features[rows].T @ features[rows]
    return gram


def _cholesky(gram: Floats, ridge: float) -> Floats:
    # The relative term outweighs the rounding of the float32 products that were summed.
    matrix = gram + np.diag(ridge + 1e-6 * np.abs(gram.diagonal()))
    factor: Floats = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return factor


def _solve_lower(factor: Floats, values: Floats, *, transposed: bool) -> Floats:
    solution: Floats = linalg.solve_triangular(
        factor, values, trans=int(transposed), lower=True, check_finite=False
    )
    return solution
