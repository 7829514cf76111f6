"""The check of memory, against peaks that were measured."""

from types import SimpleNamespace

import numpy as np
import pytest

import lindley
from lindley import InputError
from lindley.agents import GP
from lindley.representations import require_room


def needed(n_train, n_test, width, n_classes, sizes, **options):
    dataset = SimpleNamespace(train=range(n_train), test=range(n_test))
    vectors = SimpleNamespace(width=width)
    return require_room(dataset, [vectors], GP(), sizes, n_classes=n_classes, **options) / 10**6


# The peaks, in MB, are from benchmarks/memory_estimates.py and benchmarks/results.json.
@pytest.mark.parametrize(
    ("peak", "shape", "options"),
    [
        (307, (5000, 100, 16, 3, [5000]), {}),
        (685, (100, 20_000, 16, 500, [10, 30, 100]), {}),
        (418, (100, 2400, 16, 1200, [100]), {}),
        (659, (1000, 200, 30_000, 3, [1000]), {"pool": False}),
        (1708, (4000, 10, 10_000, 10, [400]), {}),
        (382, (1000, 10, 16, 300, [400]), {"draws": 100}),
        (2321, (4500, 10, 32, 1500, [4500]), {}),
        (2870, (203_160, 25_000, 768, 17, np.geomspace(2, 203_160, 50).astype(int)), {}),
    ],
)
def test_the_estimate_lies_between_the_peak_and_twice_that(peak, shape, options, monkeypatch):
    monkeypatch.setenv("LINDLEY_MEMORY", "8GB")
    assert peak <= needed(*shape, **options) <= 2 * peak


def test_a_million_rows_can_be_picked_from_on_a_laptop(monkeypatch):
    monkeypatch.setenv("LINDLEY_MEMORY", "4GB")
    assert needed(10**6, 0, 384, 20, [1000]) > 4 * 384


def test_a_fit_to_many_classes_is_refused_where_it_would_not_fit(monkeypatch, rng):
    monkeypatch.setenv("LINDLEY_MEMORY", "2.2GB")
    with pytest.raises(InputError, match="1,500 classes"):
        lindley.fit((rng.normal(size=(4500, 32)), np.arange(4500) % 1500))
