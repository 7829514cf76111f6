"""The chance that a whole set of predicted tags is right."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.values import plain

_LARGEST_SIZE = 2


@plain("tags.confidence")
@dataclass(frozen=True)
class SetConfidence:
    """The product of the tags' chances, corrected for each size of the predicted set.

    Tags are not independent. Where every row has one, the empty set is often the likeliest by that
    product, and is never right.

    Attributes:
        factors: On the odds, for predictions of no tag, one tag, and more.
    """

    factors: tuple[float, ...] = (1.0,) * (_LARGEST_SIZE + 1)

    @classmethod
    def fit(cls, log_odds: Floats, labels: Bools) -> Self:
        """From predictions, `[example, tag]`, that did not see their labels."""
        chances, sizes = _if_independent(expit(log_odds))
        is_right = ((log_odds > 0) == labels).all(axis=1)

        def odds(right: Floats) -> Floats:
            count = partial(np.bincount, sizes, minlength=_LARGEST_SIZE + 1)
            return np.asarray((count(right) + 1) / (count(1 - right) + 1))

        return cls(tuple((odds(is_right.astype(float)) / odds(chances)).tolist()))

    def __call__(self, probabilities: Floats) -> Floats:
        """For each row of `[example, tag]`, that its tags above one half are the true ones."""
        chances, sizes = _if_independent(probabilities)
        right = chances * np.take(self.factors, sizes)
        return np.asarray(right / (right + 1 - chances))


def _if_independent(probabilities: Floats) -> tuple[Floats, Ints]:
    chances = np.maximum(probabilities, 1 - probabilities).prod(axis=1, dtype=np.float64)
    return chances, (probabilities > 0.5).sum(axis=1).clip(max=_LARGEST_SIZE)
