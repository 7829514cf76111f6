"""Bayesian linear regression, which stands in for a `Featured` agent where speed matters."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import inv

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.protocols import Featured
from lindley.core.threads import one_thread

OfRows: TypeAlias = Callable[[Ints], Floats]
"""Gives `[row, column]` for the rows asked, so that those of all rows are never held at once."""


@dataclass(frozen=True, eq=False)
class Regression:
    """The posterior over weights that have a standard normal prior.

    Attributes:
        noise: The variance of an output, given the weights.
        gram: `[feature, feature]`, the sum of the outer products of the rows' features.
        moment: `[feature, output]`, the sum of the products of their features and outputs.
    """

    noise: float
    gram: Floats
    moment: Floats

    @classmethod
    def fit(cls, features: OfRows, outputs: OfRows, rows: Ints, noise: float) -> Self:
        """The posterior after `rows`."""
        width, n_outputs = features(rows[:0]).shape[1], outputs(rows[:0]).shape[1]
        prior = cls(noise, np.zeros((width, width)), np.zeros((width, n_outputs)))
        return prior.after(features, outputs, rows)

    def after(self, features: OfRows, outputs: OfRows, rows: Ints) -> Self:
        """The posterior after further `rows`."""
        gram, moment = self.gram.copy(), self.moment.copy()
        for chunk in row_chunks(len(rows), sum(moment.shape)):
            own = features(rows[chunk]).astype(np.float64)
            gram += own.T @ own
            moment += own.T @ outputs(rows[chunk])
        return replace(self, gram=gram, moment=moment)

    @cached_property
    def covariance(self) -> Floats:
        """`[feature, feature]`, the same for every output."""
        with one_thread():
            return np.asarray(inv(np.eye(len(self.gram)) + self.gram / self.noise))

    @cached_property
    def weights(self) -> Floats:
        """The posterior mean, `[feature, output]`."""
        return self.covariance @ self.moment / self.noise


def features_of(agent: Featured, inputs: NDArray[Any]) -> OfRows:
    """The agent's features, in float32, for rows of `inputs`, which it reads a part at a time."""
    width = agent.features(inputs[:1]).shape[1]

    def features(rows: Ints) -> Floats:
        found = np.empty((len(rows), width), dtype=np.float32)
        for chunk in row_chunks(len(rows), max(width, inputs[:1].size)):
            found[chunk] = agent.features(inputs[rows[chunk]])
        return found

    return features
