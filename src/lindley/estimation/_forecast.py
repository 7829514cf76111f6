"""The learning curve up to the labels in hand, and its continuation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from lindley.core.arrays import Floats, Ints
from lindley.core.entropy import entropy
from lindley.core.protocols import Agent
from lindley.estimation._accuracy import Z_95, Assessment, assess
from lindley.estimation._extrapolation import Decay
from lindley.estimation._pool import PartlyLabelled, PoolPredictions, most_labels
from lindley.estimation._sharpening import sharpened

FEWEST_TO_FORECAST = 10
"""The labels that a forecast needs."""

_MOST_GROWTH = 10
_FEWEST_LABELS, _MOST_HALVINGS, _HALVINGS_WEIGHED = 5, 5, 3
_MOST_ORDERS, _LABELS_FOR_ONE_ORDER = 3, 2000
_EARLIER_SAMPLE = 1000
_DRAWS = 4000
# How many random labels teach as much as one pick: a median, and the deviation of its log.
_WORTH_OF_PICK, _WORTH_DEVIATION = 1.6, 0.35
# Real picks thin out the errors by `_thinning` to some exponent. These are its median, and the
# deviation of its log.
_AIM, _AIM_DEVIATION = 1.5, 0.9
# The labels to come are random too, so the log error drifts by this deviation per e-fold in size.
_DRIFT = 0.05
# Left-out predictions gain about this many nats by chance, since their calibration is fitted.
_USUAL_GAIN_BY_CHANCE = 2.0
_SMALLEST_LOSS = 1e-4


def reach(n_labels: int, n_rows: int) -> int:
    """The size at which a forecast ends. A pool that is all labelled can only get new rows."""
    end = most_labels(n_rows)
    return _MOST_GROWTH * n_labels if n_labels >= end else min(_MOST_GROWTH * n_labels, end)


class Point(NamedTuple):
    """The accuracy with `n` labels, its 95% interval, and Bayesian MI in nats."""

    n: int
    accuracy: float
    low: float
    high: float
    bayesian_mi: float


@dataclass(frozen=True, eq=False)
class Forecast:
    """The accuracy on the rows that are left at each size; with none left now, on new rows.

    Attributes:
        measured: Its points so far; the last has all the labels.
        shares: The expected share of each class.
        n_left: The rows that are left now.
    """

    measured: Sequence[Point]
    shares: Floats
    n_left: int
    _doubts: Floats | None
    # Each of the rest has one value, or one curve, for each draw.
    _errors: Floats
    _error_decay: Decay
    _loss_decay: Decay
    _undiscovered: Floats
    _discovery: Decay
    _worth: Floats
    _drift: Floats
    _aim: Floats
    _luck: Floats

    @property
    def reach(self) -> int:
        """The size at which it ends."""
        return reach(self.measured[-1].n, self.measured[-1].n + self.n_left)

    @property
    def ends_with_pool(self) -> bool:
        """Whether it ends because the rows run out."""
        return self.reach < _MOST_GROWTH * self.measured[-1].n

    def accuracies(self, sizes: Ints) -> Floats:
        """Draws, `[draw, size]`, of the accuracy with no fewer labels than there are."""
        growth = self._growth(sizes)
        left = self._left(self._error_decay, growth) * growth ** self._drift[:, None]
        errors = self._errors[:, None] * left * self._thinning(sizes) ** self._aim[:, None]
        errors = errors.clip(max=1)
        if self.n_left:
            n_left = np.maximum(self.n_left + self.measured[-1].n - sizes, 1)
            errors += self._luck[:, None] * np.sqrt(errors * (1 - errors) / n_left)
        return np.asarray(1 - errors.clip(0, 1))

    def points(self, sizes: Ints) -> list[Point]:
        """The forecast at each size: the median accuracy, its 95% band, and Bayesian MI."""
        loss = max(float(entropy(self.shares)) - self.measured[-1].bayesian_mi, 0)
        saved = loss * (1 - np.median(self._left(self._loss_decay, self._growth(sizes)), axis=0))
        band = np.quantile(self.accuracies(sizes), [0.5, 0.025, 0.975], axis=0)
        values = np.vstack([band, self.measured[-1].bayesian_mi + saved]).T
        return [Point(n, *each) for n, each in zip(sizes.tolist(), values.tolist(), strict=True)]

    def labels_needed(self, target: float) -> tuple[int | None, int | None, int | None]:
        """Where the median, the band's top and its bottom reach `target`; None beyond `reach`."""
        now = self.measured[-1]
        sizes = np.unique(np.geomspace(now.n, self.reach, 121).round().astype(np.intp))
        points = [now, *self.points(sizes[1:])]

        def first(edge: str) -> int | None:
            return next((each.n for each in points if getattr(each, edge) >= target), None)

        return first("accuracy"), first("high"), first("low")

    def _left(self, decay: Decay, growth: Floats) -> Floats:
        """The share of a loss that is left, `[draw, size]`.

        Rows of undiscovered classes are all guessed wrong, and once found are like the others.
        """
        errors, now = self._errors[:, None].clip(min=_SMALLEST_LOSS), self._undiscovered[:, None]
        of_known = (errors - now + _SMALLEST_LOSS) / (1 - now + _SMALLEST_LOSS)
        later = now * self._discovery(growth)
        per_class = growth * (1 - now + _SMALLEST_LOSS) / (1 - later + _SMALLEST_LOSS)
        return np.asarray((later + (1 - later) * of_known * decay(per_class)) / errors)

    def _thinning(self, sizes: Ints) -> Floats:
        """`[size]`, the factor on the error that comes of picking the doubtful rows away.

        Each row is picked at a rate in proportion to the chance that its guess is wrong.
        """
        if self._doubts is None:
            return np.ones(len(sizes))
        doubts = self._doubts.clip(min=_SMALLEST_LOSS)
        times = np.r_[np.geomspace(5 / doubts.min(), 0.01, 100), 0]
        stays = np.exp(-np.outer(times, doubts))
        factors = stays @ doubts / stays.sum(axis=1) / doubts.mean()
        share_left = 1 - (sizes - self.measured[-1].n) / self.n_left
        return np.asarray(np.interp(share_left, stays.mean(axis=1), factors))

    def _growth(self, sizes: Ints) -> Floats:
        return np.asarray(1 + self._worth[:, None] * (sizes / self.measured[-1].n - 1))


def forecast(
    agent: Agent,
    now: PoolPredictions,
    *,
    will_pick: bool,
    rng: np.random.Generator,
    sizes: Iterable[int] = (),
    on_order: Callable[[float], object] | None = None,
) -> Forecast:
    """Measure the curve on random subsets of the labels, and extrapolate it.

    Args:
        agent: The learner, whose beliefs can leave examples out.
        now: Its predictions after all the labels, whose origins are settled.
        will_pick: Whether the labels to come will be.
        rng: The source of every random choice.
        sizes: Further numbers of labels to measure at.
        on_order: Called after each random order of the labels, with its share of the work.
    """
    n_labels, picked = len(now.pool.examples), now.pool.is_mostly_picked
    halvings = [n_labels >> step for step in range(_MOST_HALVINGS, 0, -1)]
    halvings = [n for n in halvings if n >= _FEWEST_LABELS]
    earlier = sorted({*halvings, *(n for n in sizes if n < n_labels)})
    n_orders, curves = min(max(_LABELS_FOR_ONE_ORDER // n_labels, 1), _MOST_ORDERS), []
    for _ in range(n_orders):
        steps = PoolPredictions.along(agent, _shuffled(now.pool, rng), earlier, rng)
        curves.append(list(map(assess, steps)))
        if on_order is not None:
            on_order(1 / n_orders)
    present = assess(now)
    points = {n: _mean(n, found) for n, *found in zip(earlier, *curves, strict=True)}
    points[n_labels] = _mean(n_labels, [present])

    weighed = [points[n] for n in (*halvings[-_HALVINGS_WEIGHED:], n_labels)]
    error_decay, loss_decay = _decays(weighed, present.shares, rng)
    errors = rng.permutation(_present_errors(points[n_labels]))
    # Picks seek out new classes, so the only label of a class then stands for few rows.
    n_others = np.zeros(0) if picked else now.own_counts
    n_once, n_twice = int(np.sum(n_others == 0)), int(np.sum(n_others == 1)) // 2
    worth = rng.lognormal(np.log(_WORTH_OF_PICK), _WORTH_DEVIATION, _DRAWS)
    doubts = -np.expm1(sharpened(now.unlabelled, present.exponent).max(axis=1))
    return Forecast(
        list(points.values()),
        present.shares,
        now.pool.n_unlabelled,
        doubts if will_pick and len(doubts) else None,
        errors,
        error_decay,
        loss_decay,
        # Where the inputs say nothing, finding a class does not help.
        np.minimum(n_once / len(now.rows), errors) * (error_decay.pace > 0),
        Decay.of_undiscovered(n_once, n_twice, _DRAWS, rng),
        worth ** (will_pick - picked),
        rng.normal(0, _DRIFT, _DRAWS),
        rng.lognormal(np.log(_AIM), _AIM_DEVIATION, _DRAWS),
        rng.normal(size=_DRAWS),
    )


def _shuffled(pool: PartlyLabelled, rng: np.random.Generator) -> PartlyLabelled:
    """`pool` with its groups of examples in a random order, and with a smaller sample."""
    groups = pool.examples.blocks
    order = rng.permutation(groups.max() + 1)[groups].argsort(kind="stable")
    rows = rng.permutation(len(pool.sample))[:_EARLIER_SAMPLE]
    examples, origins = pool.examples[order], pool.origins[order]
    return replace(pool, examples=examples, origins=origins, sample=pool.sample[rows])


def _mean(n: int, found: Sequence[Assessment]) -> Point:
    values = [(each.accuracy, each.low, each.high, each.bayesian_mi) for each in found]
    return Point(n, *np.mean(values, axis=0).tolist())


def _decays(
    points: Sequence[Point], shares: Floats, rng: np.random.Generator
) -> tuple[Decay, Decay]:
    """How the error and the log loss will fall. Both get the error's relative uncertainty."""
    sizes, accuracy, low, high, information = map(np.array, zip(*points, strict=True))
    blind_error, label_entropy = 1 - float(shares.max()), float(entropy(shares))
    errors = np.maximum(1 - accuracy, _SMALLEST_LOSS)
    log_losses = np.maximum(label_entropy - information, _SMALLEST_LOSS)
    error_decay, loss_decay = (
        Decay.given(
            sizes,
            losses,
            losses / errors * (high - low) / (2 * Z_95),
            blind=blind,
            chance_informative=expit(sizes[-1] * information[-1] - _USUAL_GAIN_BY_CHANCE),
            n_draws=_DRAWS,
            rng=rng,
        )
        for losses, blind in ((errors, blind_error), (log_losses, label_entropy))
    )
    return error_decay, loss_decay


def _present_errors(point: Point) -> Floats:
    """Evenly spread draws, whose median and 95% interval are those of `point`."""
    normal = ndtri((np.arange(_DRAWS) + 0.5) / _DRAWS) / Z_95
    reach = np.where(normal < 0, point.accuracy - point.low, point.high - point.accuracy)
    return np.asarray((1 - point.accuracy - normal * reach).clip(0, 1))
