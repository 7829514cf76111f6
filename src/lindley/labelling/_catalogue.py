"""The rows that a line of labels may mean, and which of them have the content that it gives."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.datasets import Dataset, describe
from lindley.labelling._digests import EXACT, ROUGH, row_digests
from lindley.labelling._lines import Line
from lindley.labelling._spelling import is_saved_form, loosely


class Catalogue:
    """A pool, or a table of predictions. Its indexes are built only once a line has moved.

    Attributes:
        dataset: Its training examples are the rows.
        described: Those rows, as from `describe`.
        shown: The columns of `described` that give a row's content.
    """

    def __init__(
        self,
        dataset: Dataset,
        described: pl.DataFrame,
        digests_of: Callable[[Ints], pl.Series] | None,
    ) -> None:
        """`digests_of` gives the digests at some positions; it is None if they are not known."""
        self.dataset, self.described, self._digests_of = dataset, described, digests_of
        # An image's `file` changes when its folder moves, so its id stands for it.
        self.shown = described.drop("row", "id", "digest", "label", "file", strict=False).columns
        self._digests: dict[int, str] = {}
        self._by_cells: dict[tuple[str, ...], dict[Hashable, list[int]]] = {}

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        """The training examples of `dataset`."""
        train = dataset.train
        return cls(dataset, describe(dataset, train), lambda at: row_digests(dataset, train[at]))

    @property
    def has_digests(self) -> bool:
        """Whether a line's digest can be compared with anything."""
        return self._digests_of is not None

    def digests(self, positions: Iterable[int]) -> list[str]:
        """The digests of those rows. One call for many is much quicker than one for each."""
        positions = list(positions)
        if new := [at for at in positions if at not in self._digests]:
            assert self._digests_of is not None
            self._digests.update(zip(new, self._digests_of(np.array(new)), strict=True))
        return [self._digests[at] for at in positions]

    def fits(self, line: Line, position: int | None, part: slice = EXACT) -> bool:
        """Whether the row has the line's digest or, if the line has none, its cells."""
        if position is None or line.digest is None:
            return self.has_cells(line, position)
        return self.digests([position])[0][part] == line.digest[part]

    def has_cells(self, line: Line, position: int | None) -> bool:
        """Whether the row has all the cells that the line shows."""
        return position is not None and all(
            is_saved_form(self.described[position, name] or "", cell)
            for name, cell in line.cells.items()
        )

    def with_digest(self, line: Line) -> list[int]:
        """The rows that have the line's digest, exactly or else roughly."""
        if line.digest is None:
            return []
        alike = self._by_rough_digest.get(line.digest[ROUGH], [])
        return [at for at in alike if self.fits(line, at)] or self._if_equal(alike)

    def with_cells(self, line: Line, named: int | None) -> list[int]:
        """The rows that have the line's cells; `named` is the one that its id or row names."""
        if not (columns := tuple(line.cells)):
            return []
        if columns not in self._by_cells:
            rows = self.described.select(columns).fill_null("").iter_rows()
            self._by_cells[columns] = positions_of(tuple(map(loosely, row)) for row in rows)
        alike = self._by_cells[columns].get(tuple(map(loosely, line.cells.values())), [])
        if named is not None and named not in alike and self.has_cells(line, named):
            return [named]
        return self._if_equal(alike)

    def _if_equal(self, positions: list[int]) -> list[int]:
        """The positions, unless their rows differ: then it is not known which is meant."""
        if self.has_digests:
            return positions if len(set(self.digests(positions))) == 1 else []
        return positions if self.described[positions, self.shown].n_unique() == 1 else []

    @cached_property
    def _by_rough_digest(self) -> dict[Hashable, list[int]]:
        return positions_of(each[ROUGH] for each in self.digests(range(len(self.described))))


def positions_of(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    """Where each key occurs."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return dict(positions)
