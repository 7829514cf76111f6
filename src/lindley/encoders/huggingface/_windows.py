"""Laying sequences of tokens out in windows and batches, and pooling what comes back."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lindley.core.arrays import Floats, Ints

_BATCH_TOKENS = 2048


class Window(NamedTuple):
    """One input of the model. The states at `positions` are added to `rows`, with `weights`."""

    tokens: Sequence[int]
    positions: Ints
    rows: Ints
    weights: Floats


def sliding_windows(lengths: Sequence[int], room: int) -> Iterator[tuple[slice, slice]]:
    """The tokens that each window holds, at most `room`, and those of them that it pools.

    The words have these `lengths`. Each token is pooled once, with about a quarter of `room` or
    more as context on either side. Only a word that would not fit on its own is cut.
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
        yield slice(start, stop), kept
        done = kept.stop


def pooling_weights(pooling: str, length: int, skipped: int = 0) -> Floats:
    """The weight of each of `length` tokens in their one vector; the first `skipped` have none."""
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
    windows: Sequence[Window], *, may_pad: bool, overhead: int, budget: int = _BATCH_TOKENS
) -> list[list[Window]]:
    """The cheapest batches of at most `budget` tokens, by dynamic programming.

    A batch costs its tokens, padding included, and `overhead` more. The longest windows come first,
    so that a lack of memory shows at once.
    """
    ordered = sorted(windows, key=lambda window: -len(window.tokens))
    lengths = np.array([len(window.tokens) for window in ordered])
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


def padded(sequences: Sequence[Sequence[int]], padding: int, width: int = 0) -> tuple[Ints, Ints]:
    """Tokens and their mask, `[sequence, position]`. Padding on the right moves no position."""
    lengths = np.array([len(sequence) for sequence in sequences])
    mask = np.arange(max(width, lengths.max())) < lengths[:, None]
    tokens = np.full(mask.shape, padding, np.int64)
    tokens[mask] = np.concatenate(sequences)
    return tokens, mask.astype(np.int64)


def pooling_matrix(batch: Sequence[Window], width: int) -> tuple[Ints, sparse.csr_array]:
    """The rows that a batch adds to, and the matrix from its flattened states to those sums."""
    weights = np.concatenate([window.weights for window in batch]).astype(np.float32)
    columns = np.concatenate([at * width + window.positions for at, window in enumerate(batch)])
    read = weights != 0
    rows, targets = np.unique(np.concatenate([w.rows for w in batch])[read], return_inverse=True)
    entries = (weights[read], (targets, columns[read]))
    return rows, sparse.csr_array(entries, shape=(len(rows), len(batch) * width))
