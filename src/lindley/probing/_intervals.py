"""95% intervals that cover both the choice of training subset and the test sample."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from scipy.special import stdtrit

from lindley.core.arrays import Bools, Floats, Ints

_UPPER_TAIL = 0.975


@dataclass(frozen=True)
class Estimate:
    """A value with its interval.

    Attributes:
        value: None where there is nothing to average.
        low: None where the data give no lower end.
        high: Likewise.
        bound: `lower` if the truth is only known to be at least `value`; `upper` if at most.
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    bound: Literal["lower", "upper"] | None = None

    @property
    def sign(self) -> int:
        """1 or -1 if the whole interval lies on that side of 0, and otherwise 0."""
        if self.low is not None and self.low > 0:
            return 1
        return -1 if self.high is not None and self.high < 0 else 0

    def within(self, least: float, most: float) -> Self:
        """The same with its interval cut to the values that are possible."""
        if self.low is None or self.high is None:
            return self
        return replace(self, low=max(self.low, least), high=min(self.high, most))


def mean_on_test(values: Floats | Bools, groups: Ints, among: Bools | None = None) -> Estimate:
    """The mean of `values`, `[repeat, test example]`, over repeats and examples.

    Repeats and test groups are two crossed random samples. The variance is what resampling both
    would give, in closed form: the two-way clustered variance of Cameron, Gelbach & Miller 2011.
    Student's t, with Satterthwaite's degrees of freedom, allows for there being few repeats.

    Args:
        values: Pointwise results, or their differences between two curves.
        groups: `[test example]`, numbered from 0; a group is resampled whole.
        among: `[repeat, test example]`, the examples to count; by default all.
    """
    counted = np.ones(values.shape, dtype=bool) if among is None else among
    if not counted.any():
        return Estimate(None)
    mean = float(values[counted].mean())
    influence = np.where(counted, values - mean, 0) / counted.sum()
    cells = np.stack([np.bincount(groups, weights=row) for row in influence])
    cells = cells[:, np.bincount(groups, weights=counted.any(axis=0)) > 0]
    n_repeats, n_groups = cells.shape
    if n_groups < 2:
        return Estimate(mean)

    by_group = _variance_of_sum(cells.sum(axis=0))
    if n_repeats == 1:
        return _interval(mean, by_group, n_groups - 1)
    by_repeat = _variance_of_sum(cells.sum(axis=1))
    residuals = cells - cells.mean(axis=0) - cells.mean(axis=1, keepdims=True) + cells.mean()
    # Both variances above include this one, of a repeat on a group.
    shared = np.square(residuals).sum() * cells.size / ((n_repeats - 1) * (n_groups - 1))
    variance = by_group + by_repeat - min(shared, by_group, by_repeat)
    if variance == 0:
        return Estimate(mean, mean, mean)
    spread = (by_group / variance) ** 2 / (n_groups - 1)
    spread += (by_repeat / variance) ** 2 / (n_repeats - 1)
    return _interval(mean, variance, max(1 / spread, min(n_repeats, n_groups) - 1))


def mean_of_repeats(values: Floats) -> Estimate:
    """The mean of one value for each repeat; a single repeat gives no interval."""
    mean = float(values.mean())
    if len(values) == 1:
        return Estimate(mean)
    return _interval(mean, _variance_of_sum(values / len(values)), len(values) - 1)


def _variance_of_sum(terms: Floats) -> float:
    return float(len(terms) * terms.var(ddof=1))


def _interval(mean: float, variance: float, degrees_of_freedom: float) -> Estimate:
    margin = float(stdtrit(degrees_of_freedom, _UPPER_TAIL) * np.sqrt(variance))
    return Estimate(mean, mean - margin, mean + margin)
