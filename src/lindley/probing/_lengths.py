"""Summaries of a whole curve. Their intervals are the same summary of the band's two edges."""

from collections.abc import Sequence

import numpy as np

from lindley.core.arrays import Bools, Floats
from lindley.probing._intervals import Estimate


def surplus_description_length(
    sizes: Sequence[int], losses: Sequence[Estimate], epsilon: float, prior_loss: float
) -> Estimate:
    """The sum over n of max(loss(n) - ε, 0), for n below the largest size (Whitney et al. 2020).

    The loss is `prior_loss` at 0, and linear in log(1 + n) between the measured sizes. If it is
    still above ε at the largest size, the sum is a lower bound.
    """

    def surplus(edge: Floats) -> float | None:
        if np.isnan(edge).any():
            return None
        points = {0: prior_loss, **dict(zip(sizes, edge, strict=True))}
        known = np.log1p(list(points)), list(points.values())
        at_each = np.interp(np.log1p(np.arange(sizes[-1])), *known)
        return float((at_each - epsilon).clip(min=0).sum())

    values, lows, highs = _edges(losses)
    high = surplus(highs) if highs[-1] <= epsilon else None
    return Estimate(
        surplus(values), surplus(lows), high, None if values[-1] <= epsilon else "lower"
    )


def sample_complexity(sizes: Sequence[int], losses: Sequence[Estimate], epsilon: float) -> Estimate:
    """The first size with a loss of at most ε (Whitney et al. 2020)."""
    edges = _edges(losses)
    return _first_size(sizes, edges <= epsilon, has_band=not np.isnan(edges[1]).any())


def turns_positive(sizes: Sequence[int], information: Sequence[Estimate]) -> Estimate:
    """The size from which Bayesian MI stays above 0."""
    values, lows, highs = _edges(information)
    backwards = np.stack([values, highs, lows])[:, ::-1]
    stays = np.logical_and.accumulate(backwards > 0, axis=1)[:, ::-1]
    return _first_size(sizes, stays, has_band=not np.isnan(highs).any())


def _first_size(sizes: Sequence[int], is_reached: Bools, *, has_band: bool) -> Estimate:
    """Where a threshold is reached, which may be at any size since the one measured before.

    `is_reached` is `[3, size]`: by the curve, by its band's better edge, and by the worse one.
    """
    step, soonest, latest = (int(row.argmax()) if row.any() else len(sizes) for row in is_reached)
    earliest = [min(1, sizes[0]), *(n + 1 for n in sizes[:-1]), sizes[-1]]
    low = earliest[soonest] if has_band else None
    if step == len(sizes):
        return Estimate(sizes[-1], low, None, "lower")
    high = sizes[latest] if latest < len(sizes) else None
    return Estimate(sizes[step], low, high, None if earliest[step] == sizes[step] else "upper")


def _edges(band: Sequence[Estimate]) -> Floats:
    """`[3, size]`: the values, the lower ends and the upper ends, with NaN for none."""
    return np.array([(each.value, each.low, each.high) for each in band], float).T
