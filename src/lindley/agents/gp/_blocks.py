"""Inputs of two blocks, such as a pretrained model's vector and `tfidf`, which the labels weigh.

The block of which less is expected gets little room in distances, and a linear expert of its own.
Where that block decides the label, its expert gains the weight.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from lindley.agents.gp._experts import Fit, Points, Stage
from lindley.agents.gp._linear import AffineScorer, Ridge, Subspace
from lindley.core.arrays import Floats

# The minor block's length beside the other's. At equal lengths, `tfidf` blurs clusters of intents.
_MINOR_LENGTH = 0.5


def block_factors(scaled: Floats, minor: slice) -> Floats:
    """`[feature]`, which gives each block its length and keeps the mean squared norm at 1."""
    block_of = np.zeros(scaled.shape[1], np.intp)
    block_of[minor] = 1
    spreads = np.array([_spread(scaled[:, block_of == block]) for block in (0, 1)])
    lengths = np.array([1, _MINOR_LENGTH]) * (spreads > 0)
    factors = np.divide(lengths, np.hypot(*lengths) * spreads, out=np.ones(2), where=spreads > 0)
    return np.asarray(factors[block_of], np.float32)


@dataclass(frozen=True, eq=False)
class MinorBlock:
    """Ridge regression on some `columns`, at the length that they have alone in the `sample`."""

    columns: slice
    sample: Floats
    shares: tuple[float] = (1.0,)

    def fits(self, points: Points, targets: Floats, stages: Sequence[Stage], /) -> Iterator[Fit]:
        """A fit for each of `stages`, with no weight on the other columns."""
        block = replace(points, scaled=points.scaled[:, self.columns])
        width = block.scaled.shape[1]
        noise = _spread(self.sample[:, self.columns]) ** 2 or 1.0
        ridge = Ridge((noise,), self.shares, Subspace(block.scaled[:0], width, exact_limit=width))
        for fit in ridge.fits(block, targets, stages):
            own = cast(AffineScorer, fit.scorer).weights
            weights = np.zeros((1, points.scaled.shape[1], own.shape[2]), own.dtype)
            weights[:, self.columns] = own
            yield replace(fit, scorer=AffineScorer.through_zero(weights))


def _spread(scaled: Floats) -> float:
    """The root of the mean squared norm."""
    return float(np.linalg.norm(scaled) / np.sqrt(max(len(scaled), 1)))
