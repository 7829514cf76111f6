"""Which candidates `lift` tries next: for one pick at first, and later for a block of picks."""

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints

_SINGLE_PICKS = 256
# A block adds at most one pick for this many earlier ones, so it moves the regression little.
_EARLIER_PER_PICK = 16


def block_size(n_seen: int) -> int:
    """How many picks to make at once. The number of blocks grows with the log of the budget."""
    return max(1, (n_seen - _SINGLE_PICKS) // _EARLIER_PER_PICK)


def narrowed(allowed: Bools, *restrictions: Bools) -> Bools:
    """`allowed` under each restriction in turn, but for any that would leave nothing."""
    for restriction in restrictions:
        if (allowed & restriction).any():
            allowed = allowed & restriction
    return allowed


def shortlist(estimates: Floats, allowed: Bools, n_parts: int, length: int) -> Ints:
    """`[place, part]`, the best `length` of each part of the allowed candidates.

    The best of all candidates resemble each other. They lie in random order, so the best of
    separate parts vary as the pool does (stochastic greedy, after Mirzasoleiman et al. 2015).
    """
    among = np.flatnonzero(allowed)
    n_parts = min(n_parts, len(among))
    parts = among[: len(among) - len(among) % n_parts].reshape(-1, n_parts)
    if len(parts) <= length:
        return parts
    places = np.argpartition(-estimates[parts], length, axis=0)[:length]
    return np.take_along_axis(parts, places, axis=0)
