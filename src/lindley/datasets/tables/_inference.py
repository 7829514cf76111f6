"""A training table's layout: what the user says of each column, or else its name, or its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.items import Column, Items, Table
from lindley.datasets._layout import Field, Layout
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import Rows, Split
from lindley.datasets.tables._cells import folded, listed
from lindley.datasets.tables._columns import (
    as_one_array,
    columns_of,
    read_column,
    read_joint,
    read_texts,
    with_notations,
)
from lindley.datasets.tables._dates import ORDERS
from lindley.datasets.tables._doubts import notice_doubtful
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._numbers import as_plain_numbers
from lindley.datasets.tables._reading import Cells
from lindley.datasets.tables._roles import (
    find_roles,
    likely_label,
    listed_names,
    named_column,
    names_rows,
    rows_of,
    stated_columns,
)
from lindley.datasets.tables._shift import with_expectations
from lindley.datasets.tables._types import are_codes, content_of, counts_rows


def table_rows(cells: Cells, name: str, options: DataOptions, *, is_x: bool = False) -> Rows:
    """The table's examples, with its layout. `is_x` says that the labels come apart from it."""
    table, header = cells.table, cells.table.columns
    has_header = header != numbered(table.width)
    ignored, texts, span = (
        [named_column(each, header) for each in listed_names(options.get(option), header)]
        for option in ("ignore", "text", "span")
    )
    stated = stated_columns(options, header)
    asked = {**options, "text": next(iter(texts), None)}
    roles = find_roles(table, asked, taken={*ignored, *stated, *texts, *span})
    _refuse_conflicts(roles, ignored, stated, texts, span)
    free = [each for each in header if each not in {*ignored, *roles.values()}]
    if not (has_header or is_x or "label" in roles):
        label = likely_label(table[free].get_columns())
        roles |= {"label": label} if label and label not in stated else {}
        free = [each for each in free if each != roles.get("label")]
    if "text" in roles:  # Columns beside a text often give the label away, so they need --types.
        inputs = [roles["text"], *texts[1:], *span, *(each for each in free if each in stated)]
        stated = {roles["text"]: "text", **stated}
    else:
        inputs = [each for each in free if each in stated or not names_rows(each)]
    columns = [table[each] for each in inputs]
    items, fields = (
        read_joint(columns)
        if texts[1:] or span
        else _features(columns, stated, name, options.get("decimal"), has_header=has_header)
    )
    layout = Layout.of(items, roles.get("label", "label"))
    rows = rows_of(table, name, items, replace(layout, fields=tuple(fields)), roles, inputs)
    if named := columns_of(items):
        training = repeat(np.flatnonzero(rows.splits == Split.TRAIN))
        fields = list(map(with_expectations, fields, named, training))
    layout = replace(
        layout,
        fields=tuple(fields),
        label=roles.get("label"),
        id=roles.get("id"),
        header=tuple(header),
        no_header=bool(options.get("no_header")) or not (has_header or layout.kind == "texts"),
        encoding=cells.encoding,
        separator=cells.separator,
        roles=tuple(each for each in roles.items() if each[0] not in ("label", "id", "text")),
    )
    # The layout is printed if anything in it was guessed, and not stated by a flag or a name.
    said = [c for role, c in roles.items() if asked.get(role) or folded(c).split(".")[-1] == role]
    guessed = set(header) - {*said, *ignored, *(each.name for each in fields)}
    if guessed or layout.kind == "table":
        unused = "Columns beside a text" if "text" in roles else "Ids, counters and blank columns"
        reason = f" {unused} are left out." if guessed - {*roles.values()} else ""
        advice = "" if texts[1:] or span else " To change a column, give --types COLUMN=TYPE."
        notify(f"Read from {name}: {layout}.{reason}{advice}")
    return replace(rows, schema=layout)


def _refuse_conflicts(
    roles: Mapping[str, str],
    ignored: Sequence[str],
    stated: Mapping[str, str],
    texts: Sequence[str],
    span: Sequence[str],
) -> None:
    if len(texts) > 2 or len({*texts}) < len(texts):
        raise InputError(f"--text names {listed(texts)}, but takes one column, or two for pairs.")
    if span and not len(span) == len({*span}) == 2:
        raise InputError(f"--span names {listed(span)}, but takes START,END.")
    if span and "text" not in roles:
        raise InputError("--span needs a column of texts. Name it with --text.")
    if bool(texts[1:]) + bool(span) + bool(stated) > 1:
        raise InputError("A pair of texts, --span and --types exclude each other. Give one.")
    if "label" in roles and roles["label"] == roles.get("text"):
        raise InputError(f"The column {roles['label']!r} cannot be both the text and the label.")
    for role, column in roles.items():
        if column in (*texts[1:], *span):
            raise InputError(f"The column {column!r} is the {role}, and cannot be an input too.")
        if column in ignored or (column in stated and role != "text"):
            flag = "--ignore" if column in ignored else "--types"
            raise InputError(f"The column {column!r} is the {role}, so leave it out of {flag}.")
    for column in stated.keys() & ignored:
        raise InputError(f"The column {column!r} is in both --ignore and --types; choose one.")


def _features(
    inputs: Sequence[pl.Series],
    stated: Mapping[str, str],
    name: str,
    decimal: str | None,
    *,
    has_header: bool,
) -> tuple[Items, list[Field]]:
    """The items that the columns make, and the field of each column that is used."""
    written = {column.name: column for column in inputs}
    # A cast reads most columns of numbers, which spares them many passes.
    plain = (as_plain_numbers(c) for c in inputs if c.name not in stated and decimal != ",")
    cells = written | {column.name: column for column in plain if column is not None}
    contents = {each: stated.get(each) or content_of(column) for each, column in cells.items()}
    contents = {each: content for each, content in contents.items() if content != "blank"}
    if len(contents) == 1 and not stated and not {"number", "vector"} & {*contents.values()}:
        contents = dict.fromkeys(contents, "text")
    types: dict[str, Any] = {c: "date" if kind in ORDERS else kind for c, kind in contents.items()}
    fields = [Field(each, kind) for each, kind in types.items() if kind != "identifier"]
    if not fields:
        raise InputError(
            f"Nearly every row of {name} has a value of its own in {listed(contents)}, as with "
            "ids. Name the text with --text, or say what they hold with --types."
            if contents
            else f"{name} has no column of inputs: it needs features, or a text."
        )
    if [field.type for field in fields] == ["text"]:
        return read_texts(written[fields[0].name]), fields
    is_plain = all(cells[each.name].dtype != pl.String for each in fields if each.type == "number")
    fields = with_notations(cells if is_plain else written, fields, stated, decimal)
    used = {f: read_column((written if f.notation == "," else cells)[f.name], f) for f in fields}
    # Numbers are never taken for codes in a table that has a header and nothing but numbers.
    has_codes = len(fields) < len(contents) or not (has_header and _are_numbers([*used.values()]))
    for field in [each for each in fields if each.type == "number" and each.name not in stated]:
        if len(used) > 1 and counts_rows(used[field].values):
            del used[field]
        elif has_codes and are_codes(written[field.name], used[field].values):
            used[field] = read_column(written[field.name], Field(field.name, "category"))
    columns = list(used.values())
    if [column.type for column in columns] == ["text"]:
        return read_texts(written[columns[0].name]), list(used)
    notice_doubtful(columns, {each: written[each] for each in written.keys() - stated}, name)
    items = as_one_array(columns) if _are_numbers(columns) else Table(tuple(columns))
    return items, [
        replace(field, type=column.type, width=(*column.values.shape, None)[1])
        for field, column in used.items()
    ]


def _are_numbers(columns: Sequence[Column]) -> bool:
    return all(each.type in ("number", "vector") and not each.blanks().any() for each in columns)
