"""Small clusters, whose means stand for the rows and give none of them away."""

import numpy as np

from lindley.core.arrays import Floats, Ints, sums_by
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.threads import threads_for

# The distances of so many rows are computed at once; those of a row that is taken go to waste.
_SEEDS = 128


def clusters_of(points: Floats, most: int, fewest: int = FEWEST_ROWS) -> Ints:
    """Each row's cluster, among at most `most` of equal size and of `fewest` rows or more.

    The rows come in random order. The first free one takes its nearest free neighbours, and so on
    (microaggregation). Unlike k-means, that leaves no row alone. Too few rows all get -1.
    """
    n_clusters = min(most, len(points) // fewest)
    clusters, cluster = np.full(len(points), -1), 0
    halves = np.einsum("rf,rf->r", points, points) / 2
    while cluster < n_clusters:
        free = np.flatnonzero(clusters < 0)
        with threads_for(_SEEDS * points.size):
            products = points[free[:_SEEDS]] @ points.T
        for seed, product in zip(free, products, strict=False):
            if clusters[seed] < 0:
                distances = halves - product
                # For so few members, repeated `argmin` is several times as fast as `argpartition`.
                for _ in range((len(points) + cluster) // n_clusters):
                    member = distances.argmin()
                    clusters[member], distances[member], halves[member] = cluster, np.inf, np.inf
                cluster += 1
    return clusters


def cluster_means(points: Floats, most: int, fewest: int = FEWEST_ROWS) -> Floats:
    """`[cluster, feature]`, float32, the means of the clusters that `clusters_of` finds."""
    if len(points) < fewest:
        return points[:0].astype(np.float32)
    clusters = clusters_of(points, most, fewest)
    return (sums_by(clusters, points) / np.bincount(clusters)[:, None]).astype(np.float32)
