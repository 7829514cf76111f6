"""A table's columns: finding one by name, and reading its cells as text."""

import json
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify, unknown_name
from lindley.core.limits import require_memory

BLANK = ["?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "\\n"]
BLANK_AMONG_NUMBERS = [*BLANK, "none", "-", "--", "–", "—", "."]


def folded(name: str) -> str:
    """A name without what people overlook: case, spacing, Unicode forms and invisible marks."""
    letters = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    if letters.isprintable():
        return letters
    return "".join(each for each in letters if unicodedata.category(each) not in ("Cc", "Cf"))


def columns_named(name: str, columns: Sequence[str]) -> list[str]:
    """The column with exactly this name, or else those that have it but for case and spacing."""
    if name in columns:
        return [name]
    return [column for column in columns if folded(column) == folded(name)]


def find_column(name: str, columns: Sequence[str], kind: str = "column") -> str:
    """The one column, or sheet, that `name` means, whatever its case and spacing."""
    found = columns_named(name, columns)
    if len(found) != 1:
        raise unknown_name(kind, name, found or columns)
    return found[0]


def notice_similar(names: Iterable[str], subject: str, plural: str) -> None:
    """Point out labels or categories that are probably one, spelt in several ways."""
    spellings = defaultdict(list)
    for name in names:
        spellings[folded(name).rstrip(".") or name].append(repr(name))
    if similar := [" and ".join(each) for each in spellings.values() if len(each) > 1]:
        notify(
            f"These {subject} differ only in case or spaces, or a full stop, and count as "
            f"different {plural}: {'; '.join(similar[:5])}. If they are the same, spell them "
            "alike."
        )


def listed(names: Iterable[str], most: int = 6) -> str:
    """The first few names in quotes, and the number of the rest."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def row_named(row: int) -> str:
    """A row's number for a message, which says how rows are counted."""
    return f"{row} (counting data rows from 0)"


def cell_at(column: pl.Series, row: int) -> str:
    """The start of a message about one cell."""
    cell = as_text(column[row : row + 1]).item()
    content = "is blank" if cell is None else f"holds {cell[:40]!r}"
    return f"Row {row_named(row)} of column {column.name!r} {content}"


def agreed_notations(
    columns: Sequence[pl.Series],
    read: Callable[[pl.Series, str], pl.Series],
    flags: Mapping[str, str],
    earlier: Sequence[str | None],
) -> list[str | None]:
    """Which of two notations each column is in, or None where that makes no difference.

    The cells that only one notation can `read` decide: the column's own, or else those of the other
    columns. Failing those, the `earlier` notation holds. Failing that, an error names the `flags`
    that choose each notation, in which {} stands for the column.
    """
    distinct = [as_text(column).drop_nulls().unique(maintain_order=True) for column in columns]
    readings = [{name: read(cells, name) for name in flags} for cells in distinct]
    shown = [_needed(each) for each in readings]
    found = []
    for at, column in enumerate(columns):
        notation, *rivals = shown[at] or set().union(*shown) or [earlier[at]]
        unclear = pl.Series.ne_missing(*readings[at].values()).arg_true()
        if (rivals or notation is None) and len(unclear):
            cell = cell_at(column, as_text(column).index_of(distinct[at][unclear[0]]) or 0)
            doubt = "other cells are the other way round" if shown[at] else "can be read two ways"
            remedy = " or ".join(flag.format(column.name) for flag in flags.values())
            raise InputError(f"{cell}, but {doubt}. Give {remedy}.")
        found.append(None if rivals else notation)
    return found


def _needed(readings: Mapping[str, pl.Series]) -> set[str]:
    """The notations that read a cell which the other one does not."""
    n_read = pl.select(pl.coalesce(readings.values())).to_series().count()
    pairs = zip(readings, reversed([*readings.values()]), strict=True)
    return {name for name, other in pairs if other.count() < n_read}


def require_room(n_rows: int, n_columns: int, bytes_a_cell: float, origin: object) -> None:
    """Refuse to read a table whose cells would not fit into memory."""
    require_memory(
        n_rows * n_columns * bytes_a_cell,
        f"Reading the {n_rows:,} rows of {origin}",
        f"It has {n_columns:,} column(s). Use a part of it, or give numbers as an .npz.",
    )


def series_of(values: Any, name: str) -> pl.Series:
    """A list, array or series as a column, with None, NaN and masked values as null."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna"):
        return _from_pandas(values, name)
    if isinstance(values, np.ndarray) and not np.ma.is_masked(values):
        if values.dtype.kind in "biuf":
            return pl.Series(name, values.astype(values.dtype.newbyteorder("="), copy=False))
        values = values.astype(str) if values.dtype.kind in "mM" else values
    cells = [_plain(cell) for cell in (values.tolist() if hasattr(values, "tolist") else values)]
    kinds = {type(cell) for cell in cells if cell is not None}
    try:
        if kinds == {list} and not any(cell and isinstance(cell[0], dict | str) for cell in cells):
            return pl.Series(name, cells, dtype=pl.List(pl.Float64))
        if kinds in ({int}, {float}, {bool}, {str}):
            return pl.Series(name, cells)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [_spelled(cell) for cell in cells], dtype=pl.String)


def pandas_cells(values: Any) -> list[Any]:
    """A series, index or array of pandas as a list, with None for its own missing values."""
    cells = np.array(values.astype(object))
    cells[np.asarray(values.isna())] = None
    return list(cells)


def as_text(column: pl.Series, *, warn: bool = False) -> pl.Series:
    """The cells as trimmed text, with a blank as null and a whole number without its `.0`."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        column = pl.Series(
            column.name, [_spelled(_plain(cell)) for cell in column.to_list()], pl.String
        )
    written = column.cast(pl.String)
    text = written.str.strip_chars()
    lengths = text.str.len_bytes()
    if lengths.min() != 0 and lengths.equals(written.str.len_bytes()):
        return written
    text = text.replace("", None)
    if warn and text.drop_nulls().n_unique() < written.filter(text.is_not_null()).n_unique():
        notify(f"In {column.name!r}, values that differ only in spaces around them count as one.")
    return text


def filled_text(column: pl.Series, *, of_numbers: bool = False) -> pl.Series:
    """`as_text`, in which `?` and `NA` are blanks too; among numbers, so are `None` and a dash."""
    text = as_text(column)
    marks = BLANK_AMONG_NUMBERS if of_numbers else BLANK
    return text.set(text.str.to_lowercase().is_in(marks).fill_null(False), None)


def once_each(text: pl.Series, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`read(text)`, for which each distinct cell is read only once."""
    found = read(distinct := text.drop_nulls().unique())
    return text.replace_strict(distinct, found, default=None, return_dtype=found.dtype)


def blank_rows(table: pl.DataFrame) -> Ints:
    """The rows in which no cell holds more than spaces."""
    blank = np.arange(table.height)
    for column in table:
        if len(blank):
            is_filled = column.gather(blank).cast(pl.String).str.contains(r"\S")
            blank = blank[~is_filled.fill_null(False).to_numpy()]
    return blank


def _from_pandas(values: Any, name: str) -> pl.Series:
    kind = values.dtype.kind if isinstance(values.dtype, np.dtype) else "O"
    if kind in "biuf":
        return series_of(values.to_numpy(), name)
    if kind == "m":
        return pl.Series(name, values.to_numpy().astype("timedelta64[us]"))
    column = series_of(pandas_cells(values), name)
    return as_text(column).cast(pl.Categorical) if values.dtype == "category" else column


def _plain(cell: Any) -> Any:
    if hasattr(cell, "tolist"):  # It is an array or a tensor, perhaps of a single number.
        cell = cell.tolist()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, tuple | set | frozenset):
        return list(cell) if isinstance(cell, tuple) else sorted(cell, key=str)
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _spelled(cell: Any) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, default=str)
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return text.encode(errors="replace").decode()
