"""The clusters whose means stand for the training rows."""

import numpy as np
import pytest

from lindley.agents import cluster_means, clusters_of


@pytest.mark.parametrize("n", [5, 9, 10, 333, 1500])
@pytest.mark.parametrize("most", [1, 7, 1000])
@pytest.mark.parametrize("levels", [1, 2, 1000])
def test_every_row_counts_in_one_mean_of_five_or_more(n, most, levels, rng):
    points = rng.integers(levels, size=(n, 3)).astype(np.float32)
    clusters = clusters_of(points, most)
    sizes = np.bincount(clusters)
    assert len(sizes) == min(most, n // 5)
    assert 5 <= sizes.min() >= sizes.max() - 1
    expected = [points[clusters == each].mean(axis=0) for each in range(len(sizes))]
    np.testing.assert_allclose(cluster_means(points, most), expected, rtol=1e-5)


def test_clusters_that_lie_apart_are_found(rng):
    labels = rng.permutation(300) % 50
    points = rng.normal(size=(50, 20))[labels] + 0.05 * rng.normal(size=(300, 20))
    assert len(set(zip(labels, clusters_of(points, 50), strict=True))) == 50


@pytest.mark.parametrize("n", [0, 4])
def test_fewer_than_five_rows_have_no_mean(n, rng):
    assert cluster_means(rng.normal(size=(n, 3)), 10).shape == (0, 3)
