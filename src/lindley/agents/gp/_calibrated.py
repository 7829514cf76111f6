"""An adapted `GP` or `Linear`, and its beliefs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._blocks import MinorBlock, block_factors
from lindley.agents.gp._calibration import calibrate
from lindley.agents.gp._copies import signatures
from lindley.agents.gp._draws import FeatureDraws
from lindley.agents.gp._experts import Expert, Points
from lindley.agents.gp._numbers import CalibratedNumberBelief, for_numbers, observe_numbers
from lindley.agents.gp._panel import LeftOut, fit_panels
from lindley.agents.gp._pool import PoolFeatures
from lindley.agents.gp._predictor import Predictive, Predictor, View
from lindley.agents.gp._tags import CalibratedTagBelief, observe_tags
from lindley.core.arrays import Floats, Ints
from lindley.core.examples import Examples
from lindley.core.label_types import CLASSES
from lindley.core.marginal import log_dirichlet_predictive, log_marginal
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.scaling import RobustScaling

if TYPE_CHECKING:
    from lindley.agents.gp._settings import Settings


@dataclass(frozen=True, eq=False)
class Prior:
    """What an agent believes before any label.

    Attributes:
        view: Turns inputs into points.
        for_few: The experts that it weighs, up to the settings' `exact_limit` examples.
        for_many: Those that it weighs beyond.
        features: Those of the one regression that stands for all in draws and selection.
        noise: That regression's noise variance.
    """

    view: View
    for_few: tuple[Expert, ...]
    for_many: tuple[Expert, ...]
    features: Callable[[Points], Floats]
    noise: float


@dataclass(frozen=True, eq=False)
class CalibratedAgent:
    """An agent whose label-free steps are fixed.

    Attributes:
        settings: `GP` or `Linear`.
        scaling: That of the inputs.
        sample: Distinct scaled training inputs, in random order.
        n_inputs: How many training inputs there are, labelled or not.
        minor_block: If the inputs are two blocks of features, the one of which less is expected.
        has_pool: Whether it learns from the clusters of the training inputs.
        is_private: Whether its beliefs must hold no training row.
    """

    settings: "Settings"
    scaling: RobustScaling
    sample: Floats
    n_inputs: int
    minor_block: slice | None = None
    has_pool: bool = False
    is_private: bool = False

    @property
    def noise(self) -> float:
        """The noise variance of the regression on `features`."""
        return self._without_pool.noise

    @property
    def fewest_copies(self) -> int:
        """How often an input must occur for a belief to keep its hash."""
        return FEWEST_ROWS if self.is_private else 1

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, feature]`, float32; inner products approximate the prior covariance."""
        prior = self._prior_for(0)
        return prior.features(prior.view(inputs))

    def in_blocks(self, minor_block: slice, /) -> Self:
        """The same agent, which weighs the features of `minor_block` against the others."""
        if self.minor_block:
            return self
        factors, inner = block_factors(self.sample, minor_block), self.scaling.inner
        scaling = replace(self.scaling, inner=replace(inner, factor=inner.factor * factors))
        return replace(self, scaling=scaling, sample=self.sample * factors, minor_block=minor_block)

    def with_pool(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> Self:
        """The same agent, with one more expert that knows the clusters of `inputs`.

        Clusters are not linear in the input, so `Linear` stays as it is.
        """
        if self.has_pool or self.settings._is_affine:
            return self
        sample = sample_of(inputs, self.scaling, self.settings.n_landmarks, rng)
        return replace(self, sample=sample, n_inputs=len(inputs), has_pool=True)

    def private(self) -> "CalibratedAgent":
        """The same agent, whose beliefs hold no training row and no cell of one."""
        return self if self.is_private else self._private

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "CalibratedBelief":
        """The belief after `examples`."""
        return next(self._beliefs(examples, [len(examples)]))

    def observe_numbers(
        self, examples: Examples, rng: np.random.Generator, /
    ) -> CalibratedNumberBelief:
        """The belief after `examples`, whose labels are numbers."""
        view, experts = self._experts_for(len(examples))
        is_affine = self.settings._is_affine
        return observe_numbers(
            for_numbers(experts), view, examples, is_affine=is_affine, is_private=self.is_private
        )

    def observe_tags(self, examples: Examples, rng: np.random.Generator, /) -> CalibratedTagBelief:
        """The belief after `examples`, whose labels are sets of tags."""
        view, experts = self._experts_for(len(examples))
        return observe_tags(
            experts, view, examples, self.fewest_copies, is_affine=self.settings._is_affine
        )

    def observe_nested(
        self,
        examples: Examples,
        sizes: Sequence[int],
        inputs: NDArray[Any],
        rngs: Sequence[np.random.Generator],
        /,
    ) -> Iterator[tuple["CalibratedBelief", Floats]]:
        """The belief after the first n examples, for each rising size, and its predictive."""
        for (view, _), alike in groupby(sizes, self._experts_for):
            points = view(inputs)
            for belief in self._beliefs(examples, list(alike)):
                # A curve reads only sums of losses, for which float32 is enough.
                yield replace(belief, precise=False), belief.predictive.roughly(points)

    def _beliefs(self, examples: Examples, sizes: Sequence[int]) -> Iterator["CalibratedBelief"]:
        """For sizes that have the same experts."""
        view, experts = self._experts_for(sizes[0])
        examples = examples[: sizes[-1]]
        points, one_hot = view(examples.inputs), one_hot_labels(examples)
        # Until two labels differ, and two inputs, nothing ties labels to inputs.
        n_alike = max(_n_like_the_first(examples.labels), _n_like_the_first(points.hashes))
        n_blind = sum(n <= n_alike for n in sizes)
        panels = fit_panels(
            experts, points, one_hot, examples.blocks, sizes[n_blind:], self.fewest_copies
        )
        for step, n in enumerate(sizes):
            blind = Predictive(view, log_marginal(examples.labels[:n], examples.n_classes))
            if step < n_blind:
                yield CalibratedBelief(self, examples[:n], blind)
                continue
            fitted, affine = next(panels), self.settings._is_affine
            calibrated = partial(
                calibrate, one_hot=one_hot[:n], shares=fitted.shares, affine=affine
            )
            predictor = Predictor.fit(fitted, calibrated)
            yield CalibratedBelief(
                self, examples[:n], replace(blind, predictor=predictor), fitted.seen
            )

    def _experts_for(self, n_labels: int) -> tuple[View, tuple[Expert, ...]]:
        prior = self._prior_for(n_labels)
        experts = prior.for_few if n_labels <= self.settings.exact_limit else prior.for_many
        return prior.view, experts

    def _prior_for(self, n_labels: int) -> Prior:
        """Once most rows have a label, the others add nothing, and are not worth clustering."""
        is_pooled = self.has_pool and 2 * n_labels < self.n_inputs
        return self._with_pool if is_pooled else self._without_pool

    @cached_property
    def _without_pool(self) -> Prior:
        return self._prior(View(self.scaling))

    @cached_property
    def _with_pool(self) -> Prior:
        # Anchors of two rows give better picks than those of five, by two points among 77 classes.
        pool = PoolFeatures.fit(self.sample, FEWEST_ROWS if self.is_private else 2)
        return self._prior(View(self.scaling, pool))

    @cached_property
    def _private(self) -> "CalibratedAgent":
        """It is kept, so that every round of labels finds its landmarks ready."""
        return replace(self, scaling=self.scaling.rounded(), is_private=True)

    def _prior(self, view: View) -> Prior:
        prior = self.settings._prior(self, view)
        extra = (MinorBlock(self.minor_block, self.sample),) if self.minor_block else ()
        return replace(prior, for_few=prior.for_few + extra, for_many=prior.for_many + extra)


@dataclass(frozen=True, eq=False)
class CalibratedBelief:
    """The posterior of a `CalibratedAgent`, with the experts' scores of its `left_out` examples."""

    agent: CalibratedAgent
    examples: Examples
    predictive: Predictive
    left_out: LeftOut | None = None
    precise: bool = True

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        """Log-probabilities, `[example, label]`."""
        return self.predictive.log_predictive(inputs, precise=self.precise)

    def portable(self) -> Predictive:
        """The predictive alone."""
        return self.predictive

    def sample(self, n: int, rng: np.random.Generator, /) -> FeatureDraws:
        """`n` fixed functions whose mean is near the predictive."""
        shape = (n, self.examples.n_classes)
        return FeatureDraws.sample(self, self.agent, self.examples.inputs, shape, rng)

    def held_out(self) -> tuple[Ints, Floats]:
        """The examples that were held out with their groups, and log-probabilities for each."""
        one_hot, predictor = one_hot_labels(self.examples), self.predictive.predictor
        if predictor is None or self.left_out is None:
            return np.arange(len(one_hot)), log_dirichlet_predictive(one_hot.sum(axis=0) - one_hot)
        out = self.left_out.hold_out
        marginal = log_dirichlet_predictive(out.sums_outside(one_hot))
        return out.rows, predictor.held_out(self.left_out, marginal, one_hot)


def one_hot_labels(examples: Examples) -> Floats:
    """`[example, label]`, float32."""
    return CLASSES.targets(examples.labels, examples.n_classes)


def sample_of(
    inputs: NDArray[Any], scaling: RobustScaling, n_landmarks: int, rng: np.random.Generator
) -> Floats:
    """Distinct scaled inputs in random order, enough for so many landmarks."""
    sample = scaling(inputs[rng.permutation(len(inputs))[: FEWEST_ROWS * n_landmarks]])
    return sample[np.sort(np.unique(signatures(sample), return_index=True)[1])]


def _n_like_the_first(values: Ints) -> int:
    return int(np.append(values != values[:1], True).argmax())
