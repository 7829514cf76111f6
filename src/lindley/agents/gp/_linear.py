"""The experts that are linear in the input: ridge regression, and softmax regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from lindley.agents.gp._exact import Process, exact_fits
from lindley.agents.gp._experts import Fit, Points, Stage, bagged
from lindley.agents.gp._kernels import (
    Kernel,
    NystromFeatures,
    affine_features,
)
from lindley.agents.gp._softmax import SCORE_PER_LOGIT, SoftmaxProblem
from lindley.agents.gp._weight_space import growing_sums, weight_space_fits
from lindley.core.arrays import Floats, Ints
from lindley.core.threads import one_thread, threads_for
from lindley.core.values import plain

_LINEAR = Kernel(linear=1.0)


@plain("gp.affine")
@dataclass(frozen=True, eq=False)
class AffineScorer:
    """`weights`, `[regression, feature, output]`, and `bias`, `[regression, 1, output]`."""

    weights: Floats
    bias: Floats

    @classmethod
    def through_zero(cls, weights: Floats) -> Self:
        """The scorer without a bias."""
        return cls(weights, np.zeros_like(weights[:, :1]))

    @classmethod
    def average(cls, scorers: Sequence[Self]) -> Self:
        """The scorer that gives the mean of their scores."""
        weights, biases = zip(*((each.weights, each.bias) for each in scorers), strict=True)
        return cls(np.mean(weights, axis=0), np.mean(biases, axis=0))

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[regression, example, output]`."""
        with threads_for(len(points) * self.weights.size):
            return points.scaled @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Subspace:
    """Where weights lie once examples are many: anywhere, or in the span of the landmarks.

    Attributes:
        landmarks: Scaled training inputs.
        limit: Wider inputs than this are projected on the landmarks.
        exact_limit: Such inputs are projected only beyond this many examples.
    """

    landmarks: Floats
    limit: int
    exact_limit: int

    @property
    def is_whole(self) -> bool:
        """Whether it is the space of the inputs."""
        return bool(self.landmarks.shape[1] <= self.limit)

    def suits(self, n_examples: int) -> bool:
        """Whether to fit a weight for each of its dimensions, and not for each example."""
        outnumbered = self.is_whole and n_examples > self.landmarks.shape[1]
        return outnumbered or n_examples > self.exact_limit

    def coordinates(self, points: Points) -> Floats:
        """`[example, dimension]`."""
        return points.scaled if self.is_whole else points.scaled @ self._basis

    def embedded(self, weights: Floats) -> Floats:
        """Weights for the inputs, from those for the coordinates."""
        return weights if self.is_whole else self._basis @ weights

    def features(self, points: Points) -> Floats:
        """The coordinates and a constant."""
        return affine_features(self.coordinates(points))

    @cached_property
    def _basis(self) -> Floats:
        return self.landmarks.T @ NystromFeatures(_LINEAR, Points.of(self.landmarks)).whitening


@dataclass(frozen=True, eq=False)
class Ridge:
    """Processes with the linear kernel, one for each of `noises`, solved in the cheaper form."""

    noises: tuple[float, ...]
    shares: tuple[float, ...]
    subspace: Subspace

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`."""
        few = [stage for stage in stages if not self.subspace.suits(stage.n)]
        processes = [Process(_LINEAR, noise) for noise in self.noises]
        for dual, left_out in exact_fits(processes, points, targets, few):
            with one_thread():
                weights = dual.points.scaled.T @ dual.weights
            yield Fit(AffineScorer.through_zero(weights), left_out)
        if many := stages[len(few) :]:
            space = self.subspace
            solved = weight_space_fits(space.coordinates, self.noises, points, targets, many)
            for own, left_out in solved:
                yield Fit(AffineScorer.through_zero(space.embedded(own)), left_out)


@dataclass(frozen=True, eq=False)
class Softmax:
    """Softmax regression on one-hot targets, whose weights have the prior precision `penalty`."""

    penalty: float
    shares: tuple[float]
    subspace: Subspace

    def fits(
        self, points: Points, targets: Floats, stages: Sequence[Stage], /
    ) -> Iterator[Fit | None]:
        """A fit for each of `stages`."""
        few = [stage for stage in stages if not self.subspace.suits(stage.n)]
        for stage in few:  # The best weights lie in the span of the examples, which is smaller.
            span = Subspace(points.scaled[: stage.n][: self.subspace.limit], limit=0, exact_limit=0)
            yield from self._within(span, points[: stage.n], targets, [stage])
        if many := stages[len(few) :]:
            yield from self._within(self.subspace, points, targets, many)

    def _within(
        self, subspace: Subspace, points: Points, targets: Floats, stages: Sequence[Stage]
    ) -> Iterator[Fit | None]:
        def learn(problem: SoftmaxProblem, rows: Ints) -> AffineScorer:
            weights = SCORE_PER_LOGIT * problem.weights(rows)[None]
            return AffineScorer(subspace.embedded(weights[:, :-1]), weights[:, -1:])

        features = subspace.features(points)
        sums = growing_sums(subspace.features, points, targets, stages)
        for stage, (gram, _) in zip(stages, sums, strict=True):
            problem = SoftmaxProblem(features, targets, gram, self.penalty)
            yield bagged(partial(learn, problem), AffineScorer.average, points, stage)
