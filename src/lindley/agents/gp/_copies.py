"""Inputs that occur more than once, and what their labels say."""

from functools import cache

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.seeds import stream
from lindley.core.threads import one_thread

_PROJECTIONS = 8
_CELL = 1 / 128
# Brings the lookup's log-ratios to the size of the regressions' scores, which share its prior.
_LOOKUP_SCALE = 0.25


@one_thread()
def signatures(scaled: Floats) -> Ints:
    """A hash for each row that is equal for copies, even after an encoder's rounding noise."""
    directions, multipliers = _hash_functions(scaled.shape[1])
    hashes = np.empty(len(scaled), dtype=np.int64)
    for rows in row_chunks(*scaled.shape):
        hashes[rows] = np.rint(scaled[rows] @ directions / _CELL).astype(np.int64) @ multipliers
    return hashes


@cache
def _hash_functions(n_features: int) -> tuple[Floats, Ints]:
    rng = stream(0, "signatures")
    return rng.normal(size=(n_features, _PROJECTIONS)), rng.integers(2**62, size=_PROJECTIONS)


def label_counts(keys: Ints, labels: Ints, n_classes: int, wanted: Ints) -> Floats:
    """`[wanted key, label]`, how many of the examples have that key and label."""
    distinct, positions = np.unique(wanted, return_inverse=True)
    matching = np.isin(keys, distinct)
    cells = distinct.searchsorted(keys[matching]) * n_classes + labels[matching]
    counts = np.bincount(cells, minlength=len(distinct) * n_classes).reshape(-1, n_classes)
    return counts[positions].astype(np.float64)


def counts_outside(keys: Ints, blocks: Ints, labels: Ints, n_classes: int, rows: Ints) -> Floats:
    """For each of `rows`, the label counts of the examples with its key in other blocks."""
    pairs = np.unique(keys, return_inverse=True)[1] * (blocks.max() + 1) + blocks
    everywhere = label_counts(keys, labels, n_classes, keys[rows])
    return everywhere - label_counts(pairs, labels, n_classes, pairs[rows])


def lookup_scores(copy_counts: Floats, log_marginal: Floats) -> Floats:
    """How far the labels of an input's copies move a Dirichlet centred on the marginal."""
    n_copies = copy_counts.sum(axis=1, keepdims=True)
    log_ratio: Floats = np.log((copy_counts / np.exp(log_marginal) + 1) / (n_copies + 1))
    return _LOOKUP_SCALE * log_ratio
