"""The one way in for tables, whatever their format."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.limits import require_memory
from lindley.datasets._decoding import check_line_lengths, read_utf8, suffix_of
from lindley.datasets.tables._arff import read_arff
from lindley.datasets.tables._cells import as_text
from lindley.datasets.tables._delimited import read_delimited
from lindley.datasets.tables._fasttext import is_fasttext, read_fasttext
from lindley.datasets.tables._first_row import notice_units
from lindley.datasets.tables._frames import from_frame
from lindley.datasets.tables._frames import is_frame as is_frame
from lindley.datasets.tables._header import ROWS_EXAMINED, UNNAMED_COLUMN, column_names
from lindley.datasets.tables._json import named_frame, read_json, without_structs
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
    ".ft",
    ".arff",
    *PARQUET_SUFFIXES,
    *JSON_SUFFIXES,
    *WORKBOOK_SUFFIXES,
)

_NAMING_OPTIONS = ("label", "id", "group", "split")
_BYTES_A_CELL = 16


def read_table(source: Any) -> pl.DataFrame:
    """`read_frame`, with every cell as trimmed text and a blank as null."""
    return pl.DataFrame([as_text(column, warn=True) for column in read_frame(source)])


def frame_for(source: Any, options: Mapping[str, Any]) -> pl.DataFrame:
    """`read_frame`, as the options of `load` ask for it."""
    names = [str(options[role]) for role in _NAMING_OPTIONS if options.get(role) is not None]
    for several in (options.get(name) or () for name in ("ignore", "text", "span")):
        names += [several, *several.split(",")] if isinstance(several, str) else map(str, several)
    return read_frame(
        source, options.get("sheet"), no_header=bool(options.get("no_header")), names=names
    )


def read_frame(
    source: Any, sheet: str | None = None, *, no_header: bool = False, names: Collection[str] = ()
) -> pl.DataFrame:
    """A table's data rows, in the types that its format has, under trimmed names.

    Args:
        source: A table's file, a polars or pandas frame, or a Hugging Face `Dataset`.
        sheet: The sheet of a workbook; by default the largest.
        no_header: The first row is data, even if it looks like a header. Columns without a header
            are named `1`, `2` and so on.
        names: The columns that the user has asked for. A first row with one of them is a header,
            and a column of objects with such a name is not split into its keys.
    """
    is_workbook = (
        isinstance(source, str | os.PathLike) and suffix_of(Path(source)) in WORKBOOK_SUFFIXES
    )
    if sheet is not None and not is_workbook:
        raise InputError("--sheet applies only to workbooks; leave it out.")
    if is_frame(source):
        return from_frame(source, names)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a table's path or a data frame, not {type(source).__name__}.")
    path = Path(source).expanduser()
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}; give the path of a table.")
    try:
        frame = _read_file(path, sheet, no_header, names)
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as a table ({reason}). Save it again.") from error
    frame = _without_leftovers(frame, path)
    notice_units(frame, str(path))
    return frame


def _read_file(
    path: Path, sheet: str | None, no_header: bool, names: Collection[str]
) -> pl.DataFrame:
    suffix = suffix_of(path)
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, sheet, no_header=no_header, names=names)
    if suffix in PARQUET_SUFFIXES:
        columns = [each for column in read_parquet(path) for each in without_structs(column, names)]
        return named_frame(columns, str(path))
    if suffix in JSON_SUFFIXES:
        return read_json(path, names)
    if suffix == ".arff":
        return read_arff(path)
    content = read_utf8(path)
    check_line_lengths(content, path)
    if is_fasttext(content):
        return read_fasttext(content)
    return read_delimited(content, path, no_header=no_header, names=names)


def read_parquet(path: Path) -> pl.DataFrame:
    """The file's table as it is stored, if it fits into memory."""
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


def _without_leftovers(frame: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Drop columns with neither name nor content, and headers left by joining files."""
    frame = pl.DataFrame(
        [
            column
            for column in frame
            if not column.name.startswith(UNNAMED_COLUMN) or as_text(column).count()
        ]
    )
    if frame.width < 2 or any(dtype != pl.String for dtype in frame.dtypes):
        return frame
    is_header = np.ones(frame.height, dtype=bool)
    for column in frame:
        if is_header.any() and not column.name.startswith(UNNAMED_COLUMN):
            is_header &= column.eq_missing(column.name).to_numpy()
    if not is_header.any() or is_header.all():
        return frame
    notify(f"{path} repeats its header {is_header.sum()} time(s); those rows are skipped.")
    return frame.filter(~is_header)
