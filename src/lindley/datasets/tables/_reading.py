"""The one way in for tables, whatever their format."""

import json
import os
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.limits import require_memory
from lindley.datasets._decoding import check_line_lengths, read_utf8, suffix_of
from lindley.datasets.tables._cells import as_text, series_of
from lindley.datasets.tables._delimited import read_delimited
from lindley.datasets.tables._header import ROWS_EXAMINED, UNNAMED, column_names
from lindley.datasets.tables._workbooks import read_workbook

PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".tab",
    ".txt",
    ".data",
    ".dat",
    ".train",
    ".valid",
    ".dev",
    ".test",
    *PARQUET_SUFFIXES,
    *JSON_SUFFIXES,
    *WORKBOOK_SUFFIXES,
)

_MEMORY_FOR_A_JSON_BYTE = 8
_BYTES_A_CELL = 16


def read_table(source: Any) -> pl.DataFrame:
    """`read_frame`, with every cell as trimmed text and a blank as null."""
    return pl.DataFrame([as_text(column, warn=True) for column in read_frame(source)])


def read_frame(
    source: Any, sheet: str | None = None, *, no_header: bool = False, names: Collection[str] = ()
) -> pl.DataFrame:
    """A table's data rows, in the types that its format has, under trimmed names.

    Args:
        source: A CSV, TSV, Parquet, JSONL or Excel file, or a polars or pandas frame.
        sheet: The sheet of a workbook; by default the largest.
        no_header: The first row is data, even if it looks like a header. Columns without a header
            are named `1`, `2` and so on.
        names: The columns that the user has asked for. A first row with one of them is a header.
    """
    is_workbook = (
        isinstance(source, str | os.PathLike) and suffix_of(Path(source)) in WORKBOOK_SUFFIXES
    )
    if sheet is not None and not is_workbook:
        raise InputError("--sheet applies only to workbooks; leave it out.")
    if is_frame(source):
        return _from_frame(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a table's path or a data frame, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}; give the path of a table.")
    try:
        if is_workbook:
            frame = read_workbook(path, sheet, no_header=no_header, names=names)
        elif reader := _READERS.get(suffix_of(path)):
            frame = reader(path)
        else:
            frame = read_delimited(path, no_header=no_header, names=names)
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


def _read_parquet(path: Path) -> pl.DataFrame:
    table = pl.scan_parquet(path, glob=False)
    names = column_names(table.collect_schema().names(), str(path))
    n_rows, top = table.select(pl.len()).collect().item(), table.head(ROWS_EXAMINED).collect()
    top = top.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
    require_memory(
        n_rows * max(2 * top.estimated_size() / max(len(top), 1), _BYTES_A_CELL * len(names)),
        f"Reading the {n_rows:,} rows of {path}",
        "Use a part of it.",
    )
    frame = table.collect()
    frame.columns = names
    return frame


def json_records(path: Path) -> Iterator[dict[str, Any]]:
    """The objects of a file that has one on each line, or one array of them."""
    content = read_utf8(path, growth=_MEMORY_FOR_A_JSON_BYTE)
    is_array = content.lstrip().startswith(b"[")
    if not is_array:
        check_line_lengths(content, path)
    for number, line in enumerate([content] if is_array else content.split(b"\n"), start=1):
        try:
            records = json.loads(line if is_array else b"[%b]" % line)
        except (ValueError, RecursionError):
            records = [None]
        if not all(isinstance(record, dict) for record in records):
            raise InputError(f"{path}, line {number}: expected one whole JSON object on each line.")
        yield from records


def _read_json_lines(path: Path) -> pl.DataFrame:
    records = list(json_records(path))
    keys = list(dict.fromkeys(key for record in records for key in record))
    names = column_names(keys, str(path))
    require_memory(
        _BYTES_A_CELL * len(records) * len(keys),
        f"Reading the {len(records):,} rows and {len(keys):,} different keys of {path}",
        "Give every row the same keys.",
    )
    return pl.DataFrame(
        [
            series_of([record.get(key) for record in records], name)
            for key, name in zip(keys, names, strict=True)
        ]
    )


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
}
