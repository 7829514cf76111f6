"""Reading columns whose types are settled, the same way for training rows and for new ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from lindley.core.arrays import Floats
from lindley.core.errors import notify
from lindley.core.items import Column, Numbers, Texts
from lindley.datasets._schema import Field
from lindley.datasets.tables._cells import as_text, cell_at, filled_text
from lindley.datasets.tables._dates import date_orders, read_dates
from lindley.datasets.tables._numbers import decimal_marks, read_numbers, read_vectors


def with_notations(
    cells: Sequence[pl.Series],
    fields: Sequence[Field],
    decimal: str | None,
    earlier: Sequence[Field],
) -> list[Field]:
    """`fields` with the decimal mark of each number and the order of each date that has none yet.

    Args:
        cells: The column of each field.
        fields: Their types.
        decimal: The decimal mark, if the user has given it.
        earlier: The fields of the training data, whose notations hold where the cells show none.
    """
    numbers, dates = (
        [at for at, field in enumerate(fields) if field.type == kind and not field.notation]
        for kind in ("number", "date")
    )
    marks = decimal_marks(
        [cells[at] for at in numbers], decimal, [earlier[at].notation for at in numbers]
    )
    orders = date_orders([cells[at] for at in dates], [earlier[at].notation for at in dates])
    found = dict(zip(numbers + dates, marks + orders, strict=True))
    return [replace(each, notation=found.get(at, each.notation)) for at, each in enumerate(fields)]


def read_column(cells: pl.Series, field: Field) -> Column:
    """The cells in the field's type. One that is of another is named, and read as a blank."""
    match field.type:
        case "category":
            return _words(field, _category_names(cells))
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
    return Texts(tuple(texts.fill_null("")))


def as_one_array(columns: Sequence[Column]) -> Numbers:
    """Columns of numbers and vectors as one array, with names if each feature is a column."""
    is_single = all(column.values.dtype == np.float32 for column in columns)
    blocks = [column.values.reshape(len(column.values), -1) for column in columns]
    values = np.concatenate(blocks, axis=1, dtype=np.float32 if is_single else np.float64)
    names = tuple(column.name for column in columns)
    return Numbers(values, names if values.shape[1] == len(names) else None)


def _category_names(cells: pl.Series) -> pl.Series:
    """One spelling for what spreadsheets and pandas respell: `007` and `7.0` are `7`."""
    text = as_text(cells)
    distinct = text.drop_nulls().unique()
    names = filled_text(distinct).str.normalize("NFC").str.replace(r"^0*(\d+)([.,]0)?$", "$1")
    names = names.str.replace("(?i)^true$", "true").str.replace("(?i)^false$", "false")
    return text.replace(distinct, names)


def _words(field: Field, text: pl.Series) -> Column:
    text = text.fill_null("")
    words = text.unique().sort()
    positions = text.cast(pl.Enum(words)).to_physical().cast(pl.Int32).to_numpy()
    return Column(field.name, field.type, positions, tuple(words))


def _with_strays_blank(values: Floats, cells: pl.Series, field: Field) -> Floats:
    unread = np.flatnonzero(~np.isfinite(values.reshape(len(values), -1)).all(axis=1))
    if not len(unread):
        return values
    text = filled_text(cells.gather(unread), of_numbers=True).replace("[]", None)
    if len(strays := unread[text.is_not_null().to_numpy()]):
        others = f" So are {len(strays) - 1:,} more such cell(s)." if len(strays) > 1 else ""
        notify(
            f"{cell_at(cells, int(strays[0]))}, which is no {field.type}, and is read as a blank."
            f"{others} Correct it, or give the column another type with --types."
        )
    values = values.copy()
    values[unread] = np.nan
    return values
