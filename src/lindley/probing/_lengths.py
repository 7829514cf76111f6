"""Summaries of a whole curve. Their intervals are the same summary of the band's two edges."""

from collections.abc import Callable, Sequence

import numpy as np

from lindley.probing._intervals import Estimate


def surplus_description_length(
    sizes: Sequence[int], losses: Sequence[Estimate], epsilon: float, prior_loss: float
) -> Estimate:
    """The sum over n of max(loss(n) - ε, 0), for n below the largest size (Whitney et al. 2020).

    The loss is `prior_loss` at 0, and linear in log(1 + n) between the measured sizes. If it is
    still above ε at the largest size, the sum is a lower bound.
    """

    def surplus(edge: Sequence[float | None]) -> float | None:
        known = {n: loss for n, loss in zip(sizes, edge, strict=True) if loss is not None}
        if len(known) < len(sizes):
            return None
        points = {0: prior_loss, **known}
        at_each = np.interp(
            np.log1p(np.arange(sizes[-1])), np.log1p(list(points)), list(points.values())
        )
        return float((at_each - epsilon).clip(min=0).sum())

    values, lows, highs = _edges(losses)
    return Estimate(
        surplus(values),
        surplus(lows),
        surplus(highs) if _at_most(highs[-1], epsilon) else None,
        None if _at_most(values[-1], epsilon) else "lower",
    )


def sample_complexity(sizes: Sequence[int], losses: Sequence[Estimate], epsilon: float) -> Estimate:
    """The first size with a loss of at most ε (Whitney et al. 2020)."""

    def first_within(edge: Sequence[float | None]) -> int | None:
        return next((step for step, loss in enumerate(edge) if _at_most(loss, epsilon)), None)

    values, lows, highs = _edges(losses)
    return _size_at(sizes, first_within, values, best_case=lows, worst_case=highs)


def turns_positive(sizes: Sequence[int], information: Sequence[Estimate]) -> Estimate:
    """The size from which Bayesian MI stays above 0."""

    def positive_from(edge: Sequence[float | None]) -> int | None:
        failures = [step for step, value in enumerate(edge) if value is None or value <= 0]
        step = failures[-1] + 1 if failures else 0
        return step if step < len(edge) else None

    values, lows, highs = _edges(information)
    return _size_at(sizes, positive_from, values, best_case=highs, worst_case=lows)


def _size_at(
    sizes: Sequence[int],
    find_step: Callable[[Sequence[float | None]], int | None],
    values: Sequence[float | None],
    *,
    best_case: Sequence[float | None],
    worst_case: Sequence[float | None],
) -> Estimate:
    """Where `find_step` sees a threshold crossed, which may be since the size before."""

    def earliest(step: int | None) -> int:
        if step is None:
            return sizes[-1]
        return sizes[step - 1] + 1 if step else min(1, sizes[0])

    step, latest = find_step(values), find_step(worst_case)
    low = None if None in best_case else earliest(find_step(best_case))
    if step is None:
        return Estimate(sizes[-1], low, None, "lower")
    high = None if latest is None else sizes[latest]
    return Estimate(sizes[step], low, high, None if earliest(step) == sizes[step] else "upper")


def _edges(
    band: Sequence[Estimate],
) -> tuple[list[float | None], list[float | None], list[float | None]]:
    return [each.value for each in band], [each.low for each in band], [each.high for each in band]


def _at_most(loss: float | None, epsilon: float) -> bool:
    return loss is not None and loss <= epsilon
