"""`variance` for a person who answers one row at a time, and may take an answer back."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lindley.core.arrays import Bools, Floats, Ints, row_chunks
from lindley.core.examples import UNLABELLED, among_classes
from lindley.core.label_types import CLASSES, LabelType
from lindley.core.protocols import Featured
from lindley.selection._pool import at_most
from lindley.selection._prior_mean import PriorMean
from lindley.selection._regression import Candidates, OnlineRegression
from lindley.selection._variance import best_candidate, contenders, doubt_of, exchanged

# An answer costs a few passes over so many rows, whatever the size of the pool.
_CANDIDATES = 12_000
_BLOCK = 1024
# Picks that are made one by one lie between clusters at first, so they are planned in rounds.
# After a few labels a class, or a few rounds, it is worth more to follow each answer.
_ROUND, _LABELS_A_CLASS, _MOST_PLANNED = 64, 4, 256


@dataclass(frozen=True, eq=False)
class _Labels:
    """Each row's label, as a position in `distinct`."""

    positions: Ints
    distinct: tuple[str, ...]
    label_type: LabelType

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return self.label_type.label_set(self.distinct)

    def ones(self, rows: Ints) -> Floats:
        """`[row, class]`, 1 at a row's class or tags. The values of numbers steer no pick."""
        decoded = self.label_type.decoded(self.positions[rows], self.distinct)
        return self.label_type.targets(decoded, len(self.classes))[:, : len(self.classes)]

    def arranged(self, values: Floats, old: Self) -> Floats:
        """`values`, whose columns are the `old` classes, with these classes for columns."""
        return among_classes(np.pad(values, ((0, 0), (0, 1))), old.classes, self.classes)

    def since(self, old: Self) -> Ints:
        """The rows whose label has changed. All have, if the labels are now of another type."""
        places = {text: at for at, text in enumerate(self.distinct)}
        places = places if self.label_type is old.label_type else {}
        moved = np.array([*(places.get(text, -2) for text in old.distinct), UNLABELLED])
        return np.flatnonzero(self.positions != moved[old.positions])


class LivePicker:
    """The next row to label, and a row's likeliest classes, updated in closed form by each answer.

    It picks from a random sample of a large pool, and draws another once half of that is answered.
    """

    def __init__(
        self,
        agent: Featured,
        inputs: Floats,
        answered: Bools,
        rng: np.random.Generator,
        distinct: tuple[str, ...] = (),
        label_type: LabelType = CLASSES,
    ) -> None:
        """Start from the rows that are `answered`; `follow` tells their labels.

        The agent's priors count for the classes or tags of the `distinct` labels.
        """
        self._agent, self._inputs, self._rng = agent, inputs, rng
        self._answered = answered.copy()
        self._prior = PriorMean.of(agent, inputs, label_type, label_type.label_set(distinct))
        self._draw_candidates()
        self._plan: Ints = np.arange(0)
        self._labels = _Labels(np.full(len(inputs), UNLABELLED), (), label_type)
        self._class_sums: Floats = np.zeros((len(self._regression.covariance), 0))
        self._weights = self._class_sums.astype(np.float32)

    def follow(
        self,
        labels: Ints,
        distinct: tuple[str, ...],
        answered: Bools,
        label_type: LabelType = CLASSES,
    ) -> None:
        """Catch up with the pool's `labels`, which are positions in `distinct`, in any order.

        A skipped row is `answered`, and has no label.
        """
        for row in np.flatnonzero(answered != self._answered):
            self._toggle(int(row))
        if self._is_sample and self._candidates.taken.mean() > 0.5:
            self._draw_candidates()

        old, new = self._labels, _Labels(labels.copy(), distinct, label_type)
        sums, changed = new.arranged(self._class_sums, old), new.since(old)
        for chunk in row_chunks(len(changed), sum(sums.shape)):
            rows = changed[chunk]
            moves = new.ones(rows) - new.arranged(old.ones(rows), old)
            sums += self._features(rows).T @ moves
        self._labels, self._class_sums = new, sums
        weights = self._regression.covariance @ sums / self._regression.noise
        self._weights = weights.astype(np.float32)
        if self._prior is not None:
            rows = np.flatnonzero(labels != UNLABELLED)
            self._prior.follow(rows, new.ones(rows), new.classes, self._regression)

    def next_row(self, withheld: Bools) -> int | None:
        """The open row most worth labelling, other than the `withheld`; None without one."""
        most = min(_LABELS_A_CLASS * self._weights.shape[1], _MOST_PLANNED - 1)
        # A plan would go on trusting a prior that the first answers have refuted.
        is_early = self._prior is None and self._answered.sum() <= most
        if is_early and len(planned := self._planned(withheld)):
            return int(planned[0])
        candidates = self._candidates
        is_open = ~candidates.taken & ~withheld[candidates.rows]
        if is_open.any() and is_open[best := best_candidate(candidates, self._doubt(is_open))]:
            return int(candidates.rows[best])
        # The last open rows need not be candidates, if their answers were taken back.
        return next(map(int, np.flatnonzero(~self._answered & ~withheld)), None)

    def likeliest(self, row: int) -> Ints:
        """Positions in the label set, in the order of their scores for that row."""
        rows = np.array([row])
        features = self._features(rows)
        added = 0 if self._prior is None else self._prior.added(rows, features)
        return np.argsort(-(features @ self._weights + added)[0], kind="stable")

    def _planned(self, withheld: Bools) -> Ints:
        """The open rows of the plan. A new one is made as a round of `variance` would be."""
        candidates, is_closed = self._candidates, self._answered | withheld
        is_open = ~candidates.taken & ~withheld[candidates.rows]
        if is_closed[self._plan].all() and (size := min(_ROUND, int(is_open.sum()))):
            doubt = is_open * self._doubt_among(np.arange(len(is_open)))
            picks = [best for best, _ in exchanged(self._regression, candidates, doubt, size)]
            self._plan = candidates.rows[picks]
            for row in self._plan.tolist():
                self._answered[row] = True  # Planning has observed it, which is now taken back.
                self._toggle(row)
        return np.extract(~is_closed[self._plan], self._plan)

    def _doubt_among(self, places: Ints) -> Floats:
        rows, features = self._candidates.rows[places], self._candidates.features[places]
        added = 0 if self._prior is None else self._prior.added_to_doubt(rows, features)
        return doubt_of(features @ self._weights + added, self._labels.label_type)

    def _doubt(self, is_open: Bools) -> Floats:
        """Each open candidate's doubt; 0 for any that would lose even with the most, 1."""
        candidates, doubt = self._candidates, np.zeros(len(is_open))
        left = np.flatnonzero(is_open & contenders(candidates))
        bounds = candidates.reach / candidates.variance
        left = left[np.argsort(-bounds[left])]
        while len(left):
            block, left = left[:_BLOCK], left[_BLOCK:]
            doubt[block] = self._doubt_among(block)
            left = left[bounds[left] > (doubt * bounds).max()]
        return doubt

    def _draw_candidates(self) -> None:
        everything, rng = np.arange(len(self._inputs)), self._rng
        chosen, available = everything[self._answered], everything[~self._answered]
        self._regression = OnlineRegression(
            self._agent, self._inputs, everything, rng, outliers_matter=False
        )
        # Only its covariance is used, which does not depend on the labels.
        self._regression.start(lambda rows: np.empty((len(rows), 0)), chosen, self._answered)
        self._is_sample = len(available) > _CANDIDATES
        rows = at_most(_CANDIDATES, available if len(available) else everything[:1], rng)
        self._candidates = Candidates(self._regression, rows, rng)
        self._candidates.taken |= self._answered[rows]
        if self._prior is not None:  # Now, so that no answer waits for them.
            self._prior.means(rows)

    def _features(self, rows: Ints) -> Floats:
        """The features of `rows`, which for candidates are at hand."""
        known = self._candidates.rows
        positions = known.searchsorted(rows).clip(max=len(known) - 1)
        if np.array_equal(known[positions], rows):
            return self._candidates.features.take(positions, axis=0)
        return self._regression.features(rows)

    def _toggle(self, row: int) -> None:
        """Observe an open row, or forget an answered one."""
        regression, candidates = self._regression, self._candidates
        features = self._features(np.array([row]))[0]
        position = next(map(int, np.flatnonzero(candidates.rows == row)), None)
        self._answered[row] ^= True
        if self._answered[row]:
            if position is None:
                regression.observe(row, features)
            else:
                candidates.take(position)
        else:
            step = regression.covariance @ features
            step /= math.sqrt(regression.noise - features @ step)
            if position is None:
                regression.forget(row, step)
            else:
                candidates.put_back(position, step)
        if position is None:
            candidates.recompute()
