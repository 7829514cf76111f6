"""Plain softmax regression, as a second opinion on labels.

`GP` and `Linear` do not tell small probabilities apart, which costs them no accuracy. But with many
classes that is what parts a label that is merely unlikely from one that is absurd.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from lindley.agents.gp._calibrated import CalibratedAgent, one_hot_labels
from lindley.agents.gp._settings import Linear
from lindley.agents.gp._softmax import SoftmaxProblem
from lindley.core.arrays import Floats
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal

# A strong penalty keeps wrong labels from being fitted, and more steps rank them no better.
_PENALTY, _STEPS = 2.0, 8


@dataclass(frozen=True, eq=False)
class Logistic:
    """An agent on the features of `linear`. Its probabilities are not calibrated."""

    linear: CalibratedAgent

    @classmethod
    def on(cls, inputs: NDArray[Any], rng: np.random.Generator) -> Self:
        """The agent, with its label-free steps fitted on `inputs`."""
        return cls(Linear().adapt(inputs, rng))

    def observe(self, examples: Examples, rng: np.random.Generator, /) -> "_LogisticBelief":
        """The most probable weights after `examples`."""
        features = self.linear.features(examples.inputs)
        one_hot = one_hot_labels(examples)
        gram = (features.T @ features).astype(np.float64)
        problem = SoftmaxProblem(features, one_hot, gram, _PENALTY)
        weights = problem.weights(np.arange(len(examples)), _STEPS)
        offset = log_marginal(examples.labels, examples.n_classes)
        return _LogisticBelief(self.linear, weights, offset)


@dataclass(frozen=True, eq=False)
class _LogisticBelief:
    linear: CalibratedAgent
    weights: Floats
    offset: Floats

    def log_predictive(self, inputs: NDArray[Any], /) -> Floats:
        logits = self.linear.features(inputs) @ self.weights + self.offset
        return np.asarray(log_softmax(logits, axis=1))
