"""Reading columns whose types are settled, the same way for training rows and for new ones."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.items import Column, Items, Numbers, Pairs, Table, Texts
from lindley.datasets._layout import Field
from lindley.datasets.tables._cells import (
    BLANK,
    as_text,
    cell_at,
    filled_text,
    folded,
    row_named,
)
from lindley.datasets.tables._dates import ORDERS, date_orders, read_dates
from lindley.datasets.tables._numbers import decimal_marks, read_numbers, read_vectors

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0)?")
_COUNTING = "Offsets count characters from 0, and the end is the first one left out."


def with_notations(
    table: Mapping[str, pl.Series],
    fields: Sequence[Field],
    stated: Mapping[str, str],
    decimal: str | None,
) -> list[Field]:
    """`fields` with the notations that the user has stated, or the cells show, or they had."""
    found: dict[str, str | None] = {name: kind for name, kind in stated.items() if kind in ORDERS}
    for kind, find in (("number", partial(decimal_marks, decimal=decimal)), ("date", date_orders)):
        earlier = {f.name: f.notation for f in fields if f.type == kind and f.name not in found}
        notations = find([table[name] for name in earlier], [*earlier.values()])
        found.update(zip(earlier, notations, strict=True))
    return [replace(each, notation=found.get(each.name)) for each in fields]


def read_column(cells: pl.Series, field: Field) -> Column:
    """The cells in the field's type. One that is of another is named, and read as a blank."""
    match field.type:
        case "category" | "text":
            return _words(field, cells)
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
            f"{row_named(texts.is_null().arg_true()[0])}."
        )
    return Texts(tuple(texts.fill_null("").to_list()))


def read_joint(columns: Sequence[pl.Series]) -> tuple[Pairs | Texts, list[Field]]:
    """From two columns of texts, or from a text, a start and an end."""
    if len(columns) == 2:
        fields = [Field(column.name, "text") for column in columns]
        return Pairs(tuple(map(read_column, columns, fields))), fields
    text, *offsets = columns
    fields = [Field(text.name, "text"), *(Field(each.name, "number") for each in offsets)]
    texts, spans = read_texts(text).texts, _spans(text, *offsets)
    _notice_cut_words(texts, spans)
    return Texts(texts, spans), fields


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


def _category_names(field: Field, distinct: list[str]) -> list[str]:
    """A new category that differs from a known one only in case or spacing takes its spelling."""
    names = list(map(_category_name, distinct))
    if not field.categories or not (others := set(names).difference(field.categories, [""])):
        return names
    spellings = {folded(name): name for name in reversed(field.categories)}
    return [spellings.get(folded(name), name) if name in others else name for name in names]


def _category_name(cell: str) -> str:
    """One spelling for what spreadsheets and pandas respell: `007` and `7.0` are `7`."""
    if (lower := cell.lower()) in BLANK:
        return ""
    if whole := _WHOLE_NUMBER.fullmatch(cell):
        return whole[1]
    return lower if lower in ("true", "false") else unicodedata.normalize("NFC", cell)


def _words(field: Field, cells: pl.Series) -> Column:
    text = as_text(cells).fill_null("")
    distinct = text.unique().sort()
    words, places = distinct.to_list(), np.arange(len(distinct))
    if field.type == "category":
        names, places = np.unique(
            np.array(_category_names(field, words), object), return_inverse=True
        )
        words = names.tolist()
    positions = text.replace_strict(distinct, pl.Series(places, dtype=pl.Int32))
    return Column(field.name, field.type, positions.to_numpy(), tuple(words))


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


def _spans(cells: pl.Series, starts: pl.Series, ends: pl.Series) -> tuple[tuple[int, int], ...]:
    """The offsets count in a cell as it was written, and the spans in its trimmed text."""
    texts = as_text(cells).fill_null("")
    written = cells.fill_null("") if cells.dtype == pl.String else texts
    spans = []
    for row, (cell, text, start, end) in enumerate(
        zip(written, texts, _offsets(starts), _offsets(ends), strict=True)
    ):
        if end > len(cell) or not (part := cell[start:end].strip()):
            raise InputError(
                f"Row {row_named(row)} has the span {start} to {end}, which is "
                f"blank or passes the end of its {len(cell):,} characters. {_COUNTING}"
            )
        first = cell.index(part, start) - cell.index(text)
        spans.append((first, first + len(part)))
    return tuple(spans)


def _offsets(cells: pl.Series) -> list[int]:
    numbers = read_numbers(cells, ".")
    is_offset = np.isfinite(numbers) & (numbers >= 0) & (numbers == np.floor(numbers))
    if not is_offset.all():
        raise InputError(
            f"{cell_at(cells, int(is_offset.argmin()))}, but --span needs a whole number from 0. "
            "Correct it, or remove the row."
        )
    return list(map(int, numbers))


def _notice_cut_words(texts: Sequence[str], spans: Sequence[tuple[int, int]]) -> None:
    """Such spans suggest offsets that count bytes, count from 1, or include the end."""
    rows = [row for row, span in enumerate(spans) if any(_cuts_word(texts[row], at) for at in span)]
    if rows:
        notify(
            f"{len(rows):,} span(s) start or end inside a word, the first being "
            f"{texts[rows[0]][slice(*spans[rows[0]])][:40]!r} in row {row_named(rows[0])}. "
            f"{_COUNTING}"
        )


def _cuts_word(text: str, at: int) -> bool:
    """Only scripts with capitals are sure to set their words apart."""
    return 0 < at < len(text) and text[at].islower() and text[at - 1].isalpha()
