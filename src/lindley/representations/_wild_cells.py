"""Pointing out the one cell of the user's own numbers that is most likely a mistake."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints, row_chunks
from lindley.core.errors import notify
from lindley.core.fences import Fences
from lindley.core.items import Items, Numbers, Table

_MOST_NUMBERS_FOR_FENCES = 4_000_000
_FEWEST_ROWS_FOR_FENCES = 1000


def warn_of_wild_cells(items: Items, rows: Ints) -> None:
    """Name a cell of `rows` that lies far from the rest of its column, in the user's own terms."""
    for names, values, filled in _number_columns(items, rows):
        n_sampled = max(_MOST_NUMBERS_FOR_FENCES // len(names), _FEWEST_ROWS_FOR_FENCES)
        sample = filled[:: -(-len(filled) // n_sampled)]
        fences = Fences.fit(values[sample].astype(np.float64))
        for chunk in row_chunks(len(filled), len(names)):
            if (cell := fences.wildest(values[filled[chunk]])) is not None:
                row, column = filled[chunk][cell[0]], cell[1]
                notify(
                    f"Column {names[column]} is {values[row, column]:.6g} in row {row} (from 0), "
                    f"while most of its values lie from {fences.low[column]:.6g} to "
                    f"{fences.high[column]:.6g}. If that stands for a missing value or is a "
                    "mistake, mend it. The agents gp and linear read it as merely far out."
                )
                return


def _number_columns(items: Items, rows: Ints) -> Iterator[tuple[list[str], NDArray[Any], Ints]]:
    """Some columns at a time: their names, `[row, column]`, and the rows that are not blank."""
    if isinstance(items, Numbers) and items.values.ndim == 2 and len(rows):
        names = items.columns or range(items.values.shape[1])
        yield list(map(repr, names)), items.values, rows
    for column in items.columns if isinstance(items, Table) else ():
        if column.type == "number" and len(filled := rows[~column.blanks()[rows]]):
            yield [repr(column.name)], column.values[:, None], filled
