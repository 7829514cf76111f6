"""Inputs of two blocks, a pretrained model's vector and then `tfidf`, which the labels weigh.

The second block gets little room in distances, and a linear expert of its own. Where the model
does not know the language, or the wording decides the label, that expert gains the weight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from lindley.agents.gp._experts import Fit, Points, Stage
from lindley.agents.gp._linear import AffineScorer, Ridge, Subspace
from lindley.core.arrays import Floats

# The second block's length beside the first's. At equal lengths it blurs the clusters of intents.
_LENGTH_OF_SECOND = 0.5


def block_factors(scaled: Floats, first_block: int) -> Floats:
    """`[feature]`, which gives each block its length and keeps the mean squared norm at 1."""
    blocks = np.split(scaled, [first_block], axis=1)
    spreads = np.array([_spread(block) for block in blocks])
    lengths = np.array([1, _LENGTH_OF_SECOND]) * (spreads > 0)
    factors = np.divide(lengths, np.hypot(*lengths) * spreads, out=np.ones(2), where=spreads > 0)
    return np.repeat(factors, [block.shape[1] for block in blocks]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class SecondBlock:
    """Ridge regression on the features from `start` on, at the length that they would have alone.

    Attributes:
        start: The width of the first block.
        sample: Scaled training inputs.
    """

    start: int
    sample: Floats
    shares: tuple[float] = (1.0,)

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`, with no weight on the first block."""
        block = replace(points, scaled=points.scaled[:, self.start :])
        width = block.scaled.shape[1]
        noise = _spread(self.sample[:, self.start :]) ** 2 or 1.0
        ridge = Ridge((noise,), self.shares, Subspace(block[:0], width, exact_limit=width))
        for fit in ridge.fits(block, targets, stages):
            weights = cast(AffineScorer, fit.scorer).weights
            padded = np.pad(weights, [(0, 0), (self.start, 0), (0, 0)])
            yield replace(fit, scorer=AffineScorer.through_zero(padded))


def _spread(scaled: Floats) -> float:
    """The root of the mean squared norm."""
    return float(np.linalg.norm(scaled) / np.sqrt(max(len(scaled), 1)))
