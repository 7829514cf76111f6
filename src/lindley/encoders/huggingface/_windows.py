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
    """One input of the model. The states at `positions` are added to `rows`, with `weights`.

    Without `positions`, there is a row and a weight for each piece.
    """

    pieces: Sequence[int]
    rows: Ints
    weights: Floats
    positions: Ints | None = None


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


def pooling_weights(pooling: str, length: int, skipped: int = 0) -> Floats:
    """The weight of each of `length` pieces in their one vector; the first `skipped` have none."""
    weights = np.zeros(length)
    read = weights[skipped:]
    if pooling == "mean":
        read[:] = 1 / len(read)
    elif pooling == "mean_sqrt_len_tokens":
        read[:] = len(read) ** -0.5
    elif pooling == "weightedmean":
        places = np.arange(skipped, length) + 1
        read[:] = places / places.sum()
    else:
        read[{"first": 0, "last": -1}[pooling]] = 1
    return weights


def batches(
    windows: Sequence[Window], *, may_pad: bool, overhead: int, budget: int = _BATCH_PIECES
) -> list[list[Window]]:
    """The cheapest batches under a `budget` of pieces; the longest windows, which may fail, first.

    A batch costs its pieces, padding included, and `overhead` more.
    """
    ordered = sorted(windows, key=lambda window: -len(window.pieces))
    lengths = np.array([len(window.pieces) for window in ordered])
    # From each window on: the least cost of all the rest, and where its first batch then ends.
    least, stops = np.zeros(len(ordered) + 1), np.zeros(len(ordered), np.intp)
    for start, longest in reversed(list(enumerate(lengths))):
        fitting = lengths[start : start + max(1, budget // longest)]
        sizes = np.flatnonzero((fitting == longest) | may_pad) + 1
        costs = overhead + sizes * longest + least[start + sizes]
        least[start], stops[start] = costs.min(), start + sizes[costs.argmin()]
    found, start = [], 0
    while start < len(ordered):
        found.append(ordered[start : stops[start]])
        start = stops[start]
    return found


def padded(sequences: Sequence[Sequence[int]], filler: int, width: int = 0) -> tuple[Ints, Ints]:
    """Pieces and their mask, `[sequence, position]`. Padding on the right moves no position."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(max(width, lengths.max())) < lengths[:, None]
    pieces = np.full(mask.shape, filler, np.int64)
    pieces[mask] = np.concatenate(sequences)
    return pieces, mask.astype(np.int64)


def pooling_matrix(batch: Sequence[Window], width: int) -> tuple[Ints, sparse.csr_array]:
    """The rows that a batch adds to, and the matrix from its flattened states to those sums."""
    weights = np.concatenate([window.weights for window in batch]).astype(np.float32)
    positions = [np.arange(len(w.pieces)) if w.positions is None else w.positions for w in batch]
    columns = np.concatenate([index * width + each for index, each in enumerate(positions)])
    read = weights != 0
    rows, targets = np.unique(np.concatenate([w.rows for w in batch])[read], return_inverse=True)
    entries = (weights[read], (targets, columns[read]))
    return rows, sparse.csr_array(entries, shape=(len(rows), len(batch) * width))
