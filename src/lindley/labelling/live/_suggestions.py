"""The next row to ask about, and a row's likeliest classes, kept up with each answer."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lindley.core.arrays import Bools, Ints
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import type_of
from lindley.core.protocols import Featured
from lindley.core.seeds import stream
from lindley.datasets import label_set
from lindley.labelling._checks import are_checks, check_share, draw_checks
from lindley.labelling._labels import Labels
from lindley.labelling._workspace import Workspace
from lindley.selection import LivePicker

_FIRST_ROWS = 10_000


def first_rows(workspace: Workspace) -> Ints | None:
    """Of a pool that is slow to encode, the rows to start on: a sample, and all that were asked."""
    learner, is_first = workspace.learner, workspace.labels.asked.copy()
    is_first[stream(learner.seed, "first rows").permutation(len(is_first))[:_FIRST_ROWS]] = True
    made_by, runtime = learner.representation.provenance, learner.runtime
    # Workers and torch would be held to one core once the page is served.
    is_exported = made_by.get("model", made_by["spec"]).startswith("onnx:")
    if is_first.mean() > 2 / 3 or not is_exported or runtime.jobs > 1 or runtime.scheduler:
        return None
    return np.flatnonzero(is_first)


class Suggestions:
    """Rows are positions among the training examples. Random rows never reach the picker."""

    def __init__(self, workspace: Workspace, checks: float, rows: Ints | None = None) -> None:
        """`checks` is the share of rows to draw at random. Given `rows`, it encodes no others."""
        check_share(checks)
        labels, learner = workspace.labels, workspace.learner
        self._checks, self._seed = checks, learner.seed
        self._rows = np.arange(len(labels.asked)) if rows is None else rows
        if rows is not None:
            sample = replace(learner.dataset, train=learner.dataset.train[rows])
            learner = replace(learner, dataset=sample)
        learner.prepare(int(labels.asked.sum()), len(label_set(labels.dataset)))
        assert isinstance(learner.agent, Featured)
        rng = stream(learner.seed, "live", int(labels.asked.sum()))
        seen, dataset = _seen(labels)[self._rows], labels.dataset
        self._picker = LivePicker(
            learner.agent, learner.inputs, seen, rng, dataset.classes, type_of(dataset)
        )

    def follow(self, labels: Labels, offered: Iterable[str]) -> None:
        """Catch up with `labels`. Of their classes or tags, a person is shown the `offered`."""
        self._labels, self._offered, dataset = labels, {*offered}, labels.dataset
        visible = np.where(labels.held_back, UNLABELLED, labels.codes)[self._rows]
        self._picker.follow(visible, dataset.classes, _seen(labels)[self._rows], type_of(dataset))

    def drawn(self, withheld: Bools) -> int | None:
        """The random row that is due now, if any. It is the same after an undo or a restart."""
        asked = self._labels.asked
        is_open = ~asked & ~withheld
        if not (is_open.any() and are_checks(int(asked.sum()), 1, self._checks).item()):
            return None
        return int(draw_checks(is_open, 1, self._seed)[0])

    def upcoming(self, withheld: Bools) -> int | None:
        """That row, or else the one most worth labelling; None if only `withheld` rows are open."""
        if (drawn := self.drawn(withheld)) is not None:
            return drawn
        place = self._picker.next_row((withheld | self._labels.held_back)[self._rows])
        return None if place is None else int(self._rows[place])

    def likeliest(self, position: int) -> list[str]:
        """The classes, likeliest first; alphabetical for a row that is not encoded yet."""
        places = np.flatnonzero(self._rows == position)
        if not len(places):
            return sorted(self._offered, key=str.casefold)
        names, order = label_set(self._labels.dataset), self._picker.likeliest(places[0])
        return [names[each] for each in order if names[each] in self._offered]


def _seen(labels: Labels) -> Bools:
    return labels.asked & ~labels.held_back
