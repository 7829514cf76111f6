"""Cells as numbers, however people write them, and as vectors."""

from collections.abc import Sequence
from statistics import mode

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, first_non_finite_row
from lindley.core.errors import InputError
from lindley.datasets.tables._cells import as_text, cell_at, filled_text, settled

_WITH_MARK = {
    ".": r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$",
}
_COMMA_OF_EITHER_KIND = r"^[+-]?[1-9]\d{0,2},\d{3}$"
_SPACED_THOUSANDS = r"^[+-]?\d{1,3}([\s'’]\d{3})+([.,]\d+)?$"
# The minus sign, and the full-width signs and digits of East Asian keyboards.
_ASCII = {"−": "-"} | {chr(ord(each) + 0xFEE0): each for each in "-.,0123456789"}
_CURRENCY = r"\s*\p{Sc}\s*"
_ELEMENT = r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf)"
_VECTOR = r"^(?:array\(|tensor\()?([\[(](?:[\d\s,.eE+\-\[\]]|nan|inf)*[\])])(?:[^\[\]]*\))?$"


def as_numbers(table: pl.DataFrame, decimal: str | None = None) -> Floats:
    """The cells as finite numbers, `[row, column]`. Any other cell is an error that names it."""
    columns = table.get_columns()
    values = np.column_stack(
        [*map(read_numbers, columns, decimal_marks(columns, decimal, [None] * len(columns)))]
    )
    if (row := first_non_finite_row(values)) is not None:
        raise InputError(
            f"{cell_at(columns[np.isfinite(values[row]).argmin()], row)}, but needs a finite "
            "number. Correct it, or remove the row or the column."
        )
    return values


def are_numbers(text: pl.Series) -> pl.Series:
    """Whether each cell is a number, with one decimal mark or the other."""
    tidy = _tidy(text)
    return _are_written_with(tidy, ".") | _are_written_with(tidy, ",")


def decimal_marks(
    columns: Sequence[pl.Series], decimal: str | None, earlier: Sequence[str | None]
) -> list[str | None]:
    """Each column's decimal mark, or None where nothing shows it.

    `decimal` decides; else the column's cells, the other columns, and last the `earlier` marks.
    """
    if decimal not in (None, *_WITH_MARK):
        raise InputError(f"--decimal is {decimal!r}; give a point or a comma.")
    has_commas = any(
        column.str.contains(",", literal=True).any()
        for column in columns
        if column.dtype == pl.String
    )
    if decimal or not (has_commas or "," in earlier):
        return [decimal] * len(columns)
    shown = [_marks_shown(column) for column in columns]
    in_table = set().union(*shown)
    return [settled(own or in_table, mark) for own, mark in zip(shown, earlier, strict=True)]


def read_numbers(column: pl.Series, mark: str | None) -> Floats:
    """The cells as floats, with NaN where one is blank or no number."""
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return (column if column.dtype.is_float() else column.cast(pl.Float64)).to_numpy()
    if mark != "," and (plain := as_plain_numbers(column)) is not None:
        return plain.to_numpy()
    text = as_text(column)
    tidy = _tidy(text)
    if mark is None and len(unclear := tidy.str.contains(_COMMA_OF_EITHER_KIND).arg_true()):
        raise InputError(
            f"{cell_at(column, unclear[0])}, whose comma could mark decimals or thousands. Say "
            "which with --decimal ',' or --decimal '.'."
        )
    mark, thousands = ",." if mark == "," else ".,"
    digits = tidy.str.replace_all(thousands, "", literal=True).str.replace(",", ".", literal=True)
    is_number = _are_written_with(tidy, mark)
    if len(odd := (_are_written_with(tidy, thousands) & ~is_number).arg_true()):
        raise InputError(
            f"{cell_at(column, odd[0])}, but the column's decimal mark is {mark!r}. Write its "
            "numbers alike, or name the right mark with --decimal."
        )
    numbers = digits.cast(pl.Float64, strict=False).set(~is_number, None).to_numpy()
    return np.where(text.str.ends_with("%").fill_null(False), numbers / 100, numbers)


def as_plain_numbers(column: pl.Series) -> pl.Series | None:
    """A column of text as floats, if that takes no more than a cast: the quick, usual case."""
    if column.dtype != pl.String:
        return None
    numbers = column.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == column.null_count() else None


def as_lists(column: pl.Series) -> pl.Series:
    """Cells such as `[0.1, 0.7]` as lists of floats, with null for any other cell."""
    if holds_lists(column):
        return column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
    inner = filled_text(column).str.extract(_VECTOR)
    return inner.str.extract_all(_ELEMENT).cast(pl.List(pl.Float64), strict=False)


def holds_lists(column: pl.Series) -> bool:
    """Whether the column's own type is lists of numbers."""
    return isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric()


def read_vectors(column: pl.Series, width: int | None) -> Floats:
    """`[row, element]`, with NaN for a blank. Without `width`, it is the commonest length."""
    lists = as_lists(column)
    if not holds_lists(column) and len(cut := as_text(column).str.contains(r"\.{3}").arg_true()):
        raise InputError(
            f"{cell_at(column, cut[0])}: a vector that was shortened to '...' when it was saved. "
            "Save the vectors as lists, or in Parquet."
        )
    lengths = lists.list.len().fill_null(0).to_numpy()
    width = width or int(mode(lengths[lengths > 0].tolist() or [1]))
    if len(uneven := np.flatnonzero((lengths != width) & (lengths > 0))):
        raise InputError(
            f"Row {uneven[0]} (counting data rows from 0) of column {column.name!r} has "
            f"{lengths[uneven[0]]} numbers, and others have {width}. All need the same."
        )
    filled = lists.filter(lengths > 0).list.to_array(width).to_numpy()
    vectors = np.full((len(column), width), np.nan, "f4" if filled.dtype == "f4" else "f8")
    vectors[lengths > 0] = filled
    return vectors


def _tidy(text: pl.Series) -> pl.Series:
    """The cells with nothing but a sign, digits, points and commas, if they are numbers."""
    cell = pl.first().str.replace_many(_ASCII).str.replace(r"\s*%$", "")
    if text.str.extract(r"(\p{Sc})").drop_nulls().n_unique() == 1:  # several are not comparable
        cell = cell.str.replace(_CURRENCY, "")
    cell = cell.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")  # as accountants write a loss
    cell = cell.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
    tidy = text.to_frame().select(cell).to_series()
    is_spaced = tidy.str.contains(_SPACED_THOUSANDS).fill_null(False)
    return tidy.str.replace_all(r"[\s'’]", "").zip_with(is_spaced, tidy)


def _are_written_with(tidy: pl.Series, mark: str) -> pl.Series:
    return (tidy.str.contains(_WITH_MARK[mark]) & tidy.str.contains(r"^\W*[0-9]")).fill_null(False)


def _marks_shown(column: pl.Series) -> set[str]:
    """The marks that some cell can only be read with."""
    if column.dtype != pl.String:
        return set()
    tidy = _tidy(as_text(column))
    point, comma = (_are_written_with(tidy, mark) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
