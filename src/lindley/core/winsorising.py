"""Winsorising: moving a column's outliers to limits that lie well beyond its bulk."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, row_chunks
from lindley.core.privacy import coarsened
from lindley.core.values import plain

TAIL = 0.05
"""The share of a column's values, at either end, that may be outliers."""

# A cell is clipped this far beyond the bulk, in widths of the bulk. For a Gaussian column that is
# 6.6 standard deviations from the mean.
_MARGIN = 1.5


@plain("fences")
@dataclass(frozen=True, eq=False)
class Winsoriser:
    """The `low` and `high` end of each column's bulk, from which its limits follow."""

    low: Floats
    high: Floats

    @classmethod
    def fit(cls, values: NDArray[Any]) -> Self:
        """The bulk of `values`, `[row, column]`, which are finite and have a row or more."""
        low, high = np.empty((2, values.shape[1]))
        for columns in row_chunks(values.shape[1], len(values)):
            ordered = np.sort(values[:, columns].T, axis=1)
            # Cells at the median do not count, or all of a rare category would be a tail.
            n_others = np.count_nonzero(ordered != ordered[:, len(values) // 2, None], axis=1)
            depth, each = np.rint(TAIL * n_others).astype(int), np.arange(len(ordered))
            low[columns], high[columns] = ordered[each, depth], ordered[each, -1 - depth]
        return cls(low, high)

    def rounded(self) -> Self:
        """Nearly the same ends, which give away no cell of the data."""
        return type(self)(*coarsened(np.array([self.low, self.high]), self.high - self.low))

    def __call__(self, values: NDArray[Any]) -> Floats:
        """`values` in float64, with any cell beyond a limit moved to that limit."""
        margin = _MARGIN * (self.high - self.low)
        return np.asarray(np.clip(values, self.low - margin, self.high + margin))
