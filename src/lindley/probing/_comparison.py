"""Which curve leads where, from paired differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from lindley.core.arrays import Floats
from lindley.probing._intervals import Estimate


@dataclass(frozen=True)
class Lead:
    """From size `n_from` to `n_to`, curve `leader` is highest; `clear` if above every other."""

    n_from: int
    n_to: int
    leader: int
    clear: bool


@dataclass(frozen=True)
class Crossing:
    """Curve `other` is clearly ahead at size `n_before`, and `leader` at `n_after`."""

    leader: int
    other: int
    n_before: int
    n_after: int


def leads(
    sizes: Sequence[int], means: Floats, differences: Mapping[tuple[int, int], Sequence[Estimate]]
) -> list[Lead]:
    """The runs of sizes with one verdict.

    Args:
        sizes: The sizes.
        means: `[curve, size]`.
        differences: For each pair of curves (a, b) with a < b, a minus b at each size.
    """

    def verdict(step: int) -> tuple[int, bool]:
        leader = int(means[:, step].argmax())
        clear = all(
            difference[step].sign == (1 if first == leader else -1)
            for (first, second), difference in differences.items()
            if leader in (first, second)
        )
        return leader, clear

    found = []
    for (leader, clear), run in groupby(range(len(sizes)), verdict):
        steps = list(run)
        found.append(Lead(sizes[steps[0]], sizes[steps[-1]], leader, clear))
    return found


def crossings(
    sizes: Sequence[int], differences: Mapping[tuple[int, int], Sequence[Estimate]]
) -> list[Crossing]:
    """Where a clear lead passes from one curve of a pair to the other; arguments as in `leads`."""
    found = []
    for (first, second), difference in differences.items():
        clear = [(n, each.sign) for n, each in zip(sizes, difference, strict=True) if each.sign]
        for (before, old_sign), (after, sign) in pairwise(clear):
            if sign != old_sign:
                leader, other = (first, second) if sign > 0 else (second, first)
                found.append(Crossing(leader, other, before, after))
    return found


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
