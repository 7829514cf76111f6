"""The memory that methods need beside the fit, with an agent like `gp`.

The factors are bytes, fitted to the peaks that `benchmarks/memory_estimates.py` measures.
"""

from collections.abc import Callable
from typing import TypeAlias

Memory: TypeAlias = Callable[[int, int, int], int]
"""Bytes, from the numbers of rows in the pool, of classes and of draws."""

MOST_TARGETS = 8192
"""How many random rows stand for the pool in a regression."""

SHARD_NUMBERS = 2**27
"""How many numbers the features of one part of the pool may hold."""

KEPT_NUMBERS = 2**26
"""Predictions of up to this many numbers are kept, since batch methods read them many times."""

_FEATURES = 640


def no_memory(n_pool: int, n_classes: int, draws: int) -> int:
    """A method that holds no more than a score for each row."""
    return 0


def draws_memory(n_pool: int, n_classes: int, draws: int) -> int:
    """A method that scores draws, which are kept if they are few."""
    kept = 4 * n_pool * draws * n_classes
    weights = _FEATURES * draws * n_classes
    return max(16 * weights, 4 * weights + kept * (kept <= 4 * KEPT_NUMBERS))


def features_memory(n_pool: int, n_classes: int, draws: int) -> int:
    """A method that holds the features of one shard of the pool, and those of its targets."""
    row = 4 * (_FEATURES + 4 * n_classes)
    return min(n_pool * row, 4 * SHARD_NUMBERS) + 2 * min(n_pool, MOST_TARGETS) * row
