"""The expert that learns its own features, which pays once there are very many labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from lindley.agents.gp._experts import Fit, Points, Stage, fixed_rng
from lindley.agents.gp._panel import MOST_LEFT_OUT
from lindley.agents.gp._softmax import SCORE_PER_LOGIT
from lindley.core.arrays import Floats, Ints
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.threads import in_parallel, one_thread
from lindley.core.values import plain

# Three epochs at this width cost no more than the landmarks. Nothing stops them early, so dropout
# guards against overfitting.
_WIDTH, _DROPOUT = 384, 0.2
_EPOCHS, _BATCH_SIZE, _FIRST_STEP_SIZE = 3, 256, 2e-3
# Adam's usual settings, with a shorter memory for so few steps.
_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.99, 1e-6


@plain("gp.network")
@dataclass(frozen=True, eq=False)
class NetworkScorer:
    """`relu(input @ inner + bias) @ outer`."""

    inner: Floats
    bias: Floats
    outer: Floats

    def __call__(self, points: Points, /) -> Floats:
        """Scores, `[1, example, output]`."""
        return np.asarray(np.maximum(points.scaled @ self.inner + self.bias, 0) @ self.outer)[None]


@dataclass(frozen=True)
class Network:
    """A softmax on one hidden layer, for one-hot targets and at least `fewest` examples.

    It never learns from the examples that it scores, which from then on are at most half.
    """

    fewest: int = 2 * MOST_LEFT_OUT + 1
    shares: tuple[float] = (1.0,)

    def fits(
        self, points: Points, targets: Floats, stages: Sequence[Stage], /
    ) -> Iterator[Fit | None]:
        """A fit for each of `stages` that is large enough."""
        large = [stage for stage in stages if stage.n >= self.fewest]
        yield from [None] * (len(stages) - len(large))
        # A network's products are too small to share among cores, so each core trains its own.
        with in_parallel(partial(_fit, points, targets), large) as trained:
            fits = list(trained)
        yield from fits


def _fit(points: Points, one_hot: Floats, stage: Stage) -> Fit:
    kept = [~np.isin(out.blocks, out.blocks[out.rows]) for out in stage.hold_outs]
    scorers = [
        _train(points.scaled, one_hot, np.flatnonzero(each))
        for each in kept or [np.ones(stage.n, bool)]
    ]
    pairs = zip(scorers, stage.hold_outs, strict=False)
    return Fit(scorers[0], [scorer(points[out.rows]) for scorer, out in pairs])


@one_thread()
def _train(scaled: Floats, one_hot: Floats, rows: Ints) -> NetworkScorer:
    """The step size falls to 0 in a straight line, so no validation must say when to stop."""
    rng, n_features = fixed_rng(), scaled.shape[1]
    offset = log_dirichlet_predictive(one_hot[rows].sum(axis=0)).astype(np.float32)
    # A scaled row has a norm of about 1, and Adam's step size suits features of about 1.
    gain = math.sqrt(n_features)
    inner = rng.standard_normal((n_features, _WIDTH), np.float32) / gain
    bias, outer = np.zeros(_WIDTH, np.float32), np.zeros((_WIDTH, len(offset)), np.float32)
    optimisers = [_Adam(each) for each in (inner, bias, outer)]
    order = np.concatenate([rng.permutation(rows) for _ in range(_EPOCHS)])
    for start in range(0, len(order), _BATCH_SIZE):
        batch = order[start : start + _BATCH_SIZE]
        inputs = gain * scaled[batch]
        units = inputs @ inner + bias
        passes = (units > 0) & (rng.random(units.shape, np.float32) >= _DROPOUT)
        gate = passes / np.float32(1 - _DROPOUT)
        units *= gate
        # The floor keeps subnormal numbers, which are very slow, out of the products below.
        by_logit = softmax(units @ outer + offset, axis=1).clip(min=1e-12) - one_hot[batch]
        by_unit = (by_logit @ outer.T) * gate
        gradients = (inputs.T @ by_unit, by_unit.sum(axis=0), units.T @ by_logit)
        for optimiser, gradient in zip(optimisers, gradients, strict=True):
            optimiser.step(gradient, _FIRST_STEP_SIZE * (1 - start / len(order)))
    return NetworkScorer(gain * inner, bias, SCORE_PER_LOGIT * outer)


class _Adam:
    """Changes `weights` in place (Kingma & Ba 2015)."""

    def __init__(self, weights: Floats) -> None:
        self._weights, self._n_steps = weights, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Floats, size: float) -> None:
        """Descend `gradient`, which is overwritten."""
        self._n_steps += 1
        # Both moments are kept as plain discounted sums, which saves passes over them.
        self._mean *= _MOMENTUM
        self._mean += gradient
        self._square *= _MEMORY
        self._square += np.square(gradient, out=gradient)
        n_means, n_squares = (
            (1 - rate**self._n_steps) / (1 - rate) for rate in (_MOMENTUM, _MEMORY)
        )
        change = np.sqrt(self._square, out=gradient)
        change += _EPSILON
        np.divide(self._mean, change, out=change)
        change *= size * math.sqrt(n_squares) / n_means
        self._weights -= change
