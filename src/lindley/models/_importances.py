"""What each column of a table is worth to a model: the information lost when it is shuffled."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from lindley import probing
from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import Items, Numbers, Table

_MOST_SHUFFLES = 5


def column_names(items: Items) -> list[str]:
    """Those of a table; for the rows of a bare array, the positions; otherwise none."""
    if isinstance(items, Table):
        return [column.name for column in items.columns]
    if isinstance(items, Numbers) and items.values.ndim == 2:
        return list(items.columns or map(str, range(items.values.shape[1])))
    return []


def importances(
    items: Items,
    rows: Ints,
    groups: Ints | None,
    log_likelihood: Callable[[Items], Floats],
    budget: int,
    rng: np.random.Generator,
) -> pl.DataFrame:
    """`column, importance, low, high`, most important first, in the unit of `log_likelihood`.

    Args:
        items: A table.
        rows: Those to judge by.
        groups: For each of `rows`, equal where they are not independent.
        log_likelihood: Of the labels of `rows`, given a table that has a line for each of them.
        budget: About how many rows to predict in all, though each column is shuffled once at least.
        rng: The source of the shuffles.
    """
    if not (names := column_names(items)) or len(rows) < 2:
        raise InputError("Importances need a model of a table's columns, and two labelled rows.")
    assert isinstance(items, Table | Numbers)
    n_shuffles = int(np.clip(budget // (len(rows) * len(names)), 1, _MOST_SHUFFLES))
    # The rows stand in a circle, and each takes its neighbour's cell, so none keeps its own.
    circles = [rng.permutation(len(rows)) for _ in range(n_shuffles)]
    donors = [np.roll(circle, 1)[np.argsort(circle)] for circle in circles]
    blocks = np.unique(rows if groups is None else groups, return_inverse=True)[1]
    intact, lines = log_likelihood(_shuffled(items, rows, 0, rows)), []
    for position, name in enumerate(names):
        influence = np.zeros(len(rows))
        for donor in donors:
            lost = intact - log_likelihood(_shuffled(items, rows, position, rows[donor]))
            # A row moves the mean twice: by its own loss, and by that of the row that got its cell.
            influence += (lost + lost[np.argsort(donor)] - lost.mean()) / n_shuffles
        found = probing.mean_on_new_data(probing.Results(influence[None]), blocks, neutral=0)
        lines.append((name, found.value, found.low, found.high))
    schema = {"column": pl.String, **dict.fromkeys(("importance", "low", "high"), pl.Float64)}
    table = pl.DataFrame(lines, schema, orient="row")
    return table.sort("importance", descending=True, maintain_order=True)


def _shuffled(items: Table | Numbers, rows: Ints, position: int, donors: Ints) -> Items:
    """Those `rows` alone, with the cells of `donors` in the column at `position`."""
    if isinstance(items, Numbers):
        values = np.array(items.values[rows])
        values[:, position] = items.values[donors, position]
        return replace(items, values=values)
    columns = (
        replace(column, values=column.values[donors if at == position else rows])
        for at, column in enumerate(items.columns)
    )
    return replace(items, columns=tuple(columns))
