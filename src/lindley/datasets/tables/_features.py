"""A training table's inputs: which columns are used, as what, and what the user is told of it."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl

from lindley.core.arrays import Floats
from lindley.core.errors import InputError, notify
from lindley.core.items import Column, Items, Table
from lindley.datasets._schema import Field
from lindley.datasets.tables._cells import listed, notice_similar
from lindley.datasets.tables._columns import as_one_array, read_column, read_texts, with_notations
from lindley.datasets.tables._numbers import as_plain_numbers
from lindley.datasets.tables._types import are_codes, content_of, counts_rows, stated_field

_ROLE_LIKE = re.compile(r"(?i)labels?|class|target|groups?|fold|split")
_ROWS_THAT_SHOW_RISING = 12
_NAMES_LISTED = 50
_PLURALS = {
    "number": "numbers",
    "category": "categories",
    "date": "dates",
    "text": "text",
    "vector": "vectors",
}


def read_features(
    inputs: Sequence[pl.Series],
    stated: Mapping[str, str],
    name: str,
    decimal: str | None,
    *,
    has_header: bool,
) -> tuple[Items, list[Field]]:
    """The items that the columns make, and how each column that is used was read.

    Args:
        inputs: The columns that have no other role.
        stated: The types that the user gave, by column.
        name: The table's name in messages.
        decimal: The decimal mark, if the user gave it.
        has_header: Whether names could tell the columns that only number the rows.
    """
    written = {column.name: column for column in inputs}
    cells = written if stated or decimal == "," else _with_plain_numbers(written)
    fields, identifiers = _find_fields(cells, stated, name)
    if [field.type for field in fields] == ["text"]:
        return _only_text(cells[fields[0].name], identifiers)
    fields = with_notations([cells[field.name] for field in fields], fields, decimal, fields)
    used = [read_column(cells[field.name], field) for field in fields]
    # A table of nothing but numbers is taken at its word; in any other, some numbers are names.
    if identifiers or not has_header or not _are_all_numbers(used):
        counters = [each.name for each in used if each.name not in stated and _is_counter(each)]
        identifiers += counters[: len(used) - 1]
        used = [
            each if each.name in stated else _with_codes_as_categories(each, written[each.name])
            for each in used
            if each.name not in identifiers
        ]
    if [column.type for column in used] == ["text"]:
        return _only_text(cells[used[0].name], identifiers)
    for column in used:
        if column.name not in stated:
            _notice_doubtful(column, written[column.name])
    items = as_one_array(used) if _are_all_numbers(used) else Table(tuple(used))
    if isinstance(items, Table) or identifiers:
        _tell(used, identifiers, name)
    _notice_total(used, name)
    _notice_blank_rows(used, name)
    by_name = {field.name: field for field in fields}
    return items, [_as_read(by_name[column.name], column) for column in used]


def _with_plain_numbers(cells: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The columns as floats, if a cast reads them all. That spares a wide table many passes."""
    numbers = {}
    for name, column in cells.items():
        if (plain := as_plain_numbers(column)) is None:
            return cells
        numbers[name] = plain
    return numbers


def _find_fields(
    cells: Mapping[str, pl.Series], stated: Mapping[str, str], name: str
) -> tuple[list[Field], list[str]]:
    """The fields of the columns that are used, and the names of those that identify rows."""
    contents = {each: stated.get(each) or content_of(column) for each, column in cells.items()}
    if blank := [each for each, content in contents.items() if content == "blank"]:
        notify(f"Not used, being blank throughout: {listed(blank)}.")
    filled = {each: content for each, content in contents.items() if content != "blank"}
    if len(filled) == 1 and not stated and not {"number", "vector"} & {*filled.values()}:
        return [Field(next(iter(filled)), "text")], []
    identifiers = [each for each, content in filled.items() if content == "identifier"]
    fields = [stated_field(each, kind) for each, kind in filled.items() if kind != "identifier"]
    if identifiers and not fields:
        raise InputError(
            f"Nearly every row of {name} has a value of its own in {listed(identifiers)}, as with "
            "ids. Name the text with --text, or say what they hold with --types."
        )
    if not fields:
        raise InputError(f"{name} has no column of inputs: it needs features, or a text.")
    return fields, identifiers


def _only_text(cells: pl.Series, identifiers: Sequence[str]) -> tuple[Items, list[Field]]:
    if identifiers:
        notify(f"The text is {cells.name!r}. Not used, as ids: {listed(identifiers)}.")
    return read_texts(cells), [Field(cells.name, "text")]


def _are_all_numbers(columns: Sequence[Column]) -> bool:
    return all(
        column.type in ("number", "vector") and not column.blanks().any() for column in columns
    )


def _is_counter(column: Column) -> bool:
    """Whether it numbers the rows from 0 or 1. Consecutive years are a feature."""
    return column.type == "number" and counts_rows(column.values) and column.values.min() in (0, 1)


def _with_codes_as_categories(column: Column, cells: pl.Series) -> Column:
    if column.type == "number" and are_codes(cells, column.values):
        return read_column(cells, Field(column.name, "category"))
    return column


def _as_read(field: Field, column: Column) -> Field:
    if column.type == "vector":
        return replace(field, width=column.values.shape[1])
    return field if column.type == field.type else Field(field.name, column.type)


def _tell(columns: Sequence[Column], identifiers: Sequence[str], name: str) -> None:
    names = {
        plural: [column.name for column in columns if column.type == kind]
        for kind, plural in _PLURALS.items()
    } | {"ids, which are not used": list(identifiers)}
    parts = [f"{listed(each, _NAMES_LISTED)} as {kind}" for kind, each in names.items() if each]
    notify(f"Read from {name}: {'; '.join(parts)}. To change one, give --types COLUMN=TYPE.")
    if len(texts := names["text"]) == len(columns) == 2:
        notify(
            "The two texts are represented apart, so nothing says how alike they are. To compare "
            f"them as a pair, give --text {shlex.quote(','.join(texts))}."
        )


def _notice_doubtful(column: Column, cells: pl.Series) -> None:
    if column.type == "category":
        notice_similar(column.words, f"values of {column.name!r}", "categories")
    if _ROLE_LIKE.fullmatch(column.name):
        hint = "If it is none, name it with --label, --group or --ignore"
    elif column.type != "number":
        return
    elif counts_rows(column.values):
        hint = "If it is none, name it with --id or --ignore: it only numbers the rows"
    elif _rises_like_ids(column.values):
        hint = "If it is none, name it with --id or --ignore: its whole numbers rise with every row"
    elif are_codes(cells, column.values):
        hint = f"If its numbers are codes, give --types '{column.name}=category'"
    else:
        return
    notify(f"The column {column.name!r} is used as a feature. {hint}.")


def _rises_like_ids(numbers: Floats) -> bool:
    """Whether the values could be row numbers from which some rows were removed."""
    if len(numbers) < _ROWS_THAT_SHOW_RISING or numbers[0] % 1:
        return False
    return bool((np.diff(numbers) > 0).all() and not (numbers % 1).any())


def _notice_total(columns: Sequence[Column], name: str) -> None:
    filled = [c.values for c in columns if c.type == "number" and not np.isnan(c.values[-1])]
    last = np.array([values[-1] for values in filled])
    if not last.any() or len(filled[0]) <= 3:
        return
    if np.allclose(last, [np.nansum(values[:-1]) for values in filled]):
        notify(f"The last row of {name} is the sum of the others. If it is a total, remove it.")


def _notice_blank_rows(columns: Sequence[Column], name: str) -> None:
    if len(rows := np.flatnonzero(reduce(np.logical_and, (each.blanks() for each in columns)))):
        notify(
            f"{len(rows):,} row(s) of {name} are blank in every feature, the first being row "
            f"{rows[0]} (counting data rows from 0). If they are no examples, remove them."
        )
