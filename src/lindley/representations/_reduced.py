"""The principal components of a representation whose own vectors come by way of the cache."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.encoders import PCA, Encoding, Projection, projected
from lindley.representations._representation import Representation, VectorSource


def reduced(base: Representation, pca: PCA, fit_on: Ints, name: str) -> Representation:
    """The components of `base`, which was fitted on the same examples `fit_on`."""
    own = {key: value for key, value in base.provenance.items() if key != "minor_block"}
    own |= {"spec": f"pca:{pca.width}", "of": own["spec"], "width": pca.width}
    return replace(
        base,
        name=name,
        key=digest(base.key, pca.width),
        provenance={**own, "fitted": [*own["fitted"], "principal axes"]},
        source=_Reduced(base.source, pca, np.unique(base.rows[fit_on])),
        blocks=(),
    )


@dataclass(frozen=True, eq=False)
class _Reduced:
    base: VectorSource
    pca: PCA
    fit_rows: Ints

    @property
    def transform(self) -> Projection:
        return Projection(self.base.transform, *self._mean_and_axes)

    def prepare(self, rows: Ints) -> None:
        self.base.prepare(np.union1d(rows, self.fit_rows))

    def vectors(self, rows: Ints) -> Floats:
        mean, axes = self._mean_and_axes
        return projected(lambda at: Encoding(self.base.vectors(at)), mean, axes, rows).vectors

    @cached_property
    def _mean_and_axes(self) -> tuple[Floats, Floats]:
        return self.pca.mean_and_axes(self.base.vectors(self.fit_rows))
