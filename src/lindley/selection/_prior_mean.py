"""What an agent expects before any label, as the prior mean of the regression that picks rows."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.examples import UNLABELLED, Examples, among_classes
from lindley.core.protocols import Belief, Featured, HasPriors
from lindley.core.seeds import stream
from lindley.selection._regression import OnlineRegression

# The trust before any label, and for how many labels on sure guesses that counts.
_TRUST, _FIRMNESS = 0.7, 3.0
# In doubt, the prior counts in full among so many classes, and with fewer by their logarithm.
_MANY_CLASSES = 50


class PriorMean:
    """Lets the regression fit what the prior gets wrong, instead of the labels themselves.

    So doubt is high where the prior is unsure, and near the rows on which it has erred. The prior
    counts as far as the labels trust it.
    """

    def __init__(self, belief: Belief, inputs: NDArray[Any], classes: tuple[str, ...]) -> None:
        self._belief, self._inputs = belief, inputs
        self._own_classes = self._classes = classes
        self._means = np.zeros((len(inputs), len(classes)), np.float32)
        self._has_mean, self._has_label = np.zeros((2, len(inputs)), bool)
        self._moment: Floats | float = 0.0

    @classmethod
    def of(cls, agent: Featured, inputs: NDArray[Any], classes: tuple[str, ...]) -> Self | None:
        """None for an agent that has no prior on those classes."""
        none = Examples(inputs[:0], np.arange(0), classes or ("",))
        if not (isinstance(agent, HasPriors) and agent.heeds_priors(none)):
            return None
        return cls(agent.observe(none, stream(0, "prior")), inputs, classes)

    def follow(self, labels: Ints, classes: tuple[str, ...], regression: OnlineRegression) -> None:
        """Catch up with the pool's `labels`, whose `classes` may have changed meanwhile."""
        has_label, self._classes = labels != UNLABELLED, classes
        changed = np.flatnonzero(has_label != self._has_label)
        gained = np.where(has_label[changed, None], 1, -1) * self.means(changed)
        self._moment = self._moment + regression.features(changed).T @ gained
        self._weights = (regression.covariance @ self._moment / regression.noise).astype("f4")
        self._has_label = has_label
        means = among_classes(self.means(np.flatnonzero(has_label)), self._own_classes, classes)
        self._trust = trust_in(means, means[np.arange(len(means)), labels[has_label]])

    def added(self, rows: Ints, features: Floats) -> Floats:
        """What it adds to the outputs for those rows, `[row, label]`, since the last `follow`."""
        unexplained = self.means(rows) - features @ self._weights
        return self._trust * among_classes(unexplained, self._own_classes, self._classes)

    def added_to_doubt(self, rows: Ints, features: Floats) -> Floats:
        """Less of the same, or else picks would crowd on rows that nobody could predict."""
        share = min(1.0, math.log(len(self._own_classes), _MANY_CLASSES))
        return share * self.added(rows, features)

    def means(self, rows: Ints) -> Floats:
        """Its centred probabilities, each of which is computed once."""
        new, n_classes = rows[~self._has_mean[rows]], len(self._own_classes)
        for chunk in row_chunks(len(new), self._inputs.shape[1] + n_classes):
            predictive = self._belief.log_predictive(self._inputs[new[chunk]])
            self._means[new[chunk]] = np.exp(predictive) - 1 / n_classes
        self._has_mean[new] = True
        return np.asarray(self._means[rows])


def trust_in(means: Floats, at_ones: Floats) -> float:
    """The slope of one-hot labels on a prior's `means`; `at_ones` are those where a label is 1."""
    slope = (_TRUST * _FIRMNESS + at_ones.sum()) / (_FIRMNESS + np.square(means).sum())
    return float(np.clip(slope, 0, 1))
