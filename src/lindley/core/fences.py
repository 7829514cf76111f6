"""Telling a column's outliers from the bulk of its values."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, row_chunks
from lindley.core.privacy import coarsened
from lindley.core.values import plain

TAIL = 0.05
"""The share of a column's values, at either end, that may be outliers."""

# How far beyond the bulk, in its widths, a cell is clipped, and how far it is worth a warning.
# For a Gaussian column that is 6.6 and 35 standard deviations from the mean.
_FENCE, _WILD = 1.5, 10.0


@plain("fences")
@dataclass(frozen=True, eq=False)
class Fences:
    """The `low` and `high` end of each column's bulk, with fences well beyond them."""

    low: Floats
    high: Floats

    @classmethod
    def fit(cls, values: NDArray[Any]) -> Self:
        """The fences of `values`, `[row, column]`, which are finite and have a row or more."""
        low, high = np.empty((2, values.shape[1]))
        for columns in row_chunks(values.shape[1], len(values)):
            ordered = np.sort(values[:, columns].T, axis=1)
            # Cells at the median do not count, or all of a rare category would be a tail.
            n_others = np.count_nonzero(ordered != ordered[:, len(values) // 2, None], axis=1)
            depth, each = np.rint(TAIL * n_others).astype(int), np.arange(len(ordered))
            low[columns], high[columns] = ordered[each, depth], ordered[each, -1 - depth]
        return cls(low, high)

    def rounded(self) -> Self:
        """Nearly the same fences, whose ends are no cells."""
        return type(self)(*coarsened(np.array([self.low, self.high]), self.high - self.low))

    def __call__(self, values: NDArray[Any]) -> Floats:
        """`values` in float64, with any cell beyond a fence moved to the fence."""
        margin = _FENCE * (self.high - self.low)
        clipped: Floats = np.clip(values, self.low - margin, self.high + margin)
        return clipped

    def wildest(self, values: NDArray[Any]) -> tuple[int, int] | None:
        """The row and column of the cell that is farthest out, if no heavy tail explains it."""
        width = np.where(self.high > self.low, self.high - self.low, np.inf)
        below, above = (self.low - values.min(axis=0)), (values.max(axis=0) - self.high)
        distances = np.maximum(below, above) / width
        if distances[column := int(distances.argmax())] <= _WILD:
            return None
        cells = values[:, column]
        return int(cells.argmin() if below[column] > above[column] else cells.argmax()), column
