"""What every method is given, and the labels that it may see."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.examples import UNLABELLED, Examples

PickStream: TypeAlias = Iterator[tuple[int, float]]
"""Rows, each with its score in nats."""


@dataclass(frozen=True, eq=False)
class Pool:
    """One request for picks.

    Attributes:
        inputs: Every row, `[row, feature]`, perhaps memory-mapped.
        labels: `[row]`, positions in `classes`, or `UNLABELLED`.
        classes: The whole label set.
        chosen: The rows that the learner starts with.
        available: The rows that may be picked, in order.
        budget: How many to pick; at least 1, and no more than are available.
        batch_size: After how many picks their labels reach the learner.
        draws: How many draws to score with.
        candidates: The most rows to consider for one pick; None leaves it to the method.
        numbers: `[row]`, the labels if they are numbers. All labelled rows then have one class.
    """

    inputs: NDArray[Any]
    labels: Ints
    classes: tuple[str, ...]
    chosen: Ints
    available: Ints
    budget: int
    batch_size: int
    draws: int
    candidates: int | None
    numbers: Floats | None = None

    def after(self, picks: Ints) -> Self:
        """The rest of the request, once `picks` are made."""
        return replace(
            self,
            chosen=np.concatenate([self.chosen, picks]),
            available=self.available[~np.isin(self.available, picks)],
            budget=self.budget - len(picks),
        )

    def labelled(self, rows: Ints) -> Ints:
        """Those of `rows` that have a label."""
        return np.extract(self.labels[rows] != UNLABELLED, rows)

    def codes(self, rows: Ints) -> Floats:
        """Their centred one-hot labels, `[row, label]`, for a regression to fit."""
        one_hot = self.labels[rows][:, None] == np.arange(len(self.classes))
        return np.asarray(one_hot - 1 / max(len(self.classes), 1), dtype=np.float32)

    def examples(self, rows: Ints) -> Examples:
        """Those of `rows` that have a label, as an agent observes them."""
        rows = self.labelled(rows)
        return Examples(self.inputs[rows], self.labels[rows], self.classes)


def at_most(limit: int | None, rows: Ints, rng: np.random.Generator) -> Ints:
    """`rows`, or a sorted random sample of them if they pass `limit`."""
    if limit is None or len(rows) <= limit:
        return rows
    return np.sort(rng.choice(rows, limit, replace=False))
