"""Which of a table's columns are inputs, and which are labels, ids, groups and splits."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.items import Items, Numbers, Texts
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split
from lindley.datasets.tables._cells import (
    as_numbers,
    as_text,
    columns_named,
    find_column,
    is_numeric,
    with_plain_numbers,
)

_ROLES = ("label", "text", "id", "group", "split")
_INDEX = re.compile(
    r"(?i)Unnamed: 0(\.\d+)*|index|idx|level_0|__index_level_\d+__|row(_?names?)?|#"
)
_ID = re.compile(r"(?i:(.*[\W_])?(uu)?id|id[\W_].*)|.*[a-z]I[dD]")
_ROLE_LIKE = re.compile(r"(?i)labels?|class|target|groups?|fold|split")
_ROWS_THAT_SHOW_COUNTING = 8
_ROWS_THAT_SHOW_RISING = 12
_NAMES_LISTED = 6
_COLUMNS_SHOWN = 30


def table_rows(table: pl.DataFrame, name: str, options: DataOptions) -> Rows:
    """The table's examples. A column that no option names has the role that its name says."""
    if table.is_empty():
        raise InputError(f"{name} has no data rows.")
    table = table.drop(pl.selectors.by_name(_ignored(options.get("ignore"), table.columns)))
    roles = _find_roles(table, options)
    others = [column for column in table if column.name not in roles.values()]
    naming = [column for column in others if _names_rows(column.name)]
    inputs = [column for column in others if not _names_rows(column.name)]
    if "id" not in roles and (ids := _first_id(naming)) is not None:
        roles["id"] = ids
        notify(f"The column {ids!r} is taken for the ids, and is not a feature.")
    if unused := [column.name for column in naming if column.name != roles.get("id")]:
        notify(
            f"Not used, as ids or an index: {_listed(unused)}. To make a feature of one, rename it."
        )
    if "text" not in roles and len(inputs) == 1 and not is_numeric(inputs[0]):
        roles["text"] = inputs.pop().name
    columns = {role: table[column] for role, column in roles.items()}
    return Rows(
        name=name,
        task=roles.get("label", "label"),
        items=_texts(columns["text"], inputs)
        if "text" in columns
        else _features(inputs, name, options.get("decimal")),
        splits=_splits(columns["split"])
        if "split" in columns
        else np.full(len(table), Split.TRAIN),
        labels=columns.get("label"),
        groups=columns.get("group"),
        ids=columns.get("id"),
        written=None if "text" in columns else _readable(inputs),
    )


def _readable(columns: list[pl.Series]) -> pl.DataFrame | None:
    shown = [column for column in columns if not column.dtype.is_nested()][:_COLUMNS_SHOWN]
    return pl.DataFrame(shown) if shown else None


def _ignored(names: str | Sequence[str] | None, columns: list[str]) -> list[str]:
    if isinstance(names, str):
        names = [names] if columns_named(names, columns) else names.split(",")
    return [find_column(name, columns) for name in names or ()]


def _find_roles(table: pl.DataFrame, options: DataOptions) -> dict[str, str]:
    asked = {role: options.get(role) for role in _ROLES}
    roles = {
        role: find_column(str(name), table.columns)
        for role, name in asked.items()
        if name is not None
    }
    if "label" in roles and roles["label"] == roles.get("text"):
        raise InputError(f"The column {roles['label']!r} cannot be both the text and the label.")
    for role in ("label", "text", "id", "split"):
        free = [column for column in table.columns if column not in roles.values()]
        if role in roles or not columns_named(role, free):
            continue
        column = find_column(role, free)
        if role != "split" or _split_names(table[column]).is_in(list(SPLIT_NAMES)).all():
            roles[role] = column
    return roles


def _names_rows(name: str) -> bool:
    return bool(_INDEX.fullmatch(name) or _ID.fullmatch(name))


def _first_id(columns: list[pl.Series]) -> str | None:
    named = (as_text(column) for column in columns if _ID.fullmatch(column.name))
    return next((ids.name for ids in named if ids.drop_nulls().n_unique() == len(ids)), None)


def _texts(column: pl.Series, others: list[pl.Series]) -> Items:
    if others:
        notify(
            f"Only the column {column.name!r} is an input. Not used: "
            f"{_listed(other.name for other in others)}."
        )
    texts = as_text(column)
    if texts.has_nulls():
        notify(
            f"{texts.null_count()} row(s) have a blank {column.name!r}, the first being row "
            f"{texts.is_null().arg_true()[0]} (counting data rows from 0)."
        )
    return Texts(tuple(texts.fill_null("")))


def _features(columns: list[pl.Series], name: str, decimal: str | None) -> Items:
    if decimal != ",":
        columns = with_plain_numbers(pl.DataFrame(columns)).get_columns()
    if empty := [column.name for column in columns if _is_empty(column)]:
        notify(f"Not used, being blank throughout: {_listed(empty)}.")
        columns = [column for column in columns if column.name not in empty]
    if not columns:
        raise InputError(f"{name} has no column of inputs: it needs numeric features, or a text.")
    if wordy := [column for column in columns if not is_numeric(column)]:
        raise InputError(
            f"Features must be numbers, but {_listed(column.name for column in wordy)} of {name} "
            f"hold(s) text, such as {as_text(wordy[0]).drop_nulls()[0][:40]!r}. Say what each is "
            "with --text, --label, --id, --group or --split, or leave it out with --ignore."
        )
    values = as_numbers(pl.DataFrame(columns), decimal)
    names = tuple(column.name for column in columns)
    if values.shape[1] != len(names):
        for column in columns:
            if not column.dtype.is_nested():
                _notice_doubtful_features(as_numbers(column.to_frame(), decimal), (column.name,))
        return Numbers(values)
    _notice_doubtful_features(values, names)
    if len(values) > 3 and values[-1].any() and np.allclose(values[-1], values[:-1].sum(axis=0)):
        notify(f"The last row of {name} is the sum of the others. If it is a total, remove it.")
    return Numbers(values, names)


def _is_empty(column: pl.Series) -> bool:
    if column.dtype.is_float():
        return bool(np.isnan(column.to_numpy()).all())
    return not as_text(column.head(1)).count() and not as_text(column).count()


def _notice_doubtful_features(values: Floats, names: tuple[str, ...]) -> None:
    for name, column in zip(names, values.T, strict=True):
        if _ROLE_LIKE.fullmatch(name):
            hint = "--label, --group or --ignore"
        elif _counts_rows(column):
            hint = "--id or --ignore: it only numbers the rows"
        elif _rises_like_ids(column):
            hint = "--id or --ignore: its whole numbers rise with every row"
        else:
            continue
        notify(f"The column {name!r} is used as a feature. If it is none, name it with {hint}.")


def _counts_rows(column: Floats) -> bool:
    """Whether the values are consecutive whole numbers, in any order."""
    if len(column) < _ROWS_THAT_SHOW_COUNTING or column[0] % 1:
        return False
    return bool(np.ptp(column) == len(column) - 1 and (np.diff(np.sort(column)) == 1).all())


def _rises_like_ids(column: Floats) -> bool:
    """Whether the values could be row numbers from which some rows were removed."""
    if len(column) < _ROWS_THAT_SHOW_RISING or column[0] % 1:
        return False
    return bool((np.diff(column) > 0).all() and not (column % 1).any())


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


def _listed(names: Iterable[str]) -> str:
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - _NAMES_LISTED} more" if len(quoted) > _NAMES_LISTED else ""
    return ", ".join(quoted[:_NAMES_LISTED]) + more
