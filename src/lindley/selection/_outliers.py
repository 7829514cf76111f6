"""Far-out rows. A linear regression is drawn to them, whether they are a rare class or junk."""

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints

# A row is far out if its prior variance is this many times that of the median row's label.
_FAR = 2.0


def far_out(features: Floats, typical: Floats, noise: float) -> Bools:
    """Whether each row of `features` is far out, compared with the rows of `typical`."""
    sizes, typical_sizes = (np.einsum("rf,rf->r", each, each) for each in (features, typical))
    return np.asarray(sizes > _FAR * (np.median(typical_sizes) + noise))


class Outliers:
    """Holds the far-out rows of `features` to their share of the pool, among the observed rows."""

    def __init__(self, features: Floats, observed: Floats, noise: float) -> None:
        self._is_far = far_out(features, features, noise)
        self._share = self._is_far.mean()
        self._due = self._share * (len(observed) + 1) - far_out(observed, features, noise).sum()

    def observe(self, positions: Ints, times: int) -> None:
        """Count some of the rows as observed; with `times` at -1, as no longer observed."""
        self._due += times * (self._share - self._is_far[positions]).sum()

    def allowed(self) -> Bools:
        """The rows that may come next."""
        return np.asarray(~self._is_far | (self._due >= 1))
