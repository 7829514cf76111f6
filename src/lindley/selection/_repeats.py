"""Near-duplicates. A regression takes a copy's label for fresh evidence, which it is not."""

import numpy as np
from scipy.spatial.distance import cdist

from lindley.core.arrays import Bools, Floats, Ints, row_chunks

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

    def observe(self, positions: Ints, times: int) -> None:
        """Count some of the rows as observed; with `times` at -1, as no longer observed."""
        self._count(self._sketches[positions], times)

    def are_distinct(self, positions: Ints) -> Bools:
        """False for each of these rows that would become a repeat through one before it."""
        sketches = self._sketches[positions]
        is_near = cdist(sketches, sketches, "sqeuclidean") < self._near
        return np.asarray((self.counts[positions] > 0) | ~np.tril(is_near, -1).any(axis=1))

    def _count(self, observed: Floats, times: int) -> None:
        for chunk in row_chunks(len(observed), len(self.counts)):
            distances = cdist(observed[chunk], self._sketches, "sqeuclidean")
            self.counts += times * (distances < self._near).sum(axis=0)
