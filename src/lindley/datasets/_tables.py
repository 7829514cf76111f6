"""The one way in for tables, whatever their format."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify, require_extra
from lindley.datasets._cells import as_text, find_column, series_of, without_blank_rows
from lindley.datasets._decoding import read_utf8, suffix_of
from lindley.datasets._delimited import read_delimited
from lindley.datasets._header import ROWS_EXAMINED, UNNAMED, column_names, find_header

PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    *PARQUET_SUFFIXES,
    *JSON_SUFFIXES,
    *WORKBOOK_SUFFIXES,
)

_Choose = Callable[[list[str]], list[str]]


def read_table(source: Any, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """A table's data rows, with every cell as trimmed text and a blank as null.

    Args:
        source: A CSV, TSV, Parquet, JSONL or Excel file, or a polars or pandas frame.
        columns: The columns to read, by default all. They are found whatever their case, and come
            back under the names given here.
    """
    if columns is None:
        frame = read_frame(source)
        return pl.DataFrame([as_text(column, warn=True) for column in frame])
    frame = read_frame(
        source, lambda names: list(dict.fromkeys(find_column(name, names) for name in columns))
    )
    return pl.DataFrame(
        [
            as_text(frame[find_column(name, frame.columns)], warn=True).alias(name)
            for name in dict.fromkeys(columns)
        ]
    )


def read_frame(source: Any, choose: _Choose = list) -> pl.DataFrame:
    """A table's data rows, in the types that its format has, under trimmed names."""
    if is_frame(source):
        frame = _from_frame(source)
        return frame[choose(frame.columns)]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a table's path or a data frame, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}; give the path of a table.")
    reader = _READERS.get(suffix_of(path), read_delimited)
    try:
        frame = reader(path, choose)
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as a table ({reason}). Save it again.") from error
    return _without_leftovers(frame, path)


def is_frame(source: object) -> bool:
    """Whether `source` is a polars or pandas frame."""
    pandas = sys.modules.get("pandas")
    is_pandas = pandas is not None and isinstance(source, pandas.DataFrame)
    return is_pandas or isinstance(source, pl.DataFrame | pl.LazyFrame)


def _from_frame(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        columns = frame.lazy().collect().get_columns()
    else:  # polars' own conversion would need pyarrow
        columns = [series_of(column, str(name)) for name, column in frame.items()]
    names = column_names([column.name for column in columns], "The data frame")
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _read_parquet(path: Path, choose: _Choose) -> pl.DataFrame:
    table = pl.scan_parquet(path, glob=False)
    stored = table.collect_schema().names()
    names = column_names(stored, str(path))
    renamed = table.rename(dict(zip(stored, names, strict=True)))
    return renamed.select(pl.selectors.by_name(choose(names))).collect()


def json_records(path: Path) -> Iterator[dict[str, Any]]:
    """The objects of a file that has one on each line, or one array of them."""
    content = read_utf8(path)
    is_array = content.lstrip().startswith(b"[")
    for number, line in enumerate([content] if is_array else content.split(b"\n"), start=1):
        try:
            records = json.loads(line if is_array else b"[%b]" % line)
        except (ValueError, RecursionError):
            records = [None]
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"{path}, line {number}: expected one whole JSON object on each line.")
        yield from records


def _read_json_lines(path: Path, choose: _Choose) -> pl.DataFrame:
    records = list(json_records(path))
    keys = list(dict.fromkeys(key for record in records for key in record))
    key_of = dict(zip(column_names(keys, str(path)), keys, strict=True))
    return pl.DataFrame(
        [
            series_of([record.get(key_of[name]) for record in records], name)
            for name in choose(list(key_of))
        ]
    )


def _read_workbook(path: Path, choose: _Choose) -> pl.DataFrame:
    require_extra("excel", "Reading a workbook", "fastexcel")
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        tops = [
            book.load_sheet(
                name, header_row=None, skip_rows=0, n_rows=ROWS_EXAMINED, dtypes="string"
            )
            for name in book.sheet_names
        ]
        filled = [top for top in tops if top.height and top.visible == "visible"] or tops
        top = max(filled, key=lambda sheet: sheet.total_height * sheet.width)
        if len(filled) > 1:
            notify(f"{path} has {len(filled)} sheets; only the largest, {top.name!r}, is read.")
        rows = top.to_polars().fill_null("").rows()
        header = find_header(rows, str(path))
        # Read again with types, since numbers read as text are rounded.
        sheet = book.load_sheet(top.name, header_row=header, schema_sample_rows=None)
        frame = sheet.to_polars()
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{path} cannot be read as a workbook ({reason}). Save it again."
        ) from error
    frame.columns = column_names(rows[header], str(path))
    return without_blank_rows(frame)[choose(frame.columns)]


def _without_leftovers(frame: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Drop columns with neither name nor content, and headers left by joining files."""
    frame = pl.DataFrame(
        [
            column
            for column in frame
            if not column.name.startswith(UNNAMED) or as_text(column).count()
        ]
    )
    if frame.width < 2 or any(dtype != pl.String for dtype in frame.dtypes):
        return frame
    is_header = np.ones(frame.height, dtype=bool)
    for column in frame:
        if is_header.any() and not column.name.startswith(UNNAMED):
            is_header &= column.eq_missing(column.name).to_numpy()
    if not is_header.any() or is_header.all():
        return frame
    notify(f"{path} repeats its header {is_header.sum()} time(s); those rows are skipped.")
    return frame.filter(~is_header)


_READERS = {
    **dict.fromkeys(PARQUET_SUFFIXES, _read_parquet),
    **dict.fromkeys(JSON_SUFFIXES, _read_json_lines),
    **dict.fromkeys(WORKBOOK_SUFFIXES, _read_workbook),
}
