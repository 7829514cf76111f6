"""An expert that learns its own features, which pays once there are tens of thousands of labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from lindley.core.arrays import Floats, Ints
from lindley.core.marginal import log_dirichlet_predictive
from lindley.core.threads import one_thread
from lindley.core.values import plain

_BATCH_SIZE = 256
_MOMENTUM, _MEMORY, _EPSILON = 0.9, 0.99, 1e-6


@plain("gp.units")
@dataclass(frozen=True, eq=False)
class Units:
    """ReLU units, with `weights` as `[feature, unit]`."""

    weights: Floats
    bias: Floats

    def __call__(self, scaled: Floats) -> Floats:
        """`[example, unit]`."""
        return np.maximum(scaled @ self.weights + self.bias, 0)


@dataclass(frozen=True)
class HiddenLayer:
    """A softmax on one layer of ReLU units with dropout, trained by Adam.

    Attributes:
        width: The number of units.
        epochs: The passes over the examples.
        learning_rate: The first step size. It falls to 0 in a straight line, so that no validation
            is needed to say when to stop.
        dropout: The share of units that each example lacks in a step.
    """

    width: int = 384
    epochs: int = 3
    learning_rate: float = 2e-3
    dropout: float = 0.2

    @one_thread()
    def fit(
        self, scaled: Floats, one_hot: Floats, rng: np.random.Generator
    ) -> tuple[Units, Floats]:
        """The units, and the weights `[unit, label]` of logits to add to the log marginal.

        A row of `one_hot`, `[example, label]`, that is all zeros takes no part.
        """
        rows, n_features = np.flatnonzero(one_hot.any(axis=1)), scaled.shape[1]
        offset = log_dirichlet_predictive(one_hot.sum(axis=0)).astype(np.float32)
        # A scaled row has a norm of about 1, and Adam's step size suits features of about 1.
        gain = math.sqrt(n_features)
        inner = rng.standard_normal((n_features, self.width), np.float32) / gain
        bias = np.zeros(self.width, np.float32)
        outer = np.zeros((self.width, one_hot.shape[1]), np.float32)
        optimisers = [_Adam(each) for each in (inner, bias, outer)]
        n_steps = self.epochs * math.ceil(len(rows) / _BATCH_SIZE)
        for step, batch in enumerate(self._batches(rows, rng)):
            inputs = gain * scaled[batch]
            units = inputs @ inner + bias
            passes = (units > 0) & (rng.random(units.shape, np.float32) >= self.dropout)
            gate = passes / np.float32(1 - self.dropout)
            units *= gate
            # The floor keeps subnormal numbers, which are very slow, out of the products below.
            by_logit = softmax(units @ outer + offset, axis=1).clip(min=1e-12) - one_hot[batch]
            by_unit = (by_logit @ outer.T) * gate
            gradients = (inputs.T @ by_unit, by_unit.sum(axis=0), units.T @ by_logit)
            for optimiser, gradient in zip(optimisers, gradients, strict=True):
                optimiser.step(gradient, self.learning_rate * (1 - step / n_steps))
        inner *= gain
        return Units(inner, bias), outer

    def _batches(self, rows: Ints, rng: np.random.Generator) -> Iterator[Ints]:
        for _ in range(self.epochs):
            yield from np.array_split(rng.permutation(rows), math.ceil(len(rows) / _BATCH_SIZE))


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
