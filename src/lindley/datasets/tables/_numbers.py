"""Cells as numbers, however people write them, and as vectors."""

from collections.abc import Sequence
from statistics import mode

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, first_non_finite_row
from lindley.core.errors import InputError
from lindley.datasets.tables._cells import (
    agreed_notations,
    as_text,
    cell_at,
    filled_text,
    once_each,
    row_named,
)

_WITH_MARK = {
    ".": r"^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?([eE][+-]?\d+)?$",
    ",": r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?$",
}
_FLAGS = {",": "--decimal ',' if commas mark decimals", ".": "--decimal '.' if they mark thousands"}
_SPACED_THOUSANDS = r"^[+-]?\d{1,3}([\s'’]\d{3})+([.,]\d+)?$"
# The minus sign, and the full-width signs and digits of East Asian keyboards.
_ASCII = {"−": "-"} | {chr(ord(each) + 0xFEE0): each for each in "-.,0123456789"}
_CURRENCY = r"\s*\p{Sc}\s*"
# Durations, as pandas writes them and as ISO 8601 does.
_DURATION = r"^(?<sign>-)?P(?:(?<d>-?\d+)D)?(?:T(?:(?<h>\d+)H)?(?:(?<m>\d+)M)?(?:(?<s>[\d.]+)S)?)?$"
_DAYS_AND_TIME = r"^(-?\d+) days?(?:,? \+?(\d+):(\d+):([\d.]+))?$"
_ELEMENT = r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|nan|inf)"
_VECTOR = r"^(?:array\(|tensor\()?([\[(](?:[\d\s,.eE+\-\[\]]|nan|inf)*[\])])(?:[^\[\]]*\))?$"


def as_numbers(table: pl.DataFrame, decimal: str | None = None) -> Floats:
    """The cells as finite numbers, `[row, column]`. Any other cell is an error that names it."""
    columns = table.get_columns()
    marks = decimal_marks(columns, [None] * len(columns), decimal)
    values = np.column_stack(list(map(read_numbers, columns, marks)))
    if (row := first_non_finite_row(values)) is not None:
        raise InputError(
            f"{cell_at(columns[np.isfinite(values[row]).argmin()], row)}, but needs a finite "
            "number. Correct it, or remove the row or the column."
        )
    return values


def are_numbers(text: pl.Series) -> pl.Series:
    """Whether each cell is a duration, or a number with one decimal mark or the other."""
    return _parsed(text, ".").fill_null(_parsed(text, ",")).fill_null(_seconds(text)).is_not_null()


def decimal_marks(
    columns: Sequence[pl.Series], earlier: Sequence[str | None], decimal: str | None
) -> list[str | None]:
    """Each column's decimal mark: the user's `decimal`, or what the cells show, if anything."""
    if decimal not in (None, *_WITH_MARK):
        raise InputError(f"--decimal is {decimal!r}; give a point or a comma.")
    texts = [each if each.dtype == pl.String else pl.Series(dtype=pl.String) for each in columns]
    commas = (each.str.contains(",", literal=True).any() for each in texts)
    if decimal or not ("," in earlier or any(commas)):
        return [decimal] * len(columns)
    return agreed_notations(texts, _parsed, _FLAGS, earlier)


def read_numbers(column: pl.Series, mark: str | None) -> Floats:
    """The cells as floats, with NaN where one is blank or no number."""
    if column.dtype == pl.Duration:
        column = column.dt.total_microseconds() / 1e6
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return (column if column.dtype.is_float() else column.cast(pl.Float64)).to_numpy()
    if mark != "," and (plain := as_plain_numbers(column)) is not None:
        return plain.to_numpy()
    text, (mark, other) = as_text(column), ",." if mark == "," else ".,"
    numbers = once_each(text, lambda cells: _parsed(cells, mark))
    unread = numbers.is_null().arg_true()
    if _seconds(text.gather(unread)).count() > numbers.count():  # Most cells are durations.
        return _seconds(text).to_numpy()
    if len(odd := unread.filter(_parsed(text.gather(unread), other).is_not_null())):
        raise InputError(
            f"{cell_at(column, odd[0])}, but the column's decimal mark is {mark!r}. Write its "
            "numbers alike, or name the right mark with --decimal."
        )
    return numbers.to_numpy()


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
            f"Row {row_named(uneven[0])} of column {column.name!r} has {lengths[uneven[0]]} "
            f"numbers, and others have {width}. All need the same."
        )
    filled = lists.filter(lengths > 0).list.to_array(width).to_numpy()
    vectors = np.full((len(column), width), np.nan, "f4" if filled.dtype == "f4" else "f8")
    vectors[lengths > 0] = filled
    return vectors


def _parsed(text: pl.Series, mark: str) -> pl.Series:
    """The cells that are numbers with that decimal mark, and null for the others."""
    cell = pl.first().str.replace_many(_ASCII).str.replace(r"\s*%$", "")
    if text.str.extract(r"(\p{Sc})").drop_nulls().n_unique() == 1:  # Two would not be comparable.
        cell = cell.str.replace(_CURRENCY, "")
    cell = cell.str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")  # as accountants write a loss
    cell = cell.str.replace("(?i)^true$", "1").str.replace("(?i)^false$", "0")
    tidy = text.to_frame().select(cell).to_series()
    is_spaced = tidy.str.contains(_SPACED_THOUSANDS).fill_null(False)
    tidy = tidy.str.replace_all(r"[\s'’]", "").zip_with(is_spaced, tidy)
    digits = tidy.str.extract(_WITH_MARK[mark], 0).str.replace_many(
        {".,".strip(mark): "", mark: "."}
    )
    per = text.str.ends_with("%").cast(pl.Float64) * 99 + 1
    return digits.cast(pl.Float64, strict=False) / per


def _seconds(text: pl.Series) -> pl.Series:
    iso = text.str.replace(_DAYS_AND_TIME, "P${1}DT0${2}H0${3}M0${4}S")
    parts = iso.str.extract_groups(_DURATION).struct.unnest()
    units = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
    terms = [pl.col(part).cast(pl.Float64, strict=False) * unit for part, unit in units.items()]
    seconds = pl.when(pl.coalesce(terms).is_not_null()).then(pl.sum_horizontal(terms))
    return parts.select(
        pl.when(pl.col("sign") == "-").then(-seconds).otherwise(seconds)
    ).to_series()
