"""Which curve leads where, from paired differences."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import TypeAlias

import numpy as np

from lindley.core.arrays import Floats
from lindley.probing._intervals import Estimate

Differences: TypeAlias = Mapping[tuple[int, int], Sequence[Estimate]]
"""For each pair of curves (a, b) with a < b, a minus b at each size."""


def leads(
    sizes: Sequence[int], means: Floats, differences: Differences
) -> Iterator[tuple[int, int, int, bool]]:
    """Each run of sizes with one verdict, from the curves' `means`, `[curve, size]`.

    A run is its first and last size, the highest curve, and whether that is clearly above the rest.
    """

    def verdict(step: int) -> tuple[int, bool]:
        leader = int(means[:, step].argmax())
        clear = all(
            difference[step].sign == (1 if first == leader else -1)
            for (first, second), difference in differences.items()
            if leader in (first, second)
        )
        return leader, clear

    for (leader, clear), run in groupby(range(len(sizes)), verdict):
        steps = list(run)
        yield sizes[steps[0]], sizes[steps[-1]], leader, clear


def crossings(
    sizes: Sequence[int], differences: Differences
) -> Iterator[tuple[int, int, int, int]]:
    """Where a clear lead changes hands: the new leader, the old one, and the sizes around that."""
    for (first, second), difference in differences.items():
        clear = [(n, each.sign) for n, each in zip(sizes, difference, strict=True) if each.sign]
        for (before, old_sign), (after, sign) in pairwise(clear):
            if sign != old_sign:
                leader, other = (first, second) if sign > 0 else (second, first)
                yield leader, other, before, after


def labels_to_match(sizes: Sequence[int], curve: Floats, other: Floats) -> list[Estimate]:
    """At each size, how many more labels `curve` needs to get as high as `other` is there.

    It is interpolated in log N. Where it never gets there, the labels that are left are a lower
    bound; where it is there already, the result is 0.
    """
    found = []
    for step, n in enumerate(sizes):
        ahead = np.maximum.accumulate(curve[step : len(sizes)])
        if (reached := int(ahead.searchsorted(other[step]))) == len(ahead):
            found.append(Estimate(float(sizes[-1] - n), bound="lower"))
            continue
        between = [step + max(reached - 1, 0), step + reached]
        log_n = np.interp(other[step], curve[between], np.log(np.take(sizes, between)))
        found.append(Estimate(float(round(np.exp(log_n)) - n)))
    return found
