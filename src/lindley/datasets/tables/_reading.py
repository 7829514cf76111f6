"""The one way in for tables, whatever their format."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from lindley.core.errors import InputError
from lindley.datasets._decoding import check_line_lengths, read_utf8, suffix_of, text_lines
from lindley.datasets._layout import Layout
from lindley.datasets._options import DataOptions
from lindley.datasets.tables._arff import read_arff
from lindley.datasets.tables._cells import as_text, require_room
from lindley.datasets.tables._delimited import read_delimited
from lindley.datasets.tables._dialect import NO_SEPARATOR, find_separator
from lindley.datasets.tables._fasttext import is_fasttext, read_fasttext
from lindley.datasets.tables._frames import from_frame, is_frame
from lindley.datasets.tables._header import ROWS_EXAMINED, UNNAMED_COLUMN, column_names
from lindley.datasets.tables._json import read_json
from lindley.datasets.tables._workbooks import read_workbook

PARQUET_SUFFIXES = (".parquet", ".pq")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".train", ".valid", ".dev", ".test", ".ft"),
    *(".arff", *PARQUET_SUFFIXES, *JSON_SUFFIXES, *WORKBOOK_SUFFIXES),
)

_MEMORY_FOR_A_BYTE, _BYTES_A_CELL = 8, 16


class Cells(NamedTuple):
    """A table's rows; and how they were written, where they come from a text file."""

    table: pl.DataFrame
    encoding: str | None = None
    separator: str | None = None


def read_table(source: Any) -> pl.DataFrame:
    """`read_frame`, with every cell as trimmed text and a blank as null."""
    return pl.DataFrame([as_text(column, warn=True) for column in read_frame(source)])


def read_frame(
    source: Any, sheet: str | None = None, *, no_header: bool = False, names: Collection[str] = ()
) -> pl.DataFrame:
    """The rows of a table's file or of a data frame. `names` are columns that it is to have."""
    return read_cells(source, {"sheet": sheet, "no_header": no_header, "ignore": [*names]}).table


def read_cells(source: Any, options: DataOptions, like: Layout | None = None) -> Cells:
    """A table's rows, in the types that its format has, under trimmed names.

    A row with a name from `options` or from the layout `like` is the header, and a column of
    objects with such a name is not split into its keys.
    """
    asked = [*(field.name for field in like.fields), like.label or "label"] if like else []
    for each in map(options.get, ("label", "id", "group", "split", "ignore", "text", "span")):
        names = each if isinstance(each, list | tuple) else [each, *str(each).split(",")]
        asked += [] if each is None else map(str, names)
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if options.get("sheet") is not None and not (path and suffix_of(path) in WORKBOOK_SUFFIXES):
        raise InputError("--sheet applies only to workbooks; leave it out.")
    if is_frame(source):
        return Cells(from_frame(source, asked))
    if path is None:
        raise InputError(f"Expected a table's path or a data frame, not {type(source).__name__}.")
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}; give the path of a table.")
    try:
        cells = _read_file(path, options, asked, like)
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"{path} cannot be read as a table ({reason}). Save it again.") from error
    # A separator at the end of each line makes a column with neither name nor content.
    kept = (c for c in cells.table if not c.name.startswith(UNNAMED_COLUMN) or as_text(c).count())
    return cells._replace(table=pl.DataFrame(kept))


def _read_file(path: Path, options: DataOptions, asked: list[str], like: Layout | None) -> Cells:
    suffix, stated = suffix_of(path), options.get("no_header")
    no_header = bool(like and like.no_header) if stated is None else stated
    if suffix in WORKBOOK_SUFFIXES:
        return Cells(read_workbook(path, options.get("sheet"), asked, no_header=no_header))
    if suffix in PARQUET_SUFFIXES:
        return Cells(from_frame(read_parquet(path), asked))
    usual = like.encoding if like else None
    content, encoding = read_utf8(path, _MEMORY_FOR_A_BYTE, options.get("encoding"), usual)
    if suffix in JSON_SUFFIXES:
        return Cells(read_json(content, path, asked), encoding)
    if suffix == ".arff":
        return Cells(read_arff(text_lines(content, path), path), encoding)
    check_line_lengths(content, path)
    if is_fasttext(content):
        return Cells(read_fasttext(text_lines(content, path)), encoding)
    separator = find_separator(content, path, asked, like)
    table = read_delimited(content, path, separator, asked, no_header=no_header)
    return Cells(table, encoding, None if separator == NO_SEPARATOR else separator)


def read_parquet(path: Path) -> pl.DataFrame:
    """The file's table as it is stored, if it fits into memory."""
    table = pl.scan_parquet(path, glob=False)
    names = column_names(table.collect_schema().names(), str(path))
    n_rows, top = table.select(pl.len()).collect().item(), table.head(ROWS_EXAMINED).collect()
    top = top.with_columns((pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String))
    bytes_a_cell = max(2 * top.estimated_size() / max(top.height * top.width, 1), _BYTES_A_CELL)
    require_room(n_rows, len(names), bytes_a_cell, path)
    frame = table.collect()
    frame.columns = names
    return frame
