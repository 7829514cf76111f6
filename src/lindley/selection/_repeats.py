"""Near-duplicates. A regression takes a copy's label for fresh evidence, which it is not."""

import numpy as np
from scipy.spatial.distance import cdist

from lindley.core.arrays import Floats, row_chunks

_SKETCH_WIDTH = 24
# A squared distance, as a share of the features' total variance.
_NEAR = 0.01


class Repeats:
    """For each row of `features`, `counts` says how many observed rows have nearly the same.

    Distances are taken in a small random projection. They are those of the agent's features, since
    in the raw inputs one wild cell or one column in large units would make all other rows alike.
    """

    def __init__(
        self, features: Floats, observed: Floats, typical: Floats, rng: np.random.Generator
    ) -> None:
        """Count the rows `observed` so far; the spread of the `typical` rows says what is near."""
        projection = rng.normal(size=(features.shape[1], _SKETCH_WIDTH)).astype(np.float32)
        self._sketches = (features @ projection).astype(np.float64)
        self._near = _NEAR * (typical @ projection).var(axis=0, dtype=np.float64).sum()
        self.counts = np.zeros(len(features), dtype=np.intp)
        self._count(observed @ projection, 1)

    def observe(self, position: int, times: int) -> None:
        """Count one of the rows as observed; with `times` at -1, as no longer observed."""
        self._count(self._sketches[[position]], times)

    def _count(self, observed: Floats, times: int) -> None:
        for chunk in row_chunks(len(observed), len(self.counts)):
            distances = cdist(observed[chunk], self._sketches, "sqeuclidean")
            self.counts += times * (distances < self._near).sum(axis=0)
