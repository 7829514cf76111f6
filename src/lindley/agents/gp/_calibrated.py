"""The machinery behind `GP` and `Linear`: regressions whose scores are calibrated held-out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.agents._scaling import Scaling
from lindley.agents.gp._copies import signatures
from lindley.agents.gp._draws import FeatureDraws
from lindley.agents.gp._exact_regression import Process, exact_regressions
from lindley.agents.gp._feature_regression import FeatureModel, feature_regressions
from lindley.agents.gp._kernels import FeatureMap
from lindley.agents.gp._predictor import Predictor, Validation
from lindley.agents.gp._scores import BASIS_WIDTH, KnownFeatures, Regression
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.core.values import plain


@dataclass(frozen=True, eq=False)
class CalibratedAgent:
    """An adapted `GP` or `Linear`.

    Attributes:
        scaling: Applied to every input first.
        exact_limit: The most examples that are fitted exactly.
        processes: The experts up to that limit.
        models: The experts beyond it.
        memorises: Whether the labels of an input's copies are one more expert.
        feature_map: The features of the one regression that stands for all in draws and selection.
        noise: That regression's noise variance.
    """

    scaling: Scaling
    exact_limit: int
    processes: tuple[Process, ...]
    models: tuple[FeatureModel, ...]
    memorises: bool
    feature_map: FeatureMap
    noise: float

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "CalibratedBelief":
        """The belief after `examples`."""
        return next(self._beliefs(examples, [len(examples)], [rng]))

    def observe_nested(
        self,
        examples: Examples,
        sizes: Sequence[int],
        inputs: NDArray[Any],
        rngs: Sequence[np.random.Generator],
        /,
    ) -> Iterator[tuple["CalibratedBelief", Floats]]:
        """The belief after the first n examples, for each rising size, and its predictive."""
        beliefs = self._beliefs(examples, sizes, rngs)
        exact = [next(beliefs) for n in sizes if n <= self.exact_limit]
        yield from zip(exact, _predict(exact, inputs, {}), strict=True)
        known: KnownFeatures = {}
        if len(sizes) > len(exact) + 1:
            known = {each.features: each.features(self.scaling(inputs)) for each in self.models}
        for belief in beliefs:
            yield belief, _predict([belief], inputs, known)[0]

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, feature]`, float32; inner products approximate the prior covariance."""
        return self.feature_map(self.scaling(inputs))

    def _beliefs(
        self, examples: Examples, sizes: Sequence[int], rngs: Sequence[np.random.Generator]
    ) -> Iterator["CalibratedBelief"]:
        examples = examples[: max(sizes, default=0)]
        hashes = np.empty(len(examples), dtype=np.int64)
        for rows in row_chunks(len(examples), len(self.scaling.centre)):
            hashes[rows] = signatures(self.scaling(examples.inputs[rows]))
        for n, regression in zip(sizes, self._regressions(examples, sizes, rngs), strict=True):
            subset = examples[:n]
            # Until two labels differ, nothing ties labels to inputs.
            if len(np.unique(subset.labels)) < 2:
                yield CalibratedBelief(self, subset)
            else:
                fitted = Predictor.fit(regression, subset, hashes[:n], memorises=self.memorises)
                yield CalibratedBelief(self, subset, *fitted)

    def _regressions(
        self, examples: Examples, sizes: Sequence[int], rngs: Sequence[np.random.Generator]
    ) -> Iterator[Regression]:
        small = [n for n in sizes if n <= self.exact_limit]
        if small:
            first = examples[: small[-1]]
            yield from exact_regressions(
                self.processes, self.scaling(first.inputs), first.labels, first.n_classes, small
            )
        if large := sizes[len(small) :]:
            yield from feature_regressions(
                self.models,
                self.scaling(examples.inputs),
                examples.labels,
                examples.n_classes,
                large,
                rngs[len(small) :],
            )


@dataclass(frozen=True, eq=False)
class CalibratedBelief:
    """The posterior of a `CalibratedAgent`; without a predictor, the Dirichlet marginal."""

    agent: CalibratedAgent
    examples: Examples
    predictor: Predictor | None = None
    validation: Validation | None = None

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        return self.portable().log_predictive(inputs)

    def portable(self) -> "Predictive":
        """The predictive alone."""
        marginal = log_marginal(self.examples.labels, self.examples.n_classes)
        return Predictive(self.agent.scaling, marginal, self.predictor)

    def sample(self, n: int, rng: np.random.Generator, /) -> FeatureDraws:
        """`n` fixed functions whose mean is near the predictive."""
        shape = (n, self.examples.n_classes)
        return FeatureDraws.sample(self, self.agent, self.examples.inputs, shape, rng)

    def held_out(self) -> tuple[Ints, Floats]:
        """The examples that were held out with their groups, and log-probabilities for each."""
        if self.predictor is not None and self.validation is not None:
            return self.predictor.held_out(self.validation)
        others = log_marginal(self.examples.labels[1:], self.examples.n_classes)
        return np.arange(len(self.examples)), np.tile(others, (len(self.examples), 1))


@plain("gp.predictive")
@dataclass(frozen=True, eq=False)
class Predictive:
    """What a `CalibratedBelief` predicts; without a predictor, the marginal."""

    scaling: Scaling
    log_marginal: Floats
    predictor: Predictor | None

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        predictive = np.tile(self.log_marginal, (len(inputs), 1))
        if (predictor := self.predictor) is not None:
            for rows in row_chunks(len(inputs), BASIS_WIDTH):
                # BLAS sums in an order that depends on the batch, and float32 would show it.
                scaled = self.scaling(inputs[rows]).astype(np.float64)
                basis = predictor.scorer.basis(scaled, {})
                predictive[rows] = predictor.log_predictive(basis, signatures(scaled))
        return predictive

    def coefficients(self) -> tuple[Floats, Floats] | None:
        """The logits' weights, `[feature, label]`, and bias, if they are affine in the input."""
        width, predictor = len(self.scaling.centre), self.predictor
        if predictor is None:
            return np.zeros((width, len(self.log_marginal))), self.log_marginal
        if predictor.memorises:
            return None
        scores = predictor.scorer.scores(predictor.scorer.basis(np.eye(width + 1, width), {}))
        logits = predictor.for_new.logits(scores, self.log_marginal)
        weights = self.scaling.factor[:, None] * (logits[:-1] - logits[-1])
        return weights, logits[-1] - self.scaling.centre @ weights


def _predict(
    beliefs: Sequence[CalibratedBelief], inputs: NDArray[Any], known: KnownFeatures
) -> list[Floats]:
    """Each belief's predictive. They are from one regression's prefixes, so they share a basis."""
    predictives = [
        np.tile(log_marginal(each.examples.labels, each.examples.n_classes), (len(inputs), 1))
        for each in beliefs
    ]
    informed = [
        (belief.predictor, predictive)
        for belief, predictive in zip(beliefs, predictives, strict=True)
        if belief.predictor is not None
    ]
    if informed:
        for rows in row_chunks(len(inputs), BASIS_WIDTH):
            scaled = beliefs[0].agent.scaling(inputs[rows])
            known_here = {each: features[rows] for each, features in known.items()}
            basis, hashes = informed[0][0].scorer.basis(scaled, known_here), signatures(scaled)
            for predictor, predictive in informed:
                predictive[rows] = predictor.log_predictive(basis, hashes)
    return predictives
