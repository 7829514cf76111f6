"""What an agent expects before any label, as the prior mean of the regression that picks rows."""

import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.examples import Examples, among_classes
from lindley.core.label_types import LabelType
from lindley.core.protocols import Featured, HasPriors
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

    def __init__(
        self, predict: Callable[[Ints], Floats], n_rows: int, classes: tuple[str, ...]
    ) -> None:
        self._predict, self._own_classes = predict, classes
        self._means = np.zeros((n_rows, len(classes)), np.float32)
        self._has_mean, self._has_label = np.zeros((2, n_rows), bool)
        self._moment: Floats | float = 0.0

    @classmethod
    def of(
        cls, agent: Featured, inputs: NDArray[Any], label_type: LabelType, classes: tuple[str, ...]
    ) -> Self | None:
        """None for an agent that has no prior on that label set."""
        if not (classes and isinstance(agent, HasPriors)):
            return None
        singles = tuple(label_type.joined([name]) for name in classes)
        none = Examples(inputs[:0], label_type.decoded(np.arange(0), singles), classes)
        if not agent.heeds_priors(none):
            return None
        belief = label_type.observe(agent, none, stream(0, "prior"))

        def predict(rows: Ints) -> Floats:
            chunks = row_chunks(len(rows), inputs.shape[1] + len(classes))
            return np.concatenate([label_type.predict(belief, inputs[rows[at]]) for at in chunks])

        return cls(predict, len(inputs), classes)

    def follow(
        self, rows: Ints, ones: Floats, classes: tuple[str, ...], regression: OnlineRegression
    ) -> None:
        """Catch up with the labelled `rows`, which have `ones`, `[row, class]`, at their labels."""
        has_label, self._classes = np.zeros_like(self._has_label), classes
        has_label[rows] = True
        changed = np.flatnonzero(has_label != self._has_label)
        gained = np.where(has_label[changed, None], 1, -1) * self.means(changed)
        self._moment = self._moment + regression.features(changed).T @ gained
        self._weights = (regression.covariance @ self._moment / regression.noise).astype("f4")
        self._has_label = has_label
        means = among_classes(self.means(rows), self._own_classes, classes)
        self._trust = trust_in(means, means[ones > 0])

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
        if len(new := rows[~self._has_mean[rows]]):
            predicted = self._predict(new)
            self._means[new] = predicted - predicted.mean(axis=1, keepdims=True)
            self._has_mean[new] = True
        return np.asarray(self._means[rows])


def trust_in(means: Floats, at_ones: Floats) -> float:
    """The slope of one-hot labels on a prior's `means`; `at_ones` are those where a label is 1."""
    slope = (_TRUST * _FIRMNESS + at_ones.sum()) / (_FIRMNESS + np.square(means).sum())
    return float(np.clip(slope, 0, 1))
