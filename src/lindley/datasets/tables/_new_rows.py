"""A table of new rows, read as the training table was."""

from dataclasses import replace

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.items import Items, Table
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import Rows
from lindley.datasets._schema import Schema
from lindley.datasets.tables._cells import cell_at, columns_named, find_column, folded, listed
from lindley.datasets.tables._columns import as_one_array, read_column, read_texts, with_notations
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._joint import read_joint
from lindley.datasets.tables._naming import listed_names, stated_columns
from lindley.datasets.tables._roles import (
    find_roles,
    first_id,
    names_rows,
    require_rows,
    rows_of,
)
from lindley.datasets.tables._types import stated_field


def rows_like(table: pl.DataFrame, name: str, schema: Schema, options: DataOptions) -> Rows:
    """The table's examples, with the inputs of `schema`. Any other column may be missing."""
    require_rows(table, name)
    table = _with_training_names(table, name, schema)
    features = {field.name for field in schema.fields}
    ignored = set(map(folded, listed_names(options.get("ignore"), table.columns)))
    table = table[
        [each for each in table.columns if each in features or folded(each) not in ignored]
    ]
    usual = {"label": schema.label, "id": schema.id}
    if schema.kind == "texts" and (features or table.width == 1):
        usual["text"] = table.columns[0] if table.width == 1 else schema.fields[0].name
    asked = options.copy()
    if schema.kind != "texts":  # Several columns are matched by name.
        asked["text"] = None
    for role, column in usual.items():
        if options.get(role) is None and column in table.columns:
            asked[role] = column  # type: ignore[literal-required]
    if (group := options.get("group")) and not columns_named(str(group), table.columns):
        is_position = str(group).isdecimal() and table.width == len(schema.header)
        asked["group"] = group if is_position else None
    roles = find_roles(table, asked, taken=features)
    if schema.kind != "texts":
        roles.pop("text", None)
    others = [column for column in table if column.name not in roles.values()]
    if "id" not in roles and (ids := first_id([c for c in others if c.name not in features])):
        roles["id"] = ids
    shown = [each for each in others if each.name in features or not names_rows(each.name)]
    if schema.kind == "texts":
        text = table[roles["text"]] if "text" in roles else _only_text(shown, name, schema)
        return rows_of(table, name, read_texts(text), schema, roles, shown)
    return rows_of(table, name, _features(table, name, schema, options), schema, roles, shown)


def _with_training_names(table: pl.DataFrame, name: str, schema: Schema) -> pl.DataFrame:
    """The table with its columns spelt as in training; without a header, known by position."""
    features = [field.name for field in schema.fields]
    if features and table.columns == numbered(table.width):
        unlabelled = [column for column in schema.header if column != schema.label]
        for names in (schema.header, unlabelled, features):
            if len(names) == table.width:
                if list(names) != features and list(schema.header) != numbered(len(schema.header)):
                    notify(f"The columns of {name} are taken for {listed(names)}, in that order.")
                return table.rename(dict(zip(table.columns, names, strict=True)))
        raise InputError(
            f"{name} has {table.width:,} columns without names, but needs {len(features):,}: "
            f"{listed(features)}. Give those, or all the columns of the training data."
        )
    known = {*features, *filter(None, (schema.label, schema.id))}
    free = [column for column in table.columns if column not in known]
    respelt = [each for each in sorted(known - {*table.columns}) if columns_named(each, free)]
    return table.rename({find_column(each, free): each for each in respelt})


def _only_text(columns: list[pl.Series], name: str, schema: Schema) -> pl.Series:
    expected = listed(field.name for field in schema.fields) or "of texts"
    if len(columns) != 1:
        raise InputError(f"{name} has no column {expected}. Name its texts with --text.")
    if schema.fields:
        notify(f"{name} has no column {expected}, so its texts are {columns[0].name!r}.")
    return columns[0]


def _features(table: pl.DataFrame, name: str, schema: Schema, options: DataOptions) -> Items:
    present = set(table.columns)
    if missing := [field.name for field in schema.fields if field.name not in present]:
        raise InputError(
            f"{name} lacks the column(s) {listed(missing)} of the training data; it has "
            f"{listed(table.columns)}. Add them, blank if their values are not known."
        )
    cells = [table[field.name] for field in schema.fields]
    if schema.kind in ("pairs", "spans"):
        return read_joint(cells)[0]
    stated = {
        column: stated_field(column, kind).notation
        for column, kind in stated_columns(options, table.columns).items()
    }
    fields = [
        replace(field, notation=stated.get(field.name) if field.type == "date" else None)
        for field in schema.fields
    ]
    fields = with_notations(cells, fields, options.get("decimal"), schema.fields)
    columns = tuple(map(read_column, cells, fields))
    if schema.kind == "table":
        return Table(columns)
    numbers = as_one_array(columns)
    if numbers.columns is None:  # such features are used as they are, and no mean of them is kept
        for column, written in zip(columns, cells, strict=True):
            if len(blank := np.flatnonzero(column.blanks())):
                raise InputError(
                    f"{cell_at(written, int(blank[0]))}, but needs a {column.type}, as in "
                    "training. Correct it, or remove the row."
                )
    return numbers
