"""The belief about numeric labels of an agent that sees no inputs."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lindley.core.arrays import Floats
from lindley.core.privacy import FEWEST_ROWS, coarsened
from lindley.core.values import plain
from lindley.core.winsorising import Winsoriser

# No two labels are told apart more finely than this share of their spread.
_FINEST_STEP = 1e-3
# Just under 1 and irrational, so that no round label lies on the edge of another's step.
_STEP_PER_GAP = math.sqrt(0.99)
_TAIL_PER_SPREAD = 0.25


@plain("number-marginal")
@dataclass(frozen=True, eq=False)
class NumberMarginal:
    """A new label is as likely to fall into any gap between n sorted labels as into any other.

    That is Hill's (1968) predictive, here smoothed between about √n of the labels. It takes any
    shape, so inputs get no credit for a skew or a second peak. A label's density is the mean over
    one `step` around it, which bounds that of a tied value.

    Attributes:
        knots: Rising labels, each twice.
        levels: The distribution function just below and just above each knot.
        step: The resolution of the labels.
        tail: The scale of the Pareto tails beyond the knots.
    """

    knots: Floats
    levels: Floats
    step: float
    tail: float

    @classmethod
    def fit(cls, labels: Floats) -> Self:
        """The marginal after `labels`. If they have no spread yet, it is taken to be 1."""
        ordered = np.sort(labels) if len(labels) else np.zeros(1)
        n, gaps = len(ordered), np.diff(np.unique(ordered))
        knots = np.unique(ordered[np.linspace(0, n - 1, math.isqrt(n) + 1).round().astype(int)])
        ranks = np.c_[ordered.searchsorted(knots) + 1, ordered.searchsorted(knots, "right")]
        bulk = Winsoriser.fit(ordered[:, None])
        spread = float(bulk.high[0] - bulk.low[0]) or 1.0
        step = _STEP_PER_GAP * max(_FINEST_STEP * spread, gaps.min() if len(gaps) else 0)
        return cls(knots.repeat(2), ranks.ravel() / (n + 1), step, _TAIL_PER_SPREAD * spread)

    def rounded(self, n_labels: int) -> Self:
        """Nearly the same marginal, whose knots are no labels, unless `FEWEST_ROWS` share one."""
        knots = self.knots[::2]
        gaps = np.r_[self.tail, np.diff(knots), self.tail]
        n_tied = 1 + np.rint((n_labels + 1) * (self.levels[1::2] - self.levels[::2]))
        room = np.minimum(gaps[:-1], gaps[1:]) * (n_tied < FEWEST_ROWS)
        return replace(self, knots=coarsened(knots, room).repeat(2))

    def log_density(self, labels: Floats) -> Floats:
        """`[example]`, in nats, per unit of the labels."""
        low, high = labels - self.step / 2, labels + self.step / 2
        mass = self._level(high) - self._level(low)
        for distance in (low - self.knots[-1], self.knots[0] - high):
            # The part of the step that lies in this tail: where it starts, and how long it is.
            start = self.tail + np.maximum(distance, 0)
            length = np.clip(distance + self.step, 0, self.step)
            mass += self.levels[0] * self.tail * length / start / (start + length)
        return np.asarray(np.log(mass / self.step))

    def ranks(self, labels: Floats) -> tuple[Floats, Floats]:
        """The stretch of (0, 1) that each label's step takes up. Each tail counts as one step."""
        low, high = labels - self.step / 2, labels + self.step / 2
        return (
            np.where(low < self.knots[0], 0, self._level(low)),
            np.where(high > self.knots[-1], 1, self._level(high)),
        )

    def quantiles(self, levels: Floats) -> Floats:
        """The labels at which the distribution function has those values, within (0, 1)."""
        beyond = np.maximum(self.levels[0] / np.minimum(levels, 1 - levels) - 1, 0)
        inside = np.interp(levels, self.levels, self.knots)
        return np.asarray(inside + self.tail * np.sign(levels - 0.5) * beyond)

    def _level(self, labels: Floats) -> Floats:
        return np.asarray(np.interp(labels, self.knots, self.levels))
