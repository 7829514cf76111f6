"""95% intervals that cover the test sample, the training subset and the training set itself."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from lindley.core.arrays import Bools, Floats, Ints, effective_count

_UPPER_TAIL = 0.975
# With five test examples of a class, the delta method's intervals covered as little as 81%.
_FEWEST_OF_A_LABEL = 10


@dataclass(frozen=True)
class Estimate:
    """A value with its interval.

    Attributes:
        value: None where there is nothing to average.
        low: None where the data give no lower end.
        high: None where they give no upper end.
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


class Results(NamedTuple):
    """What learners that were trained on equally large subsets scored on one test set.

    Attributes:
        values: `[repeat, test example]`, pointwise results or their differences between two curves.
        among: `[repeat, test example]`, the examples to count; by default all.
        share: How much of the training set each random subset holds. 0 takes that set as given.
    """

    values: Floats | Bools
    among: Bools | None = None
    share: float = 0.0


def mean_on_test(values: Floats | Bools, groups: Ints, among: Bools | None = None) -> Estimate:
    """The mean of `values`, `[repeat, test example]`, over repeats and examples.

    Repeats and test groups are two crossed random samples. The variance is what resampling both
    would give, in closed form: the two-way clustered variance of Cameron, Gelbach & Miller 2011.
    Student's t, with Satterthwaite's degrees of freedom, allows for there being few repeats.
    The training set that the repeats draw from is taken as given.

    Args:
        values: Pointwise results, or their differences between two curves.
        groups: `[test example]`, numbered from 0; a group is resampled whole.
        among: `[repeat, test example]`, the examples to count; by default all.
    """
    spread = _Spread.of(Results(values, among), groups)
    return Estimate(None) if spread is None else spread.interval()


def mean_on_new_data(
    results: Results, groups: Ints, *, neutral: float, halves: Results | None = None
) -> Estimate:
    """The mean of `results`, with an interval for other training and test sets like these.

    It adds two things to `mean_on_test`. Subsets of n among N examples overlap, so their variance
    misses that of the training set, which is at most n / (N − n) times as large (Hoeffding's bound
    for U-statistics). And the test set may lack the rare examples that would move the mean most,
    so each end also allows for the share of them that Wilson's interval allows after seeing none.

    Args:
        results: The results at one size.
        groups: `[test example]`, numbered from 0; a group is resampled whole.
        neutral: A value that is neither good nor bad. A missing example may be as extreme as any
            that was seen, or lie as far beyond this value as the mean lies before it.
        halves: The results from random halves of the training set, by whole groups. They vary
            about as much as whole sets would, even where the subsets hardly differ.
    """
    if (spread := _Spread.of(results, groups)) is None:
        return Estimate(None)
    training = spread if halves is None else _Spread.of(halves, groups)
    estimate, mean = spread.interval(training), spread.mean
    if estimate.high is None:
        return estimate
    extremes = (*spread.extremes, 2 * neutral - mean)
    missing = _unseen_share(spread.n_effective)
    below, above = (
        math.hypot(estimate.high - mean, missing * (end - mean))
        for end in (min(extremes), max(extremes))
    )
    return Estimate(mean, mean - below, mean + above)


def allowing_for_rare_labels(estimate: Estimate, counts: Ints) -> Estimate:
    """A mean over labels, such as macro-F1, with its interval widened for the rare ones.

    A label whose few test examples are all right, or all wrong, shows no spread. So each rare one
    adds what Wilson's interval allows then. `counts` are the test groups that hold each label.
    """
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return estimate
    counts, mean = counts[counts > 0], estimate.value
    shares = [_unseen_share(n) / len(counts) for n in counts if n < _FEWEST_OF_A_LABEL]
    below, above = (math.hypot(end - mean, *shares) for end in (estimate.low, estimate.high))
    return Estimate(mean, mean - below, mean + above)


def mean_beyond_controls(excesses: Floats, groups: Ints) -> Estimate:
    """The mean of `excesses`, `[control, test example]`: one treatment's results minus a control's.

    A treatment that is nothing special is one more draw like the controls. So the interval allows
    for the spread of one control, and not only for that of their mean: it is a prediction interval.
    """
    # That is the variance which random halves add, since they vary as much as one whole set does.
    spread = _Spread.of(Results(excesses, share=0.5), groups)
    return Estimate(None) if spread is None else spread.interval(spread)


def mean_of_repeats(values: Floats) -> Estimate:
    """The mean of one value for each repeat; a single repeat gives no interval."""
    mean = float(values.mean())
    if len(values) == 1:
        return Estimate(mean)
    return _interval(mean, _variance_of_sum(values / len(values)), len(values) - 1)


@dataclass(frozen=True)
class _Spread:
    """A mean over repeats and test groups, and the parts of its variance.

    Attributes:
        by_group: The variance of the mean, as the test groups show it.
        by_repeat: The same, as the repeats show it.
        interaction: The variance of a repeat on a group, which both of those count.
        group_freedom: The degrees of freedom of `by_group`: fewer where a few groups are large,
            and 0 with a single group.
        extremes: The lowest and the highest result of an example, averaged over the repeats.
        n_effective: The fewest independent examples that the test groups may be worth.
    """

    mean: float
    share: float
    n_repeats: int
    by_group: float
    by_repeat: float
    interaction: float
    group_freedom: float
    extremes: tuple[float, float]
    n_effective: float

    @classmethod
    def of(cls, results: Results, groups: Ints) -> Self | None:
        """None where no example counts."""
        values, among, share = results
        counted = np.ones(values.shape, dtype=bool) if among is None else among
        if not (tested := counted.any(axis=0)).any():
            return None
        mean = float(values[counted].mean())
        deviations = np.where(counted, values - mean, 0)
        influence = deviations / counted.sum()
        cells = np.stack([np.bincount(groups, weights=row) for row in influence])
        sizes = np.bincount(groups, weights=counted.sum(axis=0))
        cells, weights = cells[:, sizes > 0], sizes[sizes > 0] / sizes.sum()
        n_repeats, n_groups = cells.shape
        by_group = group_freedom = 0.0
        if n_groups > 1:
            # A large group pulls the mean towards itself, which hides some of its deviation (Bell &
            # McCaffrey 2002).
            by_group = float((cells.sum(axis=0) ** 2 / (1 - weights)).sum())
            group_freedom = max(float((weights**2).sum() ** 2 / (weights**4).sum()) - 1, 1)
        by_repeat = _variance_of_sum(cells.sum(axis=1))
        residuals = cells - cells.mean(axis=0) - cells.mean(axis=1, keepdims=True) + cells.mean()
        interaction = (
            np.square(residuals).sum() * cells.size / max((n_repeats - 1) * (n_groups - 1), 1)
        )

        by_example = mean + deviations.sum(axis=0)[tested] / counted.sum(axis=0)[tested]
        n_effective = effective_count(sizes)
        if by_group:
            # A few groups may agree by chance, so their variance is taken at its upper limit.
            at_most = by_group * group_freedom / chdtri(group_freedom, _UPPER_TAIL)
            if_independent = _variance_of_sum(influence.sum(axis=0)[tested])
            n_effective = max(n_effective, len(by_example) * min(if_independent / at_most, 1))
        return cls(
            mean=mean,
            share=share,
            n_repeats=n_repeats,
            by_group=by_group,
            by_repeat=by_repeat,
            interaction=min(float(interaction), by_group, by_repeat),
            group_freedom=group_freedom,
            extremes=(float(by_example.min()), float(by_example.max())),
            n_effective=n_effective,
        )

    def interval(self, training: Self | None = None) -> Estimate:
        """Student's interval; the subsets behind `training` tell how the training set varies."""
        if not self.group_freedom:
            return Estimate(self.mean)
        variance = self.by_group + self.by_repeat - self.interaction
        between_repeats = self.by_repeat
        if training is not None and training.share:
            factor = training.n_repeats * training.share / (1 - training.share)
            variance += factor * (training.by_repeat - training.interaction)
            between_repeats += factor * training.by_repeat
        if variance == 0 or self.n_repeats == 1:
            return _interval(self.mean, variance, self.group_freedom)
        spread = (self.by_group / variance) ** 2 / self.group_freedom
        spread += (between_repeats / variance) ** 2 / (self.n_repeats - 1)
        fewest = min(self.n_repeats - 1, self.group_freedom)
        return _interval(self.mean, variance, max(1 / spread, fewest))


def _unseen_share(n: float) -> float:
    """The upper end of Wilson's interval for a share, after none was seen among `n`."""
    squared_quantile = float(ndtri(_UPPER_TAIL)) ** 2
    return squared_quantile / (n + squared_quantile)


def _variance_of_sum(terms: Floats) -> float:
    return float(len(terms) * terms.var(ddof=1)) if len(terms) > 1 else 0.0


def _interval(mean: float, variance: float, degrees_of_freedom: float) -> Estimate:
    margin = float(stdtrit(degrees_of_freedom, _UPPER_TAIL) * np.sqrt(variance))
    return Estimate(mean, mean - margin, mean + margin)
