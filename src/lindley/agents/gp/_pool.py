"""Features that are alike for rows in one cluster of the pool. They need no label."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from lindley.agents._clusters import cluster_means
from lindley.agents.gp._experts import fixed_rng
from lindley.core.arrays import IN_CACHE, Floats, Ints, row_chunks
from lindley.core.threads import threads_for
from lindley.core.values import plain

# Every row is compared with every anchor, so their number bounds the cost.
_ANCHORS = 2048
# Enough neighbours and steps to level the noise within a cluster, and too few to cross a gap.
_NEIGHBOURS, _WALK_STEPS = 7, 12
# With so many draws of noise, the features of two clusters have a cosine of about ±0.1.
_WIDTH = 128
# One minus the cosine of rows that are a tenth of the inputs' spread apart.
_NEAR = 0.0025
# Cosines closer than this differ by rounding alone.
_TIE = 1e-12


@plain("gp.pool-features")
@dataclass(frozen=True, eq=False)
class PoolFeatures:
    """Unit vectors whose inner products approximate a diffusion kernel on the pool.

    The pool is summed up by means of small clusters, the anchors, which are joined by the rows
    that lie near both (an anchor graph, after Liu, He & Chang 2010). Noise on the anchors is
    averaged along that graph until it is level within a cluster. Any row, from the pool or new,
    takes the mean of its nearest anchors' values.

    Attributes:
        anchors: `[anchor, input feature + 1]`, on the sphere of `on_sphere`.
        values: `[anchor, feature]`.
    """

    anchors: Floats
    values: Floats

    @classmethod
    def fit(cls, sample: Floats, fewest: int) -> Self:
        """From distinct scaled rows in random order, with at least `fewest` to an anchor."""
        points = on_sphere(sample)
        anchors = directions(points.astype(np.float32), _ANCHORS, fewest)
        if len(anchors) < 2:
            return cls(anchors, np.zeros((len(anchors), 1), dtype=np.float32))
        values = _diffused_noise(_links(points, anchors, unit(anchors)))
        return cls(anchors, values.astype(np.float32))

    def __call__(self, scaled: Floats) -> Floats:
        """`[example, feature]`, float32. A row with no nearest anchor gets zeros."""
        features = np.zeros((len(scaled), self.values.shape[1]), dtype=np.float32)
        if len(self.anchors) >= 2:
            for rows in row_chunks(*scaled.shape):
                links = _links(on_sphere(scaled[rows]), self.anchors, self._precise_anchors)
                features[rows] = unit(links @ self.values)
        return features

    @cached_property
    def _precise_anchors(self) -> Floats:
        return unit(self.anchors)


def on_sphere(scaled: Floats, height: float = 1.0) -> Floats:
    """Rows with the constant `height` joined on, at norm 1.

    Cosines then suit embeddings, as plain cosines do, yet tell apart rows that differ only in
    length. However far out a row lies, it pulls on a centre no more than any other.
    """
    return unit(np.column_stack([scaled, np.full(len(scaled), height)]))


def directions(points: Floats, most: int, fewest: int) -> Floats:
    """The means of at most so many clusters of unit rows, at norm 1.

    Near-duplicates get one, or their tiny differences would pass for clusters.
    """
    means = unit(cluster_means(points, most, fewest)).astype(np.float32)
    return np.asarray(means[~np.tril(means @ means.T > 1 - _NEAR, -1).any(axis=1)])


def _links(points: Floats, anchors: Floats, precise: Floats) -> sparse.csr_array:
    """Each point's weights on its nearest anchors, `[point, anchor]`, which sum to 1.

    A weight is the anchor's lead over the nearest one that is left out. It therefore changes
    smoothly with the point, and no tie has to be broken. `precise` holds the anchors in float64.
    """
    count = min(_NEIGHBOURS, (len(anchors) + 1) // 2)
    nearest = np.empty((len(points), count + 1), dtype=np.intp)
    cosines = np.empty(nearest.shape)
    with threads_for(points.size * len(anchors)):
        for rows in row_chunks(len(points), 4 * len(anchors)):
            nearest[rows] = _largest(points[rows].astype(np.float32) @ anchors.T, count + 1)
    # Float32 finds the anchors, but their leads may be as small as its rounding.
    for rows in row_chunks(len(points), IN_CACHE * count * points.shape[1]):
        cosines[rows] = np.vecdot(points[rows, None], precise[nearest[rows]])
    cosines -= cosines.min(axis=1, keepdims=True)
    weights = np.maximum(cosines - _TIE, 0)
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), _TIE)
    starts = (count + 1) * np.arange(len(points) + 1)
    return sparse.csr_array(
        (weights.ravel(), nearest.ravel(), starts), shape=(len(points), len(anchors))
    )


def _largest(values: Floats, count: int) -> Ints:
    """The columns of each row's `count` largest values, which it overwrites.

    For so few, repeated `argmax` is several times as fast as `argpartition`.
    """
    columns, rows = np.empty((len(values), count), dtype=np.intp), np.arange(len(values))
    for place in range(count):
        columns[:, place] = values.argmax(axis=1)
        values[rows, columns[:, place]] = -np.inf
    return columns


def _diffused_noise(links: sparse.csr_array) -> Floats:
    """Centred unit rows, `[anchor, feature]`, after a walk from anchor to point to anchor."""
    mass = np.maximum(links.sum(axis=0), _TIE)
    joined = links.T @ links
    values = fixed_rng().normal(size=(len(mass), _WIDTH))
    for _ in range(_WALK_STEPS):
        values = joined @ values / mass[:, None]
        values -= np.average(values, axis=0, weights=mass)
    return unit(values)


def unit(rows: Floats) -> Floats:
    """In float64. A row of zeros stays as it is."""
    rows = rows.astype(np.float64)
    norms = np.sqrt(np.einsum("rf,rf->r", rows, rows))
    rows /= np.where(norms > 0, norms, 1)[:, None]
    return rows
