"""Which examples have the content that a line of labels gives, as a digest or as cells."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
import polars as pl

from lindley.datasets import Dataset
from lindley.labelling._digests import EXACT, ROUGH, row_digests
from lindley.labelling._lines import Line
from lindley.labelling._spelling import is_saved_form, loosely


class Contents:
    """An index of the training examples by content, built in full only once a line has moved."""

    def __init__(self, dataset: Dataset, described: pl.DataFrame) -> None:
        self._dataset, self._described = dataset, described
        self._digests: dict[int, str] = {}
        self._by_cells: dict[tuple[str, ...], dict[Hashable, list[int]]] = {}

    def digests(self, positions: Iterable[int]) -> list[str]:
        """The digests of those examples. One call for many is much quicker than one for each."""
        positions = list(positions)
        if new := [at for at in positions if at not in self._digests]:
            computed = row_digests(self._dataset, self._dataset.train[np.array(new)])
            self._digests.update(zip(new, computed, strict=True))
        return [self._digests[at] for at in positions]

    def fits(self, line: Line, position: int, part: slice = EXACT) -> bool:
        """Whether the example has the line's digest or, if the line has none, its cells."""
        if line.digest is None:
            return self.has_cells(line, position)
        return self.digests([position])[0][part] == line.digest[part]

    def has_cells(self, line: Line, position: int) -> bool:
        """Whether the example has all the cells that the line shows."""
        return all(
            is_saved_form(self._described[position, name] or "", cell)
            for name, cell in line.cells.items()
        )

    def with_digest(self, line: Line) -> list[int]:
        """The examples that have the line's digest, exactly or else roughly."""
        if line.digest is None:
            return []
        alike = self._by_rough_digest.get(line.digest[ROUGH], [])
        return [at for at in alike if self.fits(line, at)] or self._if_equal(alike)

    def with_cells(self, line: Line, named: int | None) -> list[int]:
        """The examples that have the line's cells; `named` is the one in the line's own row."""
        if not (columns := tuple(line.cells)):
            return []
        if columns not in self._by_cells:
            rows = self._described.select(columns).fill_null("").iter_rows()
            self._by_cells[columns] = positions_of(tuple(map(loosely, row)) for row in rows)
        alike = self._by_cells[columns].get(tuple(map(loosely, line.cells.values())), [])
        if named is not None and named not in alike and self.has_cells(line, named):
            return [named]
        return self._if_equal(alike)

    def _if_equal(self, positions: list[int]) -> list[int]:
        """The positions, unless their examples differ: then it is not known which is meant."""
        return positions if len(set(self.digests(positions))) == 1 else []

    @cached_property
    def _by_rough_digest(self) -> dict[Hashable, list[int]]:
        return positions_of(each[ROUGH] for each in self.digests(range(len(self._described))))


def positions_of(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    """Where each key occurs."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return dict(positions)
