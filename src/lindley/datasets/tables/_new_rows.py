"""A table of new rows, read as the training table was."""

from dataclasses import replace

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.items import Items, Table
from lindley.datasets._layout import Layout
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import Rows
from lindley.datasets.tables._cells import cell_at, columns_named, find_column, folded, listed
from lindley.datasets.tables._columns import (
    as_one_array,
    read_column,
    read_joint,
    read_texts,
    with_notations,
)
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._roles import (
    find_roles,
    listed_names,
    names_rows,
    rows_of,
    stated_columns,
)
from lindley.datasets.tables._shift import shifts_in


def rows_like(table: pl.DataFrame, name: str, layout: Layout, options: DataOptions) -> Rows:
    """The table's examples, with the inputs of `layout`. Any other column may be missing."""
    table = _with_training_names(table, name, layout)
    features = {field.name for field in layout.fields}
    ignored = set(map(folded, listed_names(options.get("ignore"), table.columns)))
    table = table[
        [each for each in table.columns if each in features or folded(each) not in ignored]
    ]
    usual = {"label": layout.label, "id": layout.id}
    if layout.kind == "texts" and (features or table.width == 1):
        usual["text"] = table.columns[0] if table.width == 1 else layout.fields[0].name
    asked: dict[str, object] = {role: name for role, name in usual.items() if name in table.columns}
    asked |= {role: name for role, name in options.items() if name is not None}
    if layout.kind != "texts":  # Several columns are matched by name.
        asked["text"] = None
    if (group := options.get("group")) and not columns_named(str(group), table.columns):
        is_position = str(group).isdecimal() and table.width == len(layout.header)
        asked["group"] = group if is_position else None
    roles = find_roles(table, asked, taken=features)
    text = roles.pop("text", None)
    others = [each for each in table.columns if each not in roles.values()]
    shown = [each for each in others if each in features or not names_rows(each)]
    if layout.kind == "texts":
        texts = read_texts(table[text or _only_text(shown, name, layout)])
        return rows_of(table, name, texts, layout, roles, shown)
    items = _features(table, name, layout, options)
    shifts = shifts_in(items, layout, name, table.to_dict())
    return replace(rows_of(table, name, items, layout, roles, shown), shifts=shifts)


def _with_training_names(table: pl.DataFrame, name: str, layout: Layout) -> pl.DataFrame:
    """The table with its columns spelt as in training; without a header, known by position."""
    features = [field.name for field in layout.fields]
    if features and table.columns == numbered(table.width):
        unlabelled = [column for column in layout.header if column != layout.label]
        for names in (layout.header, unlabelled, features):
            if len(names) == table.width:
                if list(names) != features and list(layout.header) != numbered(len(layout.header)):
                    notify(f"The columns of {name} are taken for {listed(names)}, in that order.")
                return table.rename(dict(zip(table.columns, names, strict=True)))
        raise InputError(
            f"{name} has {table.width:,} columns without names, but needs {len(features):,}: "
            f"{listed(features)}. Give those, or all the columns of the training data."
        )
    known = {*features, *filter(None, (layout.label, layout.id))}
    free = [column for column in table.columns if column not in known]
    respelt = [each for each in sorted(known - {*table.columns}) if columns_named(each, free)]
    return table.rename({find_column(each, free): each for each in respelt})


def _only_text(columns: list[str], name: str, layout: Layout) -> str:
    expected = listed(field.name for field in layout.fields) or "of texts"
    if len(columns) != 1:
        raise InputError(f"{name} has no column {expected}. Name its texts with --text.")
    if layout.fields:
        notify(f"{name} has no column {expected}, so its texts are {columns[0]!r}.")
    return columns[0]


def _features(table: pl.DataFrame, name: str, layout: Layout, options: DataOptions) -> Items:
    present = set(table.columns)
    if missing := [field.name for field in layout.fields if field.name not in present]:
        raise InputError(
            f"{name} lacks the column(s) {listed(missing)} of the training data; it has "
            f"{listed(table.columns)}. Add them, blank if their values are not known."
        )
    cells = [table[field.name] for field in layout.fields]
    if layout.kind in ("pairs", "spans"):
        return read_joint(cells)[0]
    stated = stated_columns(options, table.columns)
    fields = with_notations(table.to_dict(), layout.fields, stated, options.get("decimal"))
    columns = tuple(map(read_column, cells, fields))
    if layout.kind == "table":
        return Table(columns)
    numbers = as_one_array(columns)
    if numbers.columns is None:  # No training mean of such features is kept to fill a blank with.
        for column, written in zip(columns, cells, strict=True):
            if len(blank := np.flatnonzero(column.blanks())):
                raise InputError(
                    f"{cell_at(written, int(blank[0]))}, but needs a {column.type}, as in "
                    "training. Correct it, or remove the row."
                )
    return numbers
