"""The label-free features of the pool's clusters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lindley.agents.gp._pool import PoolFeatures
from lindley.core.values import flatten, restore


def clusters(n, rng):
    labels = np.arange(n) % 4
    inputs = np.eye(4, 12)[labels] - np.eye(4, 12).mean(axis=0) + 0.12 * rng.normal(size=(n, 12))
    return inputs.astype(np.float32), labels


def test_pool_rows_and_new_rows_are_alike_within_a_cluster_and_unlike_between(rng):
    (pool, labels), (new, new_labels) = clusters(400, rng), clusters(200, rng)
    features = PoolFeatures.fit(pool, 5)
    for rows, their_labels in ((pool, labels), (new, new_labels)):
        kernel = features(rows) @ features(pool).T
        same = their_labels[:, None] == labels
        assert kernel[same].min() > 0.9
        assert kernel[~same].max() < 0.2


def test_rings_that_differ_only_in_radius_are_told_apart(rng):
    angles, outer = rng.uniform(0, 2 * np.pi, 300), np.arange(300) % 2
    pool = np.c_[np.cos(angles), np.sin(angles)] * (0.5 + 0.8 * outer[:, None])
    features = PoolFeatures.fit(pool, 5)(pool)
    kernel = features @ features.T - 2 * np.eye(300)
    assert (outer[np.argsort(-kernel, axis=1)[:, :10]] == outer[:, None]).mean() > 0.97


@pytest.mark.parametrize("kind", ["clusters", "ties", "one column"])
def test_a_row_does_not_depend_on_its_batch_or_on_saving(kind, rng):
    pool = {
        "clusters": clusters(200, rng)[0],
        "ties": np.eye(40, dtype=np.float32)[rng.integers(40, size=200)],
        "one column": rng.normal(size=(200, 1)).astype(np.float32),
    }[kind]
    features = PoolFeatures.fit(pool[:150], 5)
    together = features(pool)
    assert_allclose(np.vstack([features(row[None]) for row in pool]), together, atol=1e-6)
    assert_array_equal(restore(*flatten(features))(pool), together)


@pytest.mark.parametrize("n_distinct", [0, 1, 5, 9, 10, 15, 40])
def test_tiny_pools_give_unit_rows_or_zeros(n_distinct, rng):
    pool = rng.normal(size=(n_distinct, 3)).astype(np.float32)
    features = PoolFeatures.fit(pool, 5)
    norms = np.linalg.norm(features(np.r_[pool, [[1e30, 0, 0]]]), axis=1)
    assert_allclose(norms, n_distinct >= 10, atol=1e-6)
    assert len(features(pool[:0])) == 0


def test_near_duplicates_get_the_same_features(rng):
    pool, _ = clusters(100, rng)
    copies = pool[0] + 0.002 * rng.normal(size=(400, 12)).astype(np.float32)
    features = PoolFeatures.fit(np.r_[pool, copies], 2)(copies)
    assert (features @ features.T).min() > 0.99
