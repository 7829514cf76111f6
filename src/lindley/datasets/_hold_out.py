"""A test split for data that come without one."""

import numpy as np

from lindley.core.arrays import Bools, Ints

_ONE_IN = 5


def held_out(labels: Ints, groups: Ints, rng: np.random.Generator) -> Bools:
    """Which examples to test on: about a fifth of each class, in whole groups.

    Without strata, a class that happens to be common in training would be rare in the test, and an
    agent that doubts the training frequencies would gain bits without reading its inputs.

    Args:
        labels: `[example]`, the strata.
        groups: `[example]`, with at least two distinct values.
        rng: Draws the groups.
    """
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    # A group takes the place of its first example, so joining two groups moves no others.
    shuffled, first = rng.permutation(len(groups)), np.unique(groups, return_index=True)[1]
    order = group_of[shuffled[np.isin(shuffled, first)]]
    chosen = _draw(order, sizes, _rarest_classes(labels, group_of))
    # Where most groups are the only one of their class, there is nothing to stratify by.
    if sizes[chosen].sum() < len(labels) / _ONE_IN / 2:
        chosen = _draw(order, sizes, np.zeros_like(sizes))
    return np.isin(group_of, chosen)


def _rarest_classes(labels: Ints, group_of: Ints) -> Ints:
    """`[group]`, its rarest class, numbered from 0: that class needs the group most."""
    by_rarity = np.lexsort((labels, np.bincount(labels)[labels]))
    first = np.unique(group_of[by_rarity], return_index=True)[1]
    return np.unique(labels[by_rarity[first]], return_inverse=True)[1]


def _draw(order: Ints, sizes: Ints, strata: Ints) -> Ints:
    """The first groups of each stratum in `order`: at least one, but never its last."""
    by_stratum = order[strata[order].argsort(kind="stable")]
    members = np.split(by_stratum, np.bincount(strata).cumsum()[:-1])
    quotas = _quotas(np.array([sizes[each].sum() for each in members]))
    chosen = [order[:0]]
    for each, quota in zip(members, quotas, strict=True):
        if len(each) > 1:
            chosen.append(each[: np.abs(sizes[each].cumsum()[:-1] - quota).argmin() + 1])
    return np.concatenate(chosen)


def _quotas(counts: Ints) -> Ints:
    """A fifth of each count, rounded by largest remainders. Equal counts are rounded alike."""
    whole, remainder = np.divmod(counts, _ONE_IN)
    _, place, n_alike = np.unique(
        np.c_[-remainder, counts], axis=0, return_inverse=True, return_counts=True
    )
    n_raised = np.abs(np.r_[0, n_alike.cumsum()] - remainder.sum() / _ONE_IN).argmin()
    quotas: Ints = whole + (place.ravel() < n_raised)
    return quotas
