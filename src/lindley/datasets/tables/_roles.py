"""Which of a table's columns are inputs, and which are labels, ids, groups and splits."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from lindley.core.errors import InputError
from lindley.core.items import Items, Texts
from lindley.datasets._layout import Layout
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split
from lindley.datasets.tables._cells import as_text, cell_at, columns_named, find_column, folded
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._numbers import holds_lists
from lindley.datasets.tables._types import content_of, is_prose, stated_types

_INDEX = re.compile(
    r"(?i)Unnamed: 0(\.\d+)*|index|idx|level_0|__index_level_\d+__|row([_ ]?(names?|number))?|#"
)
_ID = re.compile(r"(?i:(.*[\W_])?(uu)?id|id[\W_].*)|.*[a-z]I[dD]")
_COLUMNS_SHOWN = 30


def listed_names(names: object, columns: Sequence[str]) -> list[str]:
    """The columns that an option lists, as they were typed. A name may itself hold a comma."""
    if isinstance(names, str) and names:
        return [names] if columns_named(names, columns) else names.split(",")
    if isinstance(names, Iterable):
        return list(map(str, names))
    return [] if names is None else [str(names)]


def named_column(name: object, columns: Sequence[str]) -> str:
    """A column by its name or, unless numbers are names in this table, by its number from 1."""
    name = str(name).strip()
    if name in numbered(len(columns)) and not any(map(str.isdecimal, columns)):
        return columns[int(name) - 1]
    return find_column(name, columns)


def stated_columns(options: DataOptions, columns: Sequence[str]) -> dict[str, str]:
    """The types that the user gave, by the columns' own names."""
    stated = stated_types(options.get("types"))
    return {named_column(name, columns): kind for name, kind in stated.items()}


def find_roles(table: pl.DataFrame, asked: Mapping[str, object], taken: set[str]) -> dict[str, str]:
    """The column of each role that has one. Those that are `taken` get a role only if `asked`."""
    roles = {
        role: named_column(asked[role], table.columns)
        for role in ("label", "text", "id", "group", "split")
        if asked.get(role) is not None
    }
    # The annotators may be named in files of labels instead.
    if (who := asked.get("annotator")) and columns_named(str(who), table.columns):
        roles["annotator"] = find_column(str(who), table.columns)
    for role in [role for role in ("label", "text", "id", "split") if role not in roles]:
        free = [each for each in table.columns if each not in taken and each not in roles.values()]
        if columns_named(role, free):
            column = find_column(role, free)
            if role != "split" or not _splits(table[column]).has_nulls():
                roles[role] = column
        elif role in ("label", "text"):  # It may be the key of an inner object, as in `data.text`.
            inner = [each for each in free if folded(each).endswith(f".{role}")]
            if len(inner) == 1 and content_of(table[inner[0]]) not in ("number", "vector"):
                roles[role] = inner[0]
        elif role == "id":
            named = (as_text(table[each]) for each in free if _ID.fullmatch(each))
            unique = [ids.name for ids in named if ids.drop_nulls().n_unique() == len(ids)]
            roles |= {"id": unique[0]} if unique else {}
    return roles


def names_rows(name: str) -> bool:
    """Whether a column of this name holds ids, or an index."""
    return bool(_INDEX.fullmatch(name) or _ID.fullmatch(name))


def likely_label(columns: Sequence[pl.Series]) -> str | None:
    """In a table without a header, the only column of classes, if it is the first or the last."""
    contents = {column.name: content_of(column) for column in columns}
    filled = [column for column in columns if contents[column.name] != "blank"]
    is_pair = len(filled) == 2 and any(is_prose(as_text(column)) for column in filled)
    classes = [
        column.name
        for column in filled
        if is_pair or contents[column.name] == "category"
        if 2 * column.n_unique() <= len(column) and not is_prose(as_text(column))
    ]
    is_outer = len(filled) > 1 and classes in ([filled[0].name], [filled[-1].name])
    return classes[0] if is_outer else None


def rows_of(
    table: pl.DataFrame,
    name: str,
    items: Items,
    layout: Layout,
    roles: Mapping[str, str],
    shown: Iterable[str],
) -> Rows:
    """`items` with the columns that have a role, and the first of `shown` for people to read."""
    columns = {role: table[column] for role, column in roles.items()}
    vectors = {field.name for field in layout.fields if field.type == "vector"}
    shown = [each for each in shown if each not in vectors and not holds_lists(table[each])]
    splits = _splits(columns["split"]) if "split" in roles else None
    if splits is not None and splits.has_nulls():
        odd = cell_at(columns["split"], splits.is_null().arg_true()[0])
        raise InputError(f"{odd}; a split is train, dev or test.")
    return Rows(
        name=name,
        task=layout.task,
        items=items,
        splits=np.full(len(table), Split.TRAIN) if splits is None else splits.to_numpy(),
        labels=columns.get("label"),
        groups=columns.get("group"),
        ids=columns.get("id"),
        annotators=columns.get("annotator"),
        schema=layout,
        written=None if isinstance(items, Texts) or not shown else table[shown[:_COLUMNS_SHOWN]],
    )


def _splits(column: pl.Series) -> pl.Series:
    """Each row's `Split`, with null for a cell that names none."""
    numbers = {name: int(split) for name, split in SPLIT_NAMES.items()}
    return as_text(column).str.to_lowercase().replace_strict(numbers, default=None)
