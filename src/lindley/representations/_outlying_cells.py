"""Pointing out the one cell of the user's own numbers that is most likely a mistake."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints, row_chunks
from lindley.core.errors import notify
from lindley.core.items import Items, Numbers, Table
from lindley.core.winsorising import Winsoriser

_NUMBERS_SAMPLED, _FEWEST_ROWS_SAMPLED = 4_000_000, 1000
# No heavy tail explains a cell that lies so many widths of its column's bulk beyond that bulk. For
# a Gaussian column that is 35 standard deviations from the mean.
_FAR_OUT = 10.0


def warn_of_outlying_cell(items: Items, rows: Ints) -> None:
    """Name a cell of `rows` that lies far from the rest of its column, in the user's own terms."""
    for names, values, filled in _number_columns(items, rows):
        n_sampled = max(_NUMBERS_SAMPLED // len(names), _FEWEST_ROWS_SAMPLED)
        bulk = Winsoriser.fit(values[filled[:: -(-len(filled) // n_sampled)]].astype(np.float64))
        width = np.where(bulk.high > bulk.low, bulk.high - bulk.low, np.inf)
        for chunk in row_chunks(len(filled), len(names)):
            cells = values[filled[chunk]]
            below, above = bulk.low - cells.min(axis=0), cells.max(axis=0) - bulk.high
            distances = np.maximum(below, above) / width
            if distances[column := int(distances.argmax())] > _FAR_OUT:
                farthest = np.argmin if below[column] > above[column] else np.argmax
                row = filled[chunk][farthest(cells[:, column])]
                notify(
                    f"Column {names[column]} is {values[row, column]:.6g} in row {row} (from 0), "
                    f"while most of its values lie from {bulk.low[column]:.6g} to "
                    f"{bulk.high[column]:.6g}. If that stands for a missing value or is a "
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
