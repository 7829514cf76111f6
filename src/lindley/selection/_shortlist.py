"""How `lift` proceeds: one pick at a time at first, and later in growing blocks."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints
from lindley.selection._pool import PickStream, Pool
from lindley.selection._regression import Candidates, OnlineRegression, shards

Blocks: TypeAlias = Iterator[tuple[Ints, Floats]]
"""Candidates with their scores. Each block is chosen once the one before it has been learnt."""

_SINGLE_PICKS = 256
# A block adds one pick for this many earlier ones, so it moves the regression little.
_EARLIER_PER_PICK = 16


def in_blocks(
    choose: Callable[[Candidates], Blocks],
    regression: OnlineRegression,
    pool: Pool,
    rng: np.random.Generator,
) -> PickStream:
    """The picks that `choose` makes in each part of the pool, which the regression learns."""
    for rows, n_picks in shards(pool, len(regression.covariance), rng):
        candidates = Candidates(regression, rows, rng)
        for block, scores in choose(candidates):
            picks = block[:n_picks]
            candidates.take_all(picks)
            regression.reveal(rows[picks], candidates.features[picks])
            yield from zip(rows[picks].tolist(), scores.tolist(), strict=False)
            if not (n_picks := n_picks - len(picks)):
                break
        del candidates  # before the next shard's features are made


def block_size(n_seen: int) -> int:
    """How many picks to make at once. The number of blocks grows with the log of the budget."""
    return 1 if n_seen < _SINGLE_PICKS else n_seen // _EARLIER_PER_PICK


def narrowed(allowed: Bools, *restrictions: Bools) -> Bools:
    """`allowed` under each restriction in turn, but for any that would leave nothing."""
    for restriction in restrictions:
        if (allowed & restriction).any():
            allowed = allowed & restriction
    return allowed


def next_block(merits: Floats, candidates: Candidates, eligible: Bools, size: int) -> Ints:
    """Up to `size` candidates, best first. They are near-duplicates only if no others are left.

    The best of all candidates resemble each other. They lie in random order, so the best of
    separate parts vary as the pool does (stochastic greedy, after Mirzasoleiman et al. 2015).
    """
    among = np.flatnonzero(narrowed(eligible, candidates.repeats.counts == 0))
    size = min(size, len(among))
    parts = among[: len(among) - len(among) % size].reshape(-1, size)
    picks = parts[merits[parts].argmax(axis=0), np.arange(size)]
    picks = picks[np.argsort(-merits[picks])]
    return np.asarray(picks[candidates.repeats.are_distinct(picks)])
