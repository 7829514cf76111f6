"""Which of a table's columns are inputs, and which are labels, ids, groups and splits."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.items import Items, Texts
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split
from lindley.datasets._schema import Schema
from lindley.datasets.tables._cells import as_text, columns_named, find_column, folded, listed
from lindley.datasets.tables._features import read_features
from lindley.datasets.tables._header import numbered
from lindley.datasets.tables._joint import read_joint
from lindley.datasets.tables._naming import (
    joint_columns,
    listed_names,
    named_column,
    one_or_two,
    stated_columns,
)
from lindley.datasets.tables._numbers import holds_lists
from lindley.datasets.tables._types import content_of, is_prose

_ROLES = ("label", "text", "id", "group", "split")
_INDEX = re.compile(
    r"(?i)Unnamed: 0(\.\d+)*|index|idx|level_0|__index_level_\d+__|row(_?names?)?|#"
)
_ID = re.compile(r"(?i:(.*[\W_])?(uu)?id|id[\W_].*)|.*[a-z]I[dD]")
_COLUMNS_SHOWN = 30


def table_rows(table: pl.DataFrame, name: str, options: DataOptions, *, is_x: bool = False) -> Rows:
    """The table's examples. A column that no option names has the role that its name says.

    Args:
        table: The cells.
        name: For titles and messages.
        options: The user's words on the columns.
        is_x: The labels come apart from the table, as in `(x, y)`.
    """
    require_rows(table, name)
    header = table.columns
    has_header = header != numbered(table.width)
    ignored = {named_column(each, header) for each in listed_names(options.get("ignore"), header)}
    stated = stated_columns(options, header)
    texts = one_or_two(options, "text", header)
    span = one_or_two(options, "span", header)
    first_text: DataOptions = {**options, "text": next(iter(texts), None)}
    roles = find_roles(table, first_text, taken={*ignored, *stated, *texts, *span})
    if joint := joint_columns(roles, texts[1:], span, stated):
        stated = dict.fromkeys(texts[1:], "text") | dict.fromkeys(span, "number")
    _refuse_two_uses(roles, ignored, stated)
    others = [
        each for each in table if each.name not in ignored and each.name not in roles.values()
    ]
    if not (has_header or is_x or "label" in roles) and (label := _likely_label(others, stated)):
        notify(f"Column {label} of {name} is taken for the labels. If it is not, give --label.")
        roles["label"] = label
        others = [column for column in others if column.name != label]
    naming = [each for each in others if each.name not in stated and names_rows(each.name)]
    inputs = [each for each in others if each.name in stated or not names_rows(each.name)]
    if "id" not in roles and (ids := first_id(naming)) is not None:
        roles["id"] = ids
        notify(f"The column {ids!r} is taken for the ids, and is not a feature.")
    if unused := [column.name for column in naming if column.name != roles.get("id")]:
        notify(f"Not used, as ids or an index: {listed(unused)}. To use one, give it --types.")
    if "text" in roles:
        inputs = _beside_text(table[roles["text"]], inputs, stated, may_add=not joint)
        stated = {roles["text"]: "text", **stated}
    items, fields = (
        read_joint([table[each] for each in joint])
        if joint
        else read_features(inputs, stated, name, options.get("decimal"), has_header=has_header)
    )
    known = Schema.of(items, roles.get("label", "label"))
    schema = Schema(
        known.kind,
        known.task,
        tuple(fields),
        known.shape,
        label=roles.get("label"),
        id=roles.get("id"),
        header=tuple(header),
        no_header=bool(options.get("no_header")) or not (has_header or known.kind == "texts"),
    )
    return rows_of(table, name, items, schema, roles, inputs)


def rows_of(
    table: pl.DataFrame,
    name: str,
    items: Items,
    schema: Schema,
    roles: Mapping[str, str],
    shown: Sequence[pl.Series],
) -> Rows:
    """`items` with the columns that have a role, and the first of `shown` for people to read."""
    columns = {role: table[column] for role, column in roles.items()}
    vectors = {field.name for field in schema.fields if field.type == "vector"}
    shown = [each for each in shown if each.name not in vectors and not holds_lists(each)]
    return Rows(
        name=name,
        task=schema.task,
        items=items,
        splits=_splits(columns["split"]) if "split" in roles else np.full(len(table), Split.TRAIN),
        labels=columns.get("label"),
        groups=columns.get("group"),
        ids=columns.get("id"),
        annotators=columns.get("annotator"),
        schema=schema,
        written=None
        if isinstance(items, Texts) or not shown
        else pl.DataFrame(shown[:_COLUMNS_SHOWN]),
    )


def require_rows(table: pl.DataFrame, name: str) -> None:
    """Refuse a table that has none."""
    if table.is_empty():
        raise InputError(f"{name} has no data rows.")


def find_roles(table: pl.DataFrame, options: DataOptions, taken: set[str]) -> dict[str, str]:
    """The column of each role that has one. Those that are `taken` get a role only by an option."""
    asked = {role: options.get(role) for role in _ROLES}
    roles = {
        role: named_column(name, table.columns) for role, name in asked.items() if name is not None
    }
    # The annotators may be named in files of labels instead.
    if (who := options.get("annotator")) and columns_named(who, table.columns):
        roles["annotator"] = find_column(who, table.columns)
    for role in ("label", "text", "id", "split"):
        free = [each for each in table.columns if each not in taken and each not in roles.values()]
        if role in roles:
            continue
        if columns_named(role, free):
            column = find_column(role, free)
            if role != "split" or _split_names(table[column]).is_in(list(SPLIT_NAMES)).all():
                roles[role] = column
        elif role in ("label", "text"):  # as the key of an inner object, such as `data.text`
            inner = [each for each in free if folded(each).endswith(f".{role}")]
            if len(inner) == 1 and content_of(table[inner[0]]) not in ("number", "vector"):
                roles[role] = inner[0]
    return roles


def names_rows(name: str) -> bool:
    """Whether a column of this name holds ids, or an index."""
    return bool(_INDEX.fullmatch(name) or _ID.fullmatch(name))


def first_id(columns: Sequence[pl.Series]) -> str | None:
    """The first column that is named like ids, and has another for each row."""
    named = (as_text(column) for column in columns if _ID.fullmatch(column.name))
    return next((ids.name for ids in named if ids.drop_nulls().n_unique() == len(ids)), None)


def _refuse_two_uses(
    roles: Mapping[str, str], ignored: set[str], stated: Mapping[str, str]
) -> None:
    label = roles.get("label")
    if label is not None and label == roles.get("text"):
        raise InputError(f"The column {label!r} cannot be both the text and the label.")
    for role, column in roles.items():
        if column in ignored or (column in stated and role != "text"):
            flag = "--ignore" if column in ignored else "--types"
            raise InputError(f"The column {column!r} is the {role}, so leave it out of {flag}.")
    for column in ignored & stated.keys():
        raise InputError(f"The column {column!r} is in both --ignore and --types; choose one.")


def _likely_label(columns: Sequence[pl.Series], stated: Mapping[str, str]) -> str | None:
    """Where nothing has a name: the only column of classes, if it is the first or the last."""
    contents = {column.name: content_of(column) for column in columns}
    filled = [column for column in columns if contents[column.name] != "blank"]
    is_pair = len(filled) == 2 and any(is_prose(as_text(column)) for column in filled)
    classes = [
        column.name
        for column in filled
        if is_pair or contents[column.name] == "category"
        if 2 * column.n_unique() <= len(column) and not is_prose(as_text(column))
    ]
    if len(filled) > 1 and classes in ([filled[0].name], [filled[-1].name]):
        return None if classes[0] in stated else classes[0]
    return None


def _beside_text(
    text: pl.Series, others: Sequence[pl.Series], stated: Mapping[str, str], *, may_add: bool
) -> list[pl.Series]:
    """The text, and only those other columns that were asked for: many give the label away."""
    asked = [text, *(column for column in others if column.name in stated)]
    if unused := [column.name for column in others if column.name not in stated]:
        notify(
            f"The input is {listed(column.name for column in asked)}. Not used: {listed(unused)}."
            + " To add a column, give --types COLUMN=TYPE." * may_add
        )
    return asked


def _split_names(column: pl.Series) -> pl.Series:
    return as_text(column).str.to_lowercase().fill_null("")


def _splits(column: pl.Series) -> Ints:
    names = _split_names(column)
    if len(unknown := (~names.is_in(list(SPLIT_NAMES))).arg_true()):
        raise InputError(
            f"Row {unknown[0]} (counting data rows from 0) of column {column.name!r} holds "
            f"{names[unknown[0]]!r}; a split is train, dev or test."
        )
    return names.replace_strict(
        {name: int(split) for name, split in SPLIT_NAMES.items()}
    ).to_numpy()
