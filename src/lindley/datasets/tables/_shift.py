"""What training saw in each column, and whether the cells of new rows are like it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from lindley.core.arrays import Bools, Floats, Ints
from lindley.core.binomial import chance_of_so_many
from lindley.core.errors import notify
from lindley.core.items import Column, Items
from lindley.core.privacy import FEWEST_ROWS
from lindley.core.seeds import stream
from lindley.datasets._layout import Field, Layout
from lindley.datasets.tables._cells import cell_at
from lindley.datasets.tables._columns import columns_of, strays_in

_ROWS_THAT_SHOW_A_RANGE, _ROWS_EXAMINED = 10, 10_000
# The usual sizes of a column leave out this share of training's at each end. A number is on
# another scale once it is 2 to 4 times smaller or larger than those.
_TAIL = 0.05
_FALSE_ALARMS = 0.001


def with_expectations(field: Field, column: Column, rows: Ints) -> Field:
    """`field` with the ranges or categories of those training `rows`, rounded to reveal no cell."""
    training = replace(column, values=column.values[rows])
    values = training.values[~training.blanks()]
    if column.type == "category":
        counts = column.commonest(rows)
        common = {word: n for word, n in counts.items() if word and n >= FEWEST_ROWS}
        # Each cell is judged as a new one would be: by the count of its category among the others.
        odd_share = 1 - sum(n for n in common.values() if n > FEWEST_ROWS) / (len(values) + 1)
        # A category turns from rare to common with all its cells at once.
        n_cells = len(values) // FEWEST_ROWS
        return replace(field, categories=tuple(common), odd_share=odd_share, n_cells=n_cells)
    if column.type not in ("number", "date") or len(values) < _ROWS_THAT_SHOW_A_RANGE:
        return field
    low, high = float(values.min()), float(values.max())
    if not 0 < (span := high - low) < 1e300:  # A column that was constant has no effect.
        return field
    step, sizes = float(2 ** np.floor(np.log2(span))), None
    bounds = ((low - span) // step * step, (high + span) // step * step + step)
    sample = stream(0, "layout").choice(values, min(len(values), _ROWS_EXAMINED), replace=False)
    if column.type == "number" and len(powers := np.sort(np.frexp(sample[sample != 0])[1])):
        tail = int(_TAIL * len(powers))
        sizes = (2.0 ** int(powers[tail] - 2), 2.0 ** int(powers[-1 - tail] + 1))
    odd_share = (int(_is_off_scale(sample, sizes).sum()) + 1) / (len(sample) + 1)
    return replace(field, bounds=bounds, sizes=sizes, odd_share=odd_share, n_cells=len(sample))


def shifts_in(
    items: Items, layout: Layout, name: str, written: Mapping[str, pl.Series]
) -> tuple[str, ...]:
    """A sentence for each column in which most cells are unlike training's, and not by chance.

    Where fewer are, a notice counts them. `written` has the cells as they came, if they are known.
    """
    shifts = []
    for field, column in zip(layout.fields, columns_of(items), strict=False):
        if field.odd_share is None:
            continue
        cells, is_filled = written.get(field.name), ~column.blanks()
        if column.words:
            is_odd = (
                ~pl.Series(column.words).is_in(["", *field.categories]).to_numpy()[column.values]
            )
            is_far, what = np.zeros_like(is_odd), "categories that training saw rarely or never"
        else:
            is_far, what = _is_outside(column.values, field.bounds), "far from training's values"
            is_odd = is_far | _is_off_scale(column.values, field.sizes)
            if cells is not None:
                strays = strays_in(cells, column.values)
                is_odd[strays] = is_filled[strays] = True
        n_odd, n = int(is_odd.sum()), int(is_filled.sum())
        chance = chance_of_so_many(n_odd, n, field.odd_share, field.n_cells)
        is_chance = chance * len(layout.fields) > _FALSE_ALARMS
        if len(rows := np.flatnonzero(is_far if is_chance else is_odd)):
            count = f"In {name}, {len(rows):,} of the {n:,} cells of {field.name!r} are {what}."
            count += "" if cells is None else f" {cell_at(cells, int(rows[0]))}."
            if is_chance or 2 * n_odd <= n:
                notify(count)
            else:
                shifts.append(count)
    return tuple(shifts)


def _is_outside(values: Floats, bounds: tuple[float, float] | None) -> Bools:
    low, high = bounds or (-np.inf, np.inf)
    return (values < low) | (values > high)


def _is_off_scale(values: Floats, sizes: tuple[float, float] | None) -> Bools:
    return np.asarray(_is_outside(np.abs(values), sizes) & (values != 0))
