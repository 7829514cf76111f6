"""Strata of rows on which a model behaves alike, formed after the draw and without the labels."""

import math

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints

_FEWEST_CHECKS = 10


def strata(predicted: Ints, confidence: Floats, is_checked: Bools) -> Ints:
    """Each row's stratum, from 0: its predicted class, cut into bands of confidence.

    Every stratum has enough checks to show its own variance: the square root of their number, and
    at least ten if there are as many. Classes that are predicted too seldom for that are pooled.
    """
    fewest = max(_FEWEST_CHECKS, math.isqrt(int(is_checked.sum())))
    blocks = _pooled_classes(predicted, is_checked, fewest)
    found, n_strata = np.zeros(len(predicted), dtype=np.intp), 0
    for block in np.unique(blocks):
        rows = np.flatnonzero(blocks == block)
        edges = _band_edges(np.sort(confidence[rows[is_checked[rows]]]), fewest)
        found[rows] = n_strata + np.searchsorted(edges, confidence[rows])
        n_strata += len(edges) + 1
    return found


def _pooled_classes(predicted: Ints, is_checked: Bools, fewest: int) -> Ints:
    """A number for each predicted class, which the rarest share until they have `fewest` checks."""
    classes = predicted + 1  # Rows without a prediction are a class too.
    counts = np.bincount(classes[is_checked], minlength=classes.max(initial=0) + 1)
    rarest_first = np.argsort(counts, kind="stable")
    enough = np.searchsorted(counts[rarest_first].cumsum(), fewest) + 1
    blocks = np.arange(len(counts))
    blocks[rarest_first[: max(enough, (counts < fewest).sum())]] = -1
    return blocks[classes]


def _band_edges(checked: Floats, fewest: int) -> list[float]:
    """The top of each band but the last, from sorted confidences. Ties stay in one band."""
    edges, start = [], 0
    while start + 2 * fewest <= len(checked):
        edge = checked[start + fewest - 1]
        start = int(np.searchsorted(checked, edge, side="right"))
        if start + fewest <= len(checked):
            edges.append(float(edge))
    return edges
