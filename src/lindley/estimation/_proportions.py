"""Proportions of a finite population from a post-stratified random sample, with 95% intervals.

The interval is Korn and Graubard's: a binomial one, at the size of a plain random sample that
would have the same variance. Unlike a normal interval, it does not vanish when no check shows the
event.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from lindley.core.arrays import Floats, Ints

_TAIL = 0.025
# A stratum whose checks all agree shows no variance, though its other rows may differ. So the
# variance counts this many surprises that no stratum explains, as Agresti and Coull add two.
_UNSEEN = 2
# What an end of the interval adds to the count on its own side. Jeffreys's 1/2 covers too seldom
# when about three events are expected, and Clopper and Pearson's 1 covers far more than 95%.
_OUTWARD = 0.75


class Estimates(NamedTuple):
    """Values with the ends of their 95% intervals. A value that nothing defines is NaN."""

    estimate: Floats
    low: Floats
    high: Floats


def proportions(
    n_rows: Ints, n_checks: Ints, *, rows: Ints, checks: Ints, events: Ints
) -> Estimates:
    """The share of each domain's rows that show its event. A domain is any known set of rows.

    Args:
        n_rows: How many rows each stratum has.
        n_checks: How many of them were drawn.
        rows: How many rows each domain has.
        checks: `[stratum, domain]`, how many of those were drawn.
        events: `[stratum, domain]`, how many of those checks show the event.
    """
    weights = n_rows / np.maximum(n_checks, 1)
    is_seen = checks.any(axis=0)
    checks, events = checks[:, is_seen], events[:, is_seen]
    total = weights @ checks
    share = (weights @ events / total).clip(0, 1)

    # The variance of a ratio is that of its residuals, which are 0 outside the domain.
    sums = events - share * checks
    squares = events * (1 - share) ** 2 + (checks - events) * share**2
    within = squares - sums**2 / np.maximum(n_checks, 1)[:, None]
    variance = (weights**2 * n_checks / np.maximum(n_checks - 1, 1)) @ within / total**2

    size = total**2 / (weights**2 @ checks)  # Unequal weights make a sample worth less (Kish).
    size *= (size * share * (1 - share) + _UNSEEN) / (size**2 * variance + _UNSEEN)

    # Only the rows that were not drawn are in doubt. With these two factors the variance shrinks
    # by the usual finite-population correction, and a rare event keeps its long upper tail.
    undrawn = 1 - checks.sum(axis=0) / rows[is_seen]
    found = Estimates(np.full(len(rows), np.nan), np.zeros(len(rows)), np.ones(len(rows)))
    found.estimate[is_seen] = share
    found.low[is_seen] = share - undrawn * _reach_above(1 - share, undrawn * size)
    found.high[is_seen] = share + undrawn * _reach_above(share, undrawn * size)
    return found


def _reach_above(share: Floats, size: Floats) -> Floats:
    """How far the binomial interval reaches above a share of `size` trials."""
    end = betaincinv(size * share + _OUTWARD, size * (1 - share) + 1 - _OUTWARD, 1 - _TAIL)
    return np.where(share < 1, end - share, 0).clip(min=0)
