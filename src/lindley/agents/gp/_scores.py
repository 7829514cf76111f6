"""What the calibrated agents need of a regression, exact or on features."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from lindley.agents.gp._kernels import FeatureMap
from lindley.core.arrays import Bools, Floats, Ints

BASIS_WIDTH = 5000
"""About how many numbers a basis holds for each example, for choosing the size of chunks."""

KnownFeatures: TypeAlias = Mapping[FeatureMap, Floats]
"""What some feature maps give for the rows in question, so that it is not computed again."""


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """Scores of training examples from fits that did not see them.

    Attributes:
        rows: The examples that were scored.
        blocks: For every example, scored or not, a number shared by those left out together.
        scores: `[expert, row, label]`.
        least_squares: `[expert]`, false for those whose scores are logits.
    """

    rows: Ints
    blocks: Ints
    scores: Floats
    least_squares: Bools


class Scorer(Protocol):
    """Fitted experts. A score is 0 for a label that is as likely as it is overall."""

    def basis(self, scaled: Floats, known: KnownFeatures, /) -> list[Floats]:
        """The costly part of scoring, which exact scorers of nested subsets share."""
        ...

    def scores(self, basis: list[Floats]) -> Floats:
        """`[expert, example, label]`."""
        ...


class Regression(Protocol):
    """Experts fitted to some examples."""

    def held_out(self, blocks: Ints) -> HeldOutScores:
        """Scores for examples whose whole block, numbered from 0, was left out."""
        ...

    def scorer(self) -> Scorer:
        """The experts fitted to all the examples."""
        ...


def centred(predicted_one_hot: Floats, counts: Floats) -> Floats:
    """What a linear smoother would have predicted for one-hot labels minus their frequencies."""
    frequencies = counts / counts.sum(axis=-1, keepdims=True).clip(min=1)
    scores: Floats = predicted_one_hot - predicted_one_hot.sum(axis=-1, keepdims=True) * frequencies
    return scores
