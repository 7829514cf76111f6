"""Near-duplicates. A regression takes a copy's label for fresh evidence, which it is not."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from lindley.core.arrays import Floats, Ints, row_chunks

_SKETCH_WIDTH = 24
# A squared distance, as a share of the inputs' total variance.
_NEAR = 0.01
_COMPARED = 2048


class Repeats:
    """For each of `rows`, `counts` says how many observed rows have nearly the same input.

    Distances are taken in a small random projection, and to the latest few thousand of `seen`.
    """

    def __init__(
        self, inputs: NDArray[Any], rows: Ints, seen: Ints, rng: np.random.Generator
    ) -> None:
        projection = rng.normal(size=(inputs[0].size, _SKETCH_WIDTH))
        both = np.concatenate([rows, seen[-_COMPARED:]])
        sketches = np.empty((len(both), _SKETCH_WIDTH))
        for chunk in row_chunks(len(both), len(projection)):
            sketches[chunk] = inputs[both[chunk]].reshape(-1, len(projection)) @ projection
        self._sketches = sketches[: len(rows)]
        self._near = _NEAR * sketches.var(axis=0).sum()
        self.counts = np.zeros(len(rows), dtype=np.intp)
        self._count(sketches[len(rows) :])

    def observe(self, position: int) -> None:
        """Count one of `rows` as observed."""
        self._count(self._sketches[[position]])

    def _count(self, observed: Floats) -> None:
        for chunk in row_chunks(len(observed), len(self.counts)):
            distances = cdist(observed[chunk], self._sketches, "sqeuclidean")
            self.counts += (distances < self._near).sum(axis=0)
