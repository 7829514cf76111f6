"""Reading columns whose types are settled, the same way for training rows and for new ones."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import notify
from lindley.core.items import Column, Items, Numbers, Table, Texts
from lindley.datasets._layout import Field
from lindley.datasets.tables._cells import as_text, cell_at, filled_text, folded, once_each
from lindley.datasets.tables._dates import ORDERS, date_orders, read_dates
from lindley.datasets.tables._numbers import decimal_marks, read_numbers, read_vectors


def with_notations(
    table: Mapping[str, pl.Series],
    fields: Sequence[Field],
    stated: Mapping[str, str],
    decimal: str | None,
) -> list[Field]:
    """`fields` with the notations that the user has stated, or the cells show, or they had."""
    found = {name: kind for name, kind in stated.items() if kind in ORDERS}
    numbers, dates = (
        {
            each.name: each.notation
            for each in fields
            if each.type == kind and each.name not in found
        }
        for kind in ("number", "date")
    )
    marks = decimal_marks([table[name] for name in numbers], decimal, [*numbers.values()])
    orders = date_orders([table[name] for name in dates], [*dates.values()])
    notations = dict(zip([*numbers, *dates], marks + orders, strict=True)) | found
    return [replace(each, notation=notations.get(each.name)) for each in fields]


def read_column(cells: pl.Series, field: Field) -> Column:
    """The cells in the field's type. One that is of another is named, and read as a blank."""
    match field.type:
        case "category":
            return _words(field, once_each(as_text(cells), partial(_category_names, field)))
        case "text":
            return _words(field, as_text(cells))
        case "number":
            values = read_numbers(cells, field.notation)
        case "date":
            values = read_dates(cells, field.notation)
        case "vector":
            values = read_vectors(cells, field.width)
    return Column(field.name, field.type, _with_strays_blank(values, cells, field))


def read_texts(cells: pl.Series) -> Texts:
    """The cells as the only input."""
    texts = as_text(cells)
    if texts.has_nulls():
        notify(
            f"{texts.null_count()} row(s) have a blank {cells.name!r}, the first being row "
            f"{texts.is_null().arg_true()[0]} (counting data rows from 0)."
        )
    return Texts(tuple(texts.fill_null("").to_list()))


def as_one_array(columns: Sequence[Column]) -> Numbers:
    """Columns of numbers and vectors as one array, with names if each feature is a column."""
    is_single = all(column.values.dtype == np.float32 for column in columns)
    blocks = [column.values.reshape(len(column.values), -1) for column in columns]
    values = np.concatenate(blocks, axis=1, dtype=np.float32 if is_single else np.float64)
    names = tuple(column.name for column in columns)
    return Numbers(values, names if values.shape[1] == len(names) else None)


def columns_of(items: Items) -> Sequence[Column]:
    """The columns that have names, whether the items are a table or one array."""
    if isinstance(items, Numbers) and items.columns:
        return [
            Column(name, "number", items.values[:, at]) for at, name in enumerate(items.columns)
        ]
    return items.columns if isinstance(items, Table) else ()


def strays_in(cells: pl.Series, values: Floats) -> Ints:
    """The rows whose cells are filled, and yet gave no finite `values`."""
    unread = np.flatnonzero(~np.isfinite(values.reshape(len(values), -1)).all(axis=1))
    if not len(unread):
        return unread
    text = filled_text(cells.gather(unread), of_numbers=True).replace("[]", None)
    return np.extract(text.is_not_null().to_numpy(), unread)


def _category_names(field: Field, distinct: pl.Series) -> pl.Series:
    """One spelling for what spreadsheets and pandas respell: `007` and `7.0` are `7`.

    A new category that differs from a known one only in case or spacing takes its spelling.
    """
    names = filled_text(distinct).str.normalize("NFC").str.replace(r"^0*(\d+)([.,]0)?$", "$1")
    names = names.str.replace("(?i)^true$", "true").str.replace("(?i)^false$", "false")
    if spellings := {folded(name): name for name in reversed(field.categories)}:
        others = set(names.drop_nulls()).difference(field.categories)
        names = names.replace({each: spellings.get(folded(each), each) for each in others})
    return names


def _words(field: Field, text: pl.Series) -> Column:
    text = text.fill_null("")
    words = text.unique().sort()
    positions = text.replace_strict(words, pl.int_range(len(words), dtype=pl.Int32, eager=True))
    return Column(field.name, field.type, positions.to_numpy(), tuple(words.to_list()))


def _with_strays_blank(values: Floats, cells: pl.Series, field: Field) -> Floats:
    if len(strays := strays_in(cells, values)):
        others = f" So are {len(strays) - 1:,} more such cell(s)." if len(strays) > 1 else ""
        notify(
            f"{cell_at(cells, int(strays[0]))}, which is no {field.type}, and is read as a blank."
            f"{others} Correct it, or give the column another type with --types."
        )
        values = values.copy()
        values[strays] = np.nan
    return values
