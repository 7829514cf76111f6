"""What every method is given, and the labels that it may see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.examples import Examples
from lindley.core.label_types import LabelType

PickStream: TypeAlias = Iterator[tuple[int, float]]
"""Rows, each with its score in nats."""


@dataclass(frozen=True, eq=False)
class Pool:
    """One request for picks. The arguments of `pick` explain the fields that are not listed.

    Attributes:
        labels: Those of every row, as agents take them. They count only where a row `has_label`.
        classes: The label set.
        available: The rows that may be picked, in order.
        budget: At least 1, and no more than are available.
    """

    inputs: NDArray[Any]
    labels: NDArray[Any]
    has_label: Bools
    label_type: LabelType
    classes: tuple[str, ...]
    chosen: Ints
    available: Ints
    budget: int
    batch_size: int
    draws: int
    candidates: int | None

    def after(self, picks: Ints) -> Self:
        """The rest of the request, once `picks` are made."""
        return replace(
            self,
            chosen=np.concatenate([self.chosen, picks]),
            available=self.available[~np.isin(self.available, picks)],
            budget=self.budget - len(picks),
        )

    def outputs(self, rows: Ints) -> Floats:
        """The labels of `rows` for a regression to fit, `[row, output]`."""
        return self.label_type.targets(self.labels[rows], len(self.classes))

    def examples(self) -> Examples:
        """The chosen rows that have a label, as an agent observes them."""
        rows = self.chosen[self.has_label[self.chosen]]
        # Before any label is known there may be no classes, and an agent needs one.
        return Examples(self.inputs[rows], self.labels[rows], self.classes or ("",))


def at_most(limit: int | None, rows: Ints, rng: np.random.Generator) -> Ints:
    """`rows`, or a sorted random sample of them if they pass `limit`."""
    if limit is None or len(rows) <= limit:
        return rows
    return np.sort(rng.choice(rows, limit, replace=False))
