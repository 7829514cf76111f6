"""An adapted `GP` or `Linear`, and its beliefs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lindley.agents.gp._blocks import MinorBlock, block_factors
from lindley.agents.gp._draws import FeatureDraws
from lindley.agents.gp._experts import Expert, Points
from lindley.agents.gp._numbers import CalibratedNumberBelief, for_numbers, observe_numbers
from lindley.agents.gp._panel import LeftOut, fit_panels
from lindley.agents.gp._pool import POOL_SAMPLE, PoolFeatures
from lindley.agents.gp._predictor import Predictive, Predictor, View, predict_nested
from lindley.agents.gp._processes import Processes
from lindley.core.arrays import Floats, Ints
from lindley.core.examples import Examples
from lindley.core.marginal import log_dirichlet_predictive, log_marginal


@dataclass(frozen=True, eq=False)
class Prior:
    """What an agent believes before any label.

    Attributes:
        experts: The regressions that it weighs.
        features: Those of the one regression that stands for all in draws and selection.
        noise: That regression's noise variance.
    """

    experts: tuple[Expert, ...]
    features: Callable[[Points], Floats]
    noise: float


class Settings(Protocol):
    """What tells `GP` and `Linear` apart."""

    @property
    def exact_limit(self) -> int:
        """The most examples that are fitted exactly."""
        ...

    @property
    def _is_affine(self) -> bool: ...

    def _prior(self, view: View, sample: Floats) -> Prior: ...


@dataclass(frozen=True, eq=False)
class CalibratedAgent:
    """An agent whose label-free steps are fixed.

    Attributes:
        settings: `GP` or `Linear`.
        view: Turns inputs into points.
        sample: Distinct scaled training inputs, in random order.
        minor_block: If the inputs are two blocks of features, the one of which less is expected.
        prepared: The prior of the settings, if some of its work has been done ahead.
    """

    settings: Settings
    view: View
    sample: Floats
    minor_block: slice | None = None
    prepared: Prior | None = None

    @cached_property
    def prior(self) -> Prior:
        """The experts, and the features."""
        if self.prepared:
            return self.prepared
        prior = self.settings._prior(self.view, self.sample)
        of_blocks = (MinorBlock(self.minor_block, self.sample),) if self.minor_block else ()
        return replace(prior, experts=prior.experts + of_blocks)

    @property
    def noise(self) -> float:
        """The noise variance of the regression on `features`."""
        return self.prior.noise

    def features(self, inputs: NDArray[Any], /) -> Floats:
        """`[example, feature]`, float32; inner products approximate the prior covariance."""
        return self.prior.features(self.view(inputs))

    def in_blocks(self, minor_block: slice, /) -> Self:
        """The same agent, which weighs the features of `minor_block` against the others."""
        if self.minor_block or self.view.pool is not None:
            return self
        factors, scaling = block_factors(self.sample, minor_block), self.view.scaling
        inner = replace(scaling.inner, factor=scaling.inner.factor * factors)
        view = View(replace(scaling, inner=inner))
        return replace(self, view=view, sample=self.sample * factors, minor_block=minor_block)

    def with_pool(self, inputs: NDArray[Any], rng: np.random.Generator, /) -> Self:
        """The same agent, with one more expert that knows the clusters of `inputs`.

        Clusters are not linear in the input, so `Linear` stays as it is.
        """
        if self.view.pool is not None or self.settings._is_affine:
            return self
        sample = self.view.scaling(inputs[np.sort(rng.permutation(len(inputs))[:POOL_SAMPLE])])
        view = replace(self.view, pool=PoolFeatures.fit(sample, rng))
        return replace(self, view=view, prepared=None)

    def expecting(self, inputs: Sequence[NDArray[Any]], n_labels: int, /) -> Self:
        """The same agent, with the landmarks' features ready for as many of `inputs` as fit."""

        def prepared(expert: Expert) -> Expert:
            if not isinstance(expert, Processes) or n_labels <= expert.exact_limit:
                return expert
            points = self.view(_first_rows(inputs, expert.long_range.room))
            return replace(expert, long_range=expert.long_range.remembering(points))

        experts = tuple(map(prepared, self.prior.experts))
        return replace(self, prepared=replace(self.prior, experts=experts))

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "CalibratedBelief":
        """The belief after `examples`."""
        return next(self._beliefs(examples, [len(examples)]))

    def observe_numbers(
        self, examples: Examples, rng: np.random.Generator, /
    ) -> CalibratedNumberBelief:
        """The belief after `examples`, whose labels are numbers."""
        experts, is_affine = for_numbers(self.prior.experts), self.settings._is_affine
        return observe_numbers(experts, self.view, examples, is_affine=is_affine)

    def observe_nested(
        self,
        examples: Examples,
        sizes: Sequence[int],
        inputs: NDArray[Any],
        rngs: Sequence[np.random.Generator],
        /,
    ) -> Iterator[tuple["CalibratedBelief", Floats]]:
        """The belief after the first n examples, for each rising size, and its predictive."""
        # A curve reads only sums of losses, for which float32 is enough.
        beliefs = (replace(each, precise=False) for each in self._beliefs(examples, sizes))
        points = self.view(inputs)
        if exact := [next(beliefs) for n in sizes if n <= self.settings.exact_limit]:
            predictives = predict_nested([each.predictive for each in exact], points)
            while exact:  # Each is let go, to leave room for the larger fits.
                yield exact.pop(0), predictives.pop(0)
        for belief in beliefs:
            yield belief, predict_nested([belief.predictive], points)[0]

    def _beliefs(self, examples: Examples, sizes: Sequence[int]) -> Iterator["CalibratedBelief"]:
        examples = examples[: max(sizes, default=0)]
        points, one_hot = self.view(examples.inputs), one_hot_labels(examples)
        # Until two labels differ, and two inputs, nothing ties labels to inputs.
        n_alike = max(_n_like_the_first(examples.labels), _n_like_the_first(points.hashes))
        n_blind = sum(n <= n_alike for n in sizes)
        panels = fit_panels(self.prior.experts, points, one_hot, examples.blocks, sizes[n_blind:])
        for step, n in enumerate(sizes):
            blind = Predictive(self.view, log_marginal(examples.labels[:n], examples.n_classes))
            if step < n_blind:
                yield CalibratedBelief(self, examples[:n], blind)
                continue
            fitted, affine = next(panels), self.settings._is_affine
            predictor = Predictor.fit(fitted, one_hot[:n], points.hashes[:n], affine=affine)
            yield CalibratedBelief(
                self, examples[:n], replace(blind, predictor=predictor), fitted.seen
            )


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
        return self.left_out.hold_out.rows, predictor.held_out(self.left_out, one_hot)


def one_hot_labels(examples: Examples) -> Floats:
    """`[example, label]`, float32."""
    return np.asarray(examples.labels[:, None] == np.arange(examples.n_classes), dtype=np.float32)


def _first_rows(arrays: Sequence[NDArray[Any]], n_rows: int) -> NDArray[Any]:
    starts = accumulate(map(len, arrays), initial=0)
    return np.vstack(
        [each[: max(n_rows - at, 0)] for each, at in zip(arrays, starts, strict=False)]
    )


def _n_like_the_first(values: Ints) -> int:
    return int(np.append(values != values[:1], True).argmax())
