"""Each class's share and a model's scores, from its predictions and a random sample of true labels.

A tag counts as a class, of which a row may have any number.

The predictions say exactly how many rows the model gives to a class. The checks estimate two more
counts: its *hits* among those rows, and its *misses* among the others. Share, precision, recall and
F1 are functions of these. The two rest on different checks, so their intervals combine as those of
independent estimates do.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product, starmap
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import UNLABELLED
from lindley.estimation._proportions import Estimates, proportions
from lindley.estimation._strata import strata

_ANGLES = np.linspace(0, np.pi / 2, 33)[:, None]
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)


def membership(labels: Iterable[Iterable[Hashable]], classes: Iterable[Hashable]) -> csr_array:
    """`[label, class]`, given the classes that each label consists of."""
    column = {name: at for at, name in enumerate(classes)}
    columns = [[column[name] for name in label] for label in labels]
    starts = np.cumsum([0, *map(len, columns)])
    cells = np.ones(starts[-1], bool), np.fromiter(chain(*columns), np.intp), starts
    return csr_array(cells, shape=(len(columns), len(column)))


@dataclass(frozen=True, eq=False)
class CheckedPredictions:
    """A model's labels, and people's on some of the rows. Every figure is that of these rows.

    Attributes:
        members: `[label, class]`, which classes each label consists of: one, or any tags.
        predicted: The model's label, or `UNLABELLED`, which is never right.
        confidence: On any scale. It narrows the intervals if it tells right from wrong.
        labels: The true label, or `UNLABELLED`.
        is_candidate: The rows that the sample was drawn from. Any other row counts with its label,
            and without one may be of any class.
        is_checked: The random sample, in which every row has a label.
    """

    members: csr_array
    predicted: Ints
    confidence: Floats
    labels: Ints
    is_candidate: Bools
    is_checked: Bools

    def __getitem__(self, rows: Bools | Ints) -> Self:
        """Some rows. If they are chosen without the labels, their checks are still random."""
        arrays = ("predicted", "confidence", "labels", "is_candidate", "is_checked")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def shares(self) -> Estimates:
        """Each class's share of the rows."""
        n_rows = len(self.predicted)
        found = self._of_hits_and_misses(lambda hits, misses: (hits + misses) / n_rows)
        estimate = found.estimate
        if (self.members.sum(axis=1) == 1).all():
            # Each class is estimated by itself, so the shares add up to 1 only roughly.
            estimate = _ratio(estimate, estimate.sum()).clip(found.low, found.high)
        is_defined = self.is_checked.any() or (self.labels != UNLABELLED).all()
        return found._replace(estimate=np.where(is_defined, estimate, np.nan))

    def accuracy(self) -> Estimates:
        """The share of rows that the model has right, as arrays of one value."""
        counts = (self._counts.estimate, self._moved(-1, 1)[0], self._moved(1, 1)[0])
        found = Estimates(*(_ratio(each[-1:], len(self.predicted)) for each in counts))
        return _only_where(self._is_measured[-1:], found)

    def precision(self) -> Estimates:
        """For each class, the share of the rows given to it that belong to it."""
        found = self._of_hits_and_misses(lambda hits, _: _ratio(hits, self.n_predicted))
        return _only_where(self._are_hits_measured & (self.n_predicted > 0), found)

    def recall(self) -> Estimates:
        """For each class, the share of its rows that are given to it."""
        found = self._of_hits_and_misses(lambda hits, misses: _ratio(hits, hits + misses))
        return _only_where(self._are_both_measured, found)

    def f1(self) -> Estimates:
        """For each class, the harmonic mean of precision and recall."""
        found = self._of_hits_and_misses(
            lambda hits, misses: _ratio(2 * hits, self.n_predicted + hits + misses)
        )
        return _only_where(self._are_both_measured, found)

    def _of_hits_and_misses(self, function: Callable[[Floats, Floats], Floats]) -> Estimates:
        """The function's range on the ellipse whose half-axes reach the ends of both intervals.

        For a sum, that is Newcombe's interval; for a ratio, Donner and Zou's form of Fieller's.
        """
        hits, misses = slice(self.n_classes), slice(self.n_classes, -1)
        all_hits = [self._moved(side, _COSINES)[:, hits] for side in (-1, 1)]
        all_misses = [self._moved(side, _SINES)[:, misses] for side in (-1, 1)]
        centre = function(self._counts.estimate[hits], self._counts.estimate[misses])
        reached = np.vstack([centre, *starmap(function, product(all_hits, all_misses))]).clip(0, 1)
        return Estimates(centre, np.fmin.reduce(reached), np.fmax.reduce(reached))

    def _moved(self, side: int, steps: Floats | int) -> Floats:
        """`[step, event]`: the counts, moved by these shares of the way to their ends on one side.

        What no check speaks of is not a matter of chance, so it moves all the way at every step.
        """
        (estimate, low, high), (least, most) = self._counts, self._possible
        end, limit, unreached = (low, least, 0) if side < 0 else (high, most, self._unreached)
        moved = estimate + np.atleast_2d(steps) * (end - estimate) + unreached
        return np.where(self._is_measured, moved.clip(least, most), limit)

    @cached_property
    def _counts(self) -> Estimates:
        """How many rows show each event of `_tally`, among those drawn from or labelled."""
        [candidates], _ = self._tally(self.is_candidate)
        _, [beside] = self._tally(~self.is_candidate & (self.labels != UNLABELLED))
        estimate, low, high = beside + candidates * np.array(self._shares_of_candidates(candidates))
        # Counts are whole, so each end reaches half a row further.
        return Estimates(estimate.clip(*self._possible), low - 0.5, high + 0.5)

    @cached_property
    def _unreached(self) -> Ints:
        """How many rows could show each event, and have neither a label nor a place in the draw."""
        rows, _ = self._tally(~self.is_candidate & (self.labels == UNLABELLED))
        return rows

    @cached_property
    def _possible(self) -> tuple[Ints, Ints]:
        """The least and the most rows that can show each event, given every label."""
        _, [certain] = self._tally(self.labels != UNLABELLED)
        [unknown], _ = self._tally(self.labels == UNLABELLED)
        return certain, certain + unknown

    def _shares_of_candidates(self, candidates: Ints) -> Estimates:
        drawn_from = self[self.is_candidate]
        stratum = strata(drawn_from.predicted, drawn_from.confidence, drawn_from.is_checked)
        checks, events = drawn_from._tally(drawn_from.is_checked, stratum)
        n_rows = np.bincount(stratum, minlength=1)
        n_checks = np.bincount(stratum[drawn_from.is_checked], minlength=len(n_rows))
        found = proportions(n_rows, n_checks, rows=candidates, checks=checks, events=events)
        # A class that no check was given to is taken to be as precise as the others.
        guesses, hits = np.zeros(len(found.estimate)), slice(self.n_classes)
        weights = n_rows / np.maximum(n_checks, 1)
        n_hits, n_given = ((weights @ each[:, hits]).sum() for each in (events, checks))
        guesses[hits] = n_hits / n_given if n_given else 0
        return found._replace(estimate=np.where(np.isnan(found.estimate), guesses, found.estimate))

    def _tally(self, chosen: Bools, stratum: Ints | None = None) -> tuple[Ints, Ints]:
        """Of the chosen rows, how many could show each event and how many do: `[stratum, event]`.

        The events are a hit of each class, a miss of each class, and last a right prediction.
        """
        stratum = np.zeros(len(chosen), dtype=np.intp) if stratum is None else stratum
        shape = (int(stratum.max(initial=0)) + 1, self.n_classes)

        def by_class(rows: Ints, classes: Ints) -> Ints:
            cells = (stratum[rows] * self.n_classes + classes)[chosen[rows]]
            return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)

        given, true, hits = starmap(by_class, self._pairs)
        is_said = chosen & (self.predicted != UNLABELLED)
        n_rows, n_said, n_right = (
            np.bincount(stratum[each], minlength=shape[0])[:, None]
            for each in (chosen, is_said, is_said & (self.labels == self.predicted))
        )
        return np.hstack([given, n_rows - given, n_said]), np.hstack([hits, true - hits, n_right])

    @cached_property
    def _pairs(self) -> list[tuple[Ints, Ints]]:
        """The row and the class of each prediction, of each true label, and of each hit."""

        def cells(labels: Ints) -> Ints:
            rows = np.flatnonzero(labels != UNLABELLED)
            at, classes = self.members[labels[rows]].nonzero()
            return np.asarray(rows[at] * self.n_classes + classes)

        given, true = cells(self.predicted), cells(self.labels)
        hits = np.intersect1d(given, true, assume_unique=True)
        return [np.divmod(each, self.n_classes) for each in (given, true, hits)]

    @property
    def n_classes(self) -> int:
        """The size of the label set."""
        return int(self.members.shape[1])

    @cached_property
    def n_predicted(self) -> Ints:
        """How many rows the model gives to each class."""
        return np.bincount(self._pairs[0][1], minlength=self.n_classes)

    @cached_property
    def _is_measured(self) -> Bools:
        """For each event, whether a check could have shown it, or no row is left in doubt."""
        [checks], _ = self._tally(self.is_checked)
        return np.asarray((checks > 0) | np.equal(*self._possible))

    @property
    def _are_hits_measured(self) -> Bools:
        return self._is_measured[: self.n_classes]

    @property
    def _are_both_measured(self) -> Bools:
        return self._are_hits_measured & self._is_measured[self.n_classes : -1]


def _ratio(part: Floats, whole: Floats | Ints | int) -> Floats:
    """NaN for 0 / 0."""
    with np.errstate(invalid="ignore"):
        return part / whole


def _only_where(is_defined: Bools, found: Estimates) -> Estimates:
    """What the checks do not define has no estimate, and may be anything."""
    is_defined = is_defined & ~np.isnan(found.estimate)
    return Estimates(
        *(np.where(is_defined, *pair) for pair in zip(found, (np.nan, 0, 1), strict=True))
    )
