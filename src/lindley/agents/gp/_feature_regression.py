"""Regression on features, for more examples than an exact fit can take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import linalg

from lindley.agents.gp._hidden_layer import HiddenLayer, Units
from lindley.agents.gp._kernels import FeatureMap, affine_features, cholesky
from lindley.agents.gp._residuals import ResidualModel
from lindley.agents.gp._scores import BASIS_WIDTH, HeldOutScores, KnownFeatures, centred
from lindley.agents.gp._softmax import softmax_weights
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.values import plain

_FOLDS = 5
_ENOUGH_HELD_OUT = 3000
_LARGEST_FOLD = 8000
_STEPS_FROM_ZERO = 16
_STEPS_FROM_FOLDS = 6
# With fewer, a hidden layer gained less than 0.01 bits on the dev split of English-EWT.
_FEWEST_FOR_A_NETWORK = 40_000
# Brings logits to the size of the least-squares scores, which share their prior.
_LOGIT_SCALE = 0.2


@dataclass(frozen=True)
class FeatureModel:
    """Experts on the same features: least squares, and up to two more.

    Attributes:
        features: The feature map.
        noise: The noise variance of least squares.
        softmax_penalty: The prior precision of a softmax regression.
        residuals: A process on what least squares leaves.
        hidden_layer: A small network on the inputs, in the softmax's place if examples are many.
    """

    features: FeatureMap
    noise: float
    softmax_penalty: float | None = None
    residuals: ResidualModel | None = None
    hidden_layer: HiddenLayer | None = None

    @property
    def least_squares(self) -> list[bool]:
        """For each expert in turn, whether it is fitted by least squares."""
        softmax = [] if self.softmax_penalty is None else [False]
        return [True, *softmax, *([] if self.residuals is None else [True])]


def feature_regressions(
    models: Sequence[FeatureModel],
    scaled: Floats,
    labels: Ints,
    n_classes: int,
    sizes: Sequence[int],
    rngs: Sequence[np.random.Generator],
) -> Iterator["FeatureRegression"]:
    """The regression on the first n examples for each of `sizes`, growing each Gram matrix."""
    one_hot = np.eye(n_classes, dtype=np.float32)[labels]
    features = []
    for model in models:
        features.append(model.features(scaled))
        if model.features is affine_features:  # They hold the inputs, so one copy can go.
            scaled = features[-1][:, :-1]
    grams = [_gram(each[:0]) for each in features]
    for done, n, rng in zip([0, *sizes], sizes, rngs, strict=False):
        grams = [gram + _gram(each[done:n]) for gram, each in zip(grams, features, strict=True)]
        problems = [
            _Problem(model, scaled[:n], each[:n], one_hot[:n], gram)
            for model, each, gram in zip(models, features, grams, strict=True)
        ]
        yield FeatureRegression(problems, rng)


@plain("gp.features")
@dataclass(frozen=True, eq=False)
class FeatureScorer:
    """Experts that are each linear in some features, with weights `[expert, feature, label]`."""

    parts: list[tuple[FeatureMap, Floats]]

    def basis(self, scaled: Floats, known: KnownFeatures, /) -> list[Floats]:
        """The features under each map."""
        return [known[each] if each in known else each(scaled) for each, _ in self.parts]

    def scores(self, basis: list[Floats]) -> Floats:
        """`[expert, example, label]`."""
        pairs = zip(basis, self.parts, strict=True)
        return np.concatenate([features @ weights for features, (_, weights) in pairs])


@dataclass(frozen=True, eq=False)
class FeatureRegression:
    """Validated by refitting without a fold."""

    problems: list["_Problem"]
    rng: np.random.Generator

    def held_out(self, blocks: Ints) -> HeldOutScores:
        """Leave out folds of whole blocks, one at a time, until enough examples are scored."""
        folds = _folds(blocks, self.rng)
        scored, scores = np.arange(0), []
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            scorer = self._fit_without(rows)
            for chunk in row_chunks(len(rows), BASIS_WIDTH):
                known = {each.model.features: each.features[rows[chunk]] for each in self.problems}
                basis = scorer.basis(self.problems[0].inputs[rows[chunk]], known)
                scores.append(scorer.scores(basis))
            scored = np.concatenate([scored, rows])
            if len(scored) >= _ENOUGH_HELD_OUT and len(np.unique(blocks[scored])) >= _FOLDS:
                break
        kinds = np.array([kind for each in self.problems for kind in each.model.least_squares])
        return HeldOutScores(scored, folds, np.concatenate(scores, axis=1), kinds)

    def scorer(self) -> FeatureScorer:
        """The experts fitted to all the examples."""
        return self._fit_without(np.arange(0))

    def _fit_without(self, left_out: Ints) -> FeatureScorer:
        parts = [part for each in self.problems for part in each.solve(left_out, self.rng)]
        return FeatureScorer(parts)


@dataclass(frozen=True, eq=False)
class _Problem:
    model: FeatureModel
    inputs: Floats
    features: Floats
    one_hot: Floats
    gram: Floats
    _fold_softmaxes: list[Floats] = field(default_factory=list)
    _fold_networks: list[tuple[Units, Floats]] = field(default_factory=list)

    def solve(
        self, left_out: Ints, rng: np.random.Generator
    ) -> Iterator[tuple[FeatureMap, Floats]]:
        model, gram = self.model, self.gram - _gram(self.features[left_out])
        one_hot = self.one_hot.copy()
        one_hot[left_out] = 0
        targets = centred(one_hot, one_hot.sum(axis=0))
        upper = cholesky(gram.copy(), model.noise).T
        weights = [linalg.cho_solve((upper, False), self.features.T @ targets, check_finite=False)]
        is_fold = len(left_out) > 0
        layer = model.hidden_layer if len(one_hot) >= _FEWEST_FOR_A_NETWORK else None
        if model.softmax_penalty is not None and layer is None:
            softmax = self._softmax(one_hot, gram, model.softmax_penalty, is_fold=is_fold)
            weights.append(_LOGIT_SCALE * softmax)
        yield model.features, np.stack(weights).astype(np.float32)
        if layer is not None:
            yield self._network(layer, one_hot, rng, is_fold=is_fold)
        if model.residuals is not None:
            residuals = targets - self.features @ weights[0].astype(np.float32)
            residuals[left_out] = 0
            yield model.residuals.fit(self.inputs, residuals)

    def _network(
        self, layer: HiddenLayer, one_hot: Floats, rng: np.random.Generator, *, is_fold: bool
    ) -> tuple[FeatureMap, Floats]:
        """The final fit is the mean of the folds' networks; one more would double the cost."""
        if is_fold or not self._fold_networks:
            self._fold_networks.append(layer.fit(self.inputs, one_hot, rng))
        maps, weights = zip(*self._fold_networks[-1 if is_fold else 0 :], strict=True)
        mean = np.vstack(weights) / np.float32(len(weights))
        units = Units(
            np.hstack([each.weights for each in maps]), np.hstack([each.bias for each in maps])
        )
        return units, _LOGIT_SCALE * mean[None]

    def _softmax(self, one_hot: Floats, gram: Floats, penalty: float, *, is_fold: bool) -> Floats:
        """The final fit starts from the folds' mean; a fold's must not, for that saw its labels."""
        if self._fold_softmaxes and not is_fold:
            start, steps = np.mean(self._fold_softmaxes, axis=0), _STEPS_FROM_FOLDS
        else:
            start, steps = np.zeros((len(gram), one_hot.shape[1])), _STEPS_FROM_ZERO
        self._fold_softmaxes.append(
            softmax_weights(self.features, one_hot, gram, penalty, start, steps)
        )
        return self._fold_softmaxes[-1]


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
