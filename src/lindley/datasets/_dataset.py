"""The one record that every kind of data is read into."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.examples import UNLABELLED, Examples
from lindley.core.items import Items
from lindley.core.label_types import CLASSES, NUMBERS, type_of
from lindley.core.votes import Votes
from lindley.datasets._layout import Layout

_UNSTATED = Layout("numbers", "")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Examples before any representation: what to encode, and the label of each.

    Attributes:
        name: For titles, such as `Turkish-IMST`.
        task: What the labels are, such as `upos` or a column's name.
        items: Every row of the source, in its order, whatever the task.
        item_rows: `[example, part]`, the rows of `items` whose vectors are joined into an
            example's input: a dependent and its head for arcs, and otherwise one row.
        labels: `[example]`, positions in `classes`, or `UNLABELLED`.
        classes: The label set, over all splits. For numbers, their distinct values as text; for
            tags, their distinct sets as JSON lists.
        groups: `[example]`, equal for examples that are not independent.
        ids: The user's name for each example; None where its row number is all it has.
        train: The positions of the training examples, in file order; all, if there are no splits.
        test: The positions of the test examples; empty where the source has no test split.
            Dev examples are in neither.
        schema: How the inputs were read; by default, what `items` tell.
        written: Some of a table's columns as its source wrote them, for people to read.
        label_type: `class`, `number` or `tags`.
        votes: What each annotator said, where the source names them; `labels` is their consensus.
        ignored: The columns of a table that were asked to be no features, such as a prior's.
    """

    name: str
    task: str
    items: Items
    item_rows: Ints
    labels: Ints
    classes: tuple[str, ...]
    groups: Ints | None
    ids: tuple[str, ...] | None
    train: Ints
    test: Ints
    schema: Layout = _UNSTATED
    written: pl.DataFrame | None = None
    label_type: str = CLASSES.name
    votes: Votes | None = None
    ignored: pl.DataFrame | None = None

    def __post_init__(self) -> None:
        if self.schema is _UNSTATED:
            object.__setattr__(self, "schema", Layout.of(self.items, self.task))

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        n, plural = len(label_set(self)), type_of(self).plural
        labels = f"{n:,} {plural}" if n else f"{plural} as labels"
        return (
            f"Dataset({self.name!r}, task={self.task!r}: {len(self.train):,} training and "
            f"{len(self.test):,} test examples, {labels})"
        )

    @cached_property
    def numbers(self) -> Floats | None:
        """`[example]`, the labels as floats with NaN for none; None if they are classes."""
        return self._decoded if type_of(self) is NUMBERS else None

    @cached_property
    def _label_set(self) -> tuple[str, ...]:
        return type_of(self).label_set(self.classes)

    @cached_property
    def _decoded(self) -> NDArray[Any]:
        return type_of(self).decoded(self.labels, self.classes)

    @cached_property
    def dev(self) -> Ints:
        """The positions of the labelled examples that are in neither `train` nor `test`."""
        return np.setdiff1d(np.flatnonzero(self.labels != UNLABELLED), np.r_[self.train, self.test])

    def groups_of(self, examples: Ints) -> Ints | None:
        """The groups of those examples, if the data have groups."""
        return None if self.groups is None else self.groups[examples]

    @cached_property
    def digest(self) -> str:
        """Equal for data that give equal results."""
        arrays = (self.item_rows, self.labels, self.groups, self.train, self.test)
        classes = self.classes if type_of(self) is CLASSES else {type_of(self).plural: self.classes}
        return digest(self.items.digest, classes, arrays)


def label_set(dataset: Dataset) -> tuple[str, ...]:
    """The classes or tags that an agent chooses among; none where the labels are numbers."""
    return dataset._label_set


def labels_of(dataset: Dataset, chosen: Ints) -> NDArray[Any]:
    """Those examples' labels as agents take them; see `Examples.labels`."""
    return dataset._decoded[chosen]


def examples_of(dataset: Dataset, chosen: Ints, inputs: NDArray[Any]) -> Examples:
    """Those labelled examples, given their `inputs`."""
    labels, groups = labels_of(dataset, chosen), dataset.groups_of(chosen)
    return Examples(inputs, labels, label_set(dataset), groups)
