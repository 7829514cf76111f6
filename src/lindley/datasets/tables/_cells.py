"""A table's columns: finding one by name, and reading its cells as text or as numbers."""

import json
import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, first_non_finite_row
from lindley.core.errors import InputError, notify, unknown_name

_SPACED_THOUSANDS = r"^[+-]?\d{1,3}([\s'’]\d{3})+([.,]\d+)?$"
_EITHER_MARK = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
_WITH_MARK = {
    ".": r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$",
}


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


def find_column(name: str, columns: Sequence[str]) -> str:
    """The one column that `name` means, whatever its case and spacing."""
    found = columns_named(name, columns)
    if len(found) != 1:
        raise unknown_name("column", name, found or columns)
    return found[0]


def series_of(values: Any, name: str) -> pl.Series:
    """A list, array or series as a column, with None, NaN and masked values as null."""
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna"):  # pandas has missing values of its own
        is_plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
        values = values.to_numpy() if is_plain else values.astype(object).to_numpy(na_value=None)
    if isinstance(values, np.ndarray) and not np.ma.is_masked(values):
        if values.dtype.kind in "biuf":
            return pl.Series(name, values.astype(values.dtype.newbyteorder("="), copy=False))
        values = values.astype(str) if values.dtype.kind in "mM" else values
    cells = [_plain(cell) for cell in (values.tolist() if hasattr(values, "tolist") else values)]
    kinds = {type(cell) for cell in cells if cell is not None}
    try:
        if kinds == {list}:
            return pl.Series(name, cells, dtype=pl.List(pl.Float64))
        if kinds in ({int}, {float}, {bool}, {str}):
            return pl.Series(name, cells)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [_spelled(cell) for cell in cells], dtype=pl.String)


def as_text(column: pl.Series, *, warn: bool = False) -> pl.Series:
    """The cells as trimmed text, with a blank as null and a whole number without its `.0`.

    Args:
        column: Cells of any type.
        warn: Give a notice if trimming makes different cells equal.
    """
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
        notify(
            f"In {column.name!r}, values that differ only in spaces around them are read as one."
        )
    return text


def without_blank_rows(table: pl.DataFrame) -> pl.DataFrame:
    """The rows in which some cell holds more than spaces."""
    blank = np.arange(table.height)
    for column in table:
        blank = blank[as_text(column.gather(blank)).is_null().to_numpy()]
        if not len(blank):
            return table
    return table.filter(~np.isin(np.arange(table.height), blank))


def is_numeric(column: pl.Series) -> bool:
    """Whether the column is meant to hold numbers, even if some of its cells do not."""
    if _is_vectors(column) or column.dtype.is_numeric():
        return True
    text = _tidy(as_text(column).drop_nulls().head(1000))
    return bool(2 * text.str.contains(r"^[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?$").sum() >= len(text))


def with_plain_numbers(table: pl.DataFrame) -> pl.DataFrame:
    """`table` with its text as floats, if that takes no more than a cast: the quick, usual case."""
    cast = table.cast({pl.String: pl.Float64}, strict=False)
    is_plain = all(
        new.null_count() == old.null_count() for new, old in zip(cast, table, strict=True)
    )
    return cast if is_plain else table


def as_numbers(table: pl.DataFrame, decimal: str | None = None) -> Floats:
    """The cells as finite numbers, `[row, feature]`; a column of lists gives several features.

    Decimal commas and separators of thousands are recognised. Where a column could be read either
    way, the other columns decide, unless `decimal` does.
    """
    if decimal not in (None, *_WITH_MARK):
        raise InputError(f"--decimal is {decimal!r}; give a point or a comma.")
    is_single = all(getattr(dtype, "inner", dtype) == pl.Float32 for dtype in table.dtypes)
    has_commas = any(
        column.str.contains(",", literal=True).any()
        for column in table
        if column.dtype == pl.String
    )
    is_inferred = has_commas and decimal is None
    marks = {column.name: _decimal_marks(column) for column in table} if is_inferred else {}
    in_table = {decimal} if decimal else set().union(*marks.values())
    blocks = []
    for column in table:
        if _is_vectors(column):
            block = _vectors(column)
        else:
            block = _parse(column, marks.get(column.name) or in_table).to_numpy()[:, None]
        if (row := first_non_finite_row(block)) is not None:
            cell = as_text(column[row : row + 1]).item()
            cell = "NaN" if column.dtype.is_float() and np.isnan(column[row] or 0) else cell
            raise InputError(
                f"Row {row} (counting data rows from 0) of column {column.name!r} "
                f"{'is blank' if cell is None else f'holds {cell[:40]!r}'}, but needs a finite "
                "number. Correct it, or remove the row or the column."
            )
        blocks.append(block)
    return np.concatenate(blocks, axis=1, dtype=np.float32 if is_single else np.float64)


def _plain(cell: Any) -> Any:
    if isinstance(cell, np.generic | np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return None if isinstance(cell, float) and math.isnan(cell) else cell


def _spelled(cell: Any) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, default=str)
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return text.encode(errors="replace").decode()


def _is_vectors(column: pl.Series) -> bool:
    return isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric()


def _vectors(column: pl.Series) -> Floats:
    lists = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
    widths = lists.list.len().fill_null(0).to_numpy()
    if len(uneven := np.flatnonzero(widths != widths.max())):
        raise InputError(
            f"Row {uneven[0]} (counting data rows from 0) of column {column.name!r} has "
            f"{widths[uneven[0]]} numbers, and others have {widths.max()}. All need the same."
        )
    return lists.list.to_array(int(widths.max())).to_numpy()


def _tidy(text: pl.Series) -> pl.Series:
    cell = pl.first().str.replace("−", "-").str.replace("(?i)^true$", "1")
    cell = cell.str.replace("(?i)^false$", "0")
    unspaced = cell.str.replace_all(r"[\s'’]", "")
    tidy = pl.when(cell.str.contains(_SPACED_THOUSANDS)).then(unspaced).otherwise(cell)
    return text.to_frame().select(tidy).to_series()


def _decimal_marks(column: pl.Series) -> set[str]:
    """The marks that some cell can only be read with."""
    if column.dtype != pl.String:
        return set()
    text = _tidy(as_text(column))
    point, comma = (text.str.contains(pattern) for pattern in _WITH_MARK.values())
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _parse(column: pl.Series, marks: set[str]) -> pl.Series:
    """The cells as floats, null where one is no number."""
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column if column.dtype.is_float() else column.cast(pl.Float64)
    text = as_text(column)
    if marks != {","} and not (plain := text.cast(pl.Float64, strict=False)).has_nulls():
        return plain
    text = _tidy(text)
    unclear = text.str.contains(_EITHER_MARK) & text.str.contains(",", literal=True)
    if len(marks) != 1 and unclear.any():
        row = unclear.arg_true()[0]
        raise InputError(
            f"Row {row} (counting data rows from 0) of column {column.name!r} holds {text[row]!r}, "
            "whose comma could mark decimals or thousands. Say which with --decimal ',' or "
            "--decimal '.'."
        )
    mark, thousands = ",." if marks == {","} else ".,"
    digits = text.str.replace_all(thousands, "", literal=True).str.replace(",", ".", literal=True)
    is_number = text.str.contains(_WITH_MARK[mark]).fill_null(False)
    return digits.cast(pl.Float64, strict=False).set(~is_number, None)
