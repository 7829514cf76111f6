"""Inputs and labels in the containers of Python, NumPy, pandas, polars, SciPy and torch."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import first_non_finite_row
from lindley.core.errors import InputError, notify
from lindley.core.items import ImageFiles, Items, Numbers, Texts
from lindley.core.label_types import TAGS
from lindley.core.tags import tag_list
from lindley.core.tensors import as_array
from lindley.datasets._layout import Layout
from lindley.datasets._options import TABLE_OPTIONS, DataOptions, refuse
from lindley.datasets._rows import Rows, Split
from lindley.datasets.tables._cells import as_text, folded, pandas_cells, series_of
from lindley.datasets.tables._frames import is_frame
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._inference import table_rows
from lindley.datasets.tables._json import named_frame
from lindley.datasets.tables._new_rows import rows_like
from lindley.datasets.tables._numbers import holds_lists
from lindley.datasets.tables._reading import read_cells
from lindley.datasets.tables._roles import listed_names
from lindley.datasets.tables._shift import shifts_in


def frame_rows(
    source: Any, name: str, options: DataOptions, like: Layout | None, *, is_x: bool = False
) -> Rows:
    """The examples of a data frame or a table's file; of new ones, where `like` is given."""
    cells = read_cells(source, options, like)
    if cells.table.is_empty():
        raise InputError(f"{name} has no data rows.")
    if like is not None and (like.fields or like.kind == "texts"):
        rows = rows_like(cells.table, name, like, options)
    else:
        rows = like_training(table_rows(cells, name, options, is_x=is_x), like)
    asked = set(map(folded, listed_names(options.get("ignore"), cells.table.columns)))
    kept = [each for each in cells.table if folded(each.name) in asked and not holds_lists(each)]
    return _with_index(replace(rows, ignored=pl.DataFrame(kept) if kept else None), source)


def input_rows(inputs: Any, key: str, options: DataOptions, like: Layout | None) -> Rows:
    """The examples of an `x`, which is called `key` in messages."""
    values = inputs if is_frame(inputs) else _unwrapped(inputs, key, like)
    if not isinstance(values, Items):
        refuse(options, ("label", "split"), "inputs that come apart from their labels")
        rows = frame_rows(values, key, options, like, is_x=True)
        return replace(rows, task="label")
    refuse(options, TABLE_OPTIONS, "arrays")
    rows = Rows(key, "label", values, np.full(len(values), Split.TRAIN))
    return _with_index(like_training(rows, like), inputs)


def like_training(rows: Rows, layout: Layout | None) -> Rows:
    """Rows that were read without the training data's `layout`, if they are what it asks for."""
    if layout is None:
        return rows
    items = layout.fitting(rows.items, rows.name)
    return replace(rows, items=items, schema=layout, shifts=shifts_in(items, layout, rows.name, {}))


def as_column(values: Any, key: str, n: int) -> pl.Series:
    """The labels, groups or ids of `n` rows."""
    if isinstance(values, list | tuple):
        values = series_of(values, key)
    elif not _is_series(values):
        values = as_array(values, key)
    if values.shape not in ((n,), (n, 1)):
        raise InputError(f"{key} has shape {values.shape}, but needs a value for each of {n} rows.")
    return series_of(values.reshape(n) if len(values.shape) == 2 else values, key)


def as_labels(
    values: Any, key: str, n: int, label_type: str | None
) -> tuple[pl.Series, tuple[str, ...]]:
    """The labels of `n` rows; and, if they are a matrix of 0 and 1, the names of its columns."""
    if isinstance(values, list | tuple) or _is_series(values):
        return as_column(values, key, n), ()
    matrix = as_array(values, key)
    if matrix.ndim != 2 or len(matrix) != n:
        return as_column(matrix, key, n), ()
    if matrix.dtype.kind == "O":
        with suppress(ValueError, TypeError):
            matrix = matrix.astype(np.float64)
    is_set, is_blank = matrix == 1, (matrix != matrix).all(axis=1)  # Only NaN differs from itself.
    is_valid = is_blank | (is_set | (matrix == 0)).all(axis=1)
    if matrix.shape[1] == 1 and not (label_type == TAGS.name and is_valid.all()):
        return as_column(values, key, n), ()
    if not is_valid.all():
        raise InputError(
            f"{key} has shape {matrix.shape}, so it needs 0 or 1 in each column, or NaN in all for "
            f"no label; row {is_valid.argmin()} has neither. For probabilities, give their argmax."
        )
    names = np.array([str(name) for name in getattr(values, "columns", range(matrix.shape[1]))])
    lists = pl.Series(key, [tag_list(names[row].tolist()) for row in is_set])
    return lists.set(pl.Series(is_blank), None), tuple(names.tolist())


def _is_series(values: Any) -> bool:
    return isinstance(values, pl.Series) or (hasattr(values, "isna") and values.ndim == 1)


def notice_other_order(inputs: Any, labels: Any) -> None:
    """Warn that labels are paired with inputs by position, where pandas would go by the index."""
    first, second = _index_of(inputs), _index_of(labels)
    if first is None or second is None or first.equals(second):
        return
    if first.isin(second).all():
        notify(
            "x and y have the same index in different orders, and are paired by position. To pair "
            "them by index, give y.loc[x.index]."
        )


def _index_of(container: Any) -> Any:
    return container.index if hasattr(container, "iloc") else None


def _with_index(rows: Rows, container: Any) -> Rows:
    """A pandas index names the rows, unless a column does."""
    index = _index_of(container)
    if rows.ids is not None or index is None or np.array_equal(index, np.arange(len(index))):
        return rows
    return replace(rows, ids=series_of(list(index), "id"))


def _unwrapped(inputs: Any, key: str, like: Layout | None) -> Items | pl.DataFrame:
    """The items, or a table where the inputs are rows of one."""
    if hasattr(inputs, "isna") and np.asarray(inputs).dtype.hasobject:
        inputs = pandas_cells(inputs)
    is_list = isinstance(inputs, list | tuple)
    if is_list and _are_all(inputs, Path):
        return ImageFiles(tuple(inputs))
    if is_list and _are_all(inputs, dict):
        names = dict.fromkeys(name for record in inputs for name in record)
        cells = (series_of([record.get(name) for record in inputs], str(name)) for name in names)
        return named_frame(list(cells), key)
    try:
        # Texts stay in their list, since an array would give each the room of the longest.
        if is_list and any(map(_is_text, inputs)):
            return _texts(inputs, key)
        values = as_array(inputs, key)
        if values.ndim == 1 and any(map(_is_text, values[:100])):
            return _texts(values, key)
        if values.ndim == 2 and values.size and _is_table(values, like):
            rows = np.array(inputs, dtype=object) if is_list else values
            return pl.DataFrame(map(series_of, rows.T, numbered(values.shape[1])))
        if values.dtype.kind == "O" and values.ndim:
            values = np.array(values.tolist(), dtype=np.float64)
    except InputError:
        raise
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{key} needs texts, or numbers in rows of one length: {error}") from error
    return _numbers(values, key)


def _are_all(cells: Any, kind: type) -> bool:
    return len(cells) > 0 and all(isinstance(each, kind) for each in cells)


def _is_text(cell: Any) -> bool:
    """Whether the cell is a text, or a list of messages."""
    return isinstance(cell, str | bytes) or (isinstance(cell, list) and _are_all(cell, dict))


def _texts(cells: Any, key: str) -> Texts:
    return Texts(tuple(as_text(series_of(cells, key)).fill_null("")))


def _is_table(values: NDArray[Any], like: Layout | None) -> bool:
    """Whether `[row, column]` has words, or has blanks that only a table may have."""
    try:
        values = values.astype(np.float64) if values.dtype.kind == "O" else values
    except (ValueError, TypeError):
        return True
    if values.dtype.kind in "US":
        return True
    if like is None or not like.fields or like.kind == "texts":
        return False
    return like.kind == "table" or first_non_finite_row(values) is not None


def _numbers(values: NDArray[Any], key: str) -> Numbers:
    if values.dtype.kind not in "biuf" or not values.ndim or not values.size:
        raise InputError(
            f"{key} has shape {values.shape} and type {values.dtype}, but needs a row of real "
            "numbers, or a text, for each example."
        )
    if np.ma.is_masked(values):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    if not isinstance(values, np.memmap):
        values = np.asarray(values)
    if values.ndim == 1:
        values = values[:, None]
    if values.dtype.kind == "f" and (row := first_non_finite_row(values)) is not None:
        column = int(np.isfinite(values[row]).argmin())
        raise InputError(
            f"Row {row}, column {column} of {key} (counting from 0) is {values[row].flat[column]}, "
            "but needs a finite number. Correct it, or give a data frame, which may have blanks."
        )
    return Numbers(values)
