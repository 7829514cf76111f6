"""Laying sequences of pieces out in windows and batches, and pooling what comes back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from lindley.core.arrays import Floats, Ints

_BATCH_PIECES = 2048


@dataclass(frozen=True)
class Span:
    """The pieces `start:stop` go through the model together, and those in `kept` are read."""

    start: int
    stop: int
    kept: slice


@dataclass(frozen=True)
class Window:
    """One input of the model: the state of each piece is added to a row, with a weight."""

    pieces: Sequence[int]
    rows: Ints
    weights: Floats


def spans(lengths: Sequence[int], room: int) -> Iterator[Span]:
    """Overlapping spans of at most `room` pieces, over words that have these `lengths`.

    Each piece is read once, with about a quarter of `room` or more as context on either side.
    Spans end between words, except in a word that would not fit on its own.
    """
    cuts = [0]
    for start, stop in pairwise(accumulate(lengths, initial=0)):
        cuts.extend(range(start + 1, stop + 1) if stop - start > room else [stop])
    context, done = room // 4, 0
    while done < cuts[-1]:
        next_cut = cuts[bisect_right(cuts, done)]
        start = cuts[bisect_left(cuts, max(done - context, next_cut - room))]
        stop = cuts[bisect_right(cuts, start + room) - 1]
        reach = stop if stop == cuts[-1] else max(next_cut, stop - context)
        kept = slice(done, cuts[bisect_right(cuts, reach) - 1])
        yield Span(start, stop, kept)
        done = kept.stop


def pooling_weights(pooling: str, length: int) -> Floats:
    """The weight of each of `length` pieces in their one vector."""
    if pooling == "mean":
        return np.full(length, 1 / length)
    if pooling == "mean_sqrt_len_tokens":
        return np.full(length, length**-0.5)
    if pooling == "weightedmean":
        return np.arange(1, length + 1) / (length * (length + 1) / 2)
    weights = np.zeros(length)
    weights[{"first": 0, "last": -1}[pooling]] = 1
    return weights


def batches(windows: Sequence[Window], *, may_pad: bool, overhead: int) -> list[list[Window]]:
    """The cheapest batches under a budget of pieces; the longest windows, which may fail, first.

    A batch costs its pieces, padding included, and `overhead` more.
    """
    ordered = sorted(windows, key=lambda window: -len(window.pieces))
    lengths = np.array([len(window.pieces) for window in ordered])
    # From each window on: the least cost of all the rest, and where its first batch then ends.
    least, stops = np.zeros(len(ordered) + 1), np.zeros(len(ordered), np.intp)
    for start, longest in reversed(list(enumerate(lengths))):
        fitting = lengths[start : start + max(1, _BATCH_PIECES // longest)]
        sizes = np.flatnonzero((fitting == longest) | may_pad) + 1
        costs = overhead + sizes * longest + least[start + sizes]
        least[start], stops[start] = costs.min(), start + sizes[costs.argmin()]
    found, start = [], 0
    while start < len(ordered):
        found.append(ordered[start : stops[start]])
        start = stops[start]
    return found


def padded(sequences: Sequence[Sequence[int]], filler: int) -> tuple[Ints, Ints]:
    """Pieces and their mask, `[sequence, position]`. Padding on the right moves no position."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    pieces = np.full(mask.shape, filler, np.int64)
    pieces[mask] = np.concatenate(sequences)
    return pieces, mask.astype(np.int64)


def pooling_matrix(batch: Sequence[Window], mask: Ints) -> tuple[Ints, sparse.csr_array]:
    """The rows that a batch adds to, and the matrix from its flattened states to those sums."""
    weights = np.concatenate([window.weights for window in batch]).astype(np.float32)
    read = weights != 0
    rows, targets = np.unique(np.concatenate([w.rows for w in batch])[read], return_inverse=True)
    entries = (weights[read], (targets, np.flatnonzero(mask)[read]))
    return rows, sparse.csr_array(entries, shape=(len(rows), mask.size))
