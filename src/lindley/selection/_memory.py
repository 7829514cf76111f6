"""The memory that methods need beside the fit, with an agent like `gp`.

The factors are bytes, fitted to the peaks that `benchmarks/memory_estimates.py` measures.
"""

from collections.abc import Callable
from typing import TypeAlias

Memory: TypeAlias = Callable[[int, int, int], int]
"""Bytes, from the numbers of rows in the pool, of classes and of draws."""

_FEATURES = 640
_TARGETS = 8192
_SHARD_BYTES = 4 * 2**27
_KEPT_DRAWS_BYTES = 4 * 2**26


def for_nothing(n_pool: int, n_classes: int, draws: int) -> int:
    """A method that holds no more than a score for each row."""
    return 0


def for_draws(n_pool: int, n_classes: int, draws: int) -> int:
    """A method that scores draws, which are kept if they are few."""
    kept = 4 * n_pool * draws * n_classes
    weights = _FEATURES * draws * n_classes
    return max(16 * weights, 4 * weights + kept * (kept <= _KEPT_DRAWS_BYTES))


def for_features(n_pool: int, n_classes: int, draws: int) -> int:
    """A method that holds the features of one shard of the pool, and those of its targets."""
    row = 4 * (_FEATURES + 4 * n_classes)
    return min(n_pool * row, _SHARD_BYTES) + 2 * min(n_pool, _TARGETS) * row
