"""Excel and OpenDocument workbooks."""

import logging
import re
import zipfile
import zlib
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from lindley.core.errors import InputError, notify, require_extra, unknown_name
from lindley.core.files import atomic
from lindley.core.limits import require_memory, require_unpackable
from lindley.datasets.tables._cells import as_text, columns_named, without_blank_rows
from lindley.datasets.tables._first_row import is_header
from lindley.datasets.tables._header import (
    ROWS_EXAMINED,
    column_names,
    find_start,
    header_rows,
    numbered,
)
from lindley.datasets.tables._sheet_errors import notice_errors

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

_REMEDY = "Save the sheet as CSV or Parquet."
_BYTES_A_CELL = 32
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^<>/]*>')

# It reports each blank column, which is ours to tell.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def read_workbook(
    path: Path, sheet: str | None, *, no_header: bool, names: Collection[str]
) -> pl.DataFrame:
    """The data rows of `sheet`, or of the largest one, in the types of their cells."""
    require_extra("excel", "Reading a workbook", "fastexcel")
    import fastexcel

    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
        book = fastexcel.read_excel(path)
        top = _largest(book, path) if sheet is None else _top(book, _find_sheet(sheet, book))
        rows = top.to_polars().fill_null("").rows()
        start = find_start(rows, str(path), no_header=no_header)
        header = rows[start]
        if no_header or not is_header(header, rows[start + 1 :], str(path), names=names):
            header = tuple(numbered(len(header)))
        else:
            start += 1
        frame = _typed_rows(book, top.name, start)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{path} cannot be read as a workbook ({reason}). Save it again."
        ) from error
    notice_errors(path, top.name)
    frame.columns = column_names(header, str(path))
    return without_blank_rows(frame)


def write_workbook(table: pl.DataFrame, path: Path, sheet_name: str | None) -> None:
    """Write `table` whole, with each text as a text: never as a formula or a link."""
    import xlsxwriter  # type: ignore[import-untyped]

    options = {"nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with atomic(path) as scratch, xlsxwriter.Workbook(scratch, options) as book:
        sheet = book.add_worksheet(sheet_name)
        sheet.add_write_handler(str, type(sheet).write_string)
        # Plain cells: an Excel table with the columns `t` and `T` would be left out in silence.
        for number, row in enumerate([*header_rows(table), *table.iter_rows()]):
            sheet.write_row(number, 0, row)


def _typed_rows(book: "ExcelReader", name: str, start: int) -> pl.DataFrame:
    """Read with types, since numbers read as text are rounded."""
    below = partial(book.load_sheet, name, header_row=None, skip_rows=start)
    typed, texts = below(schema_sample_rows=None).to_polars(), below(dtypes="string").to_polars()
    # Among numbers, the reader takes words such as `NA` for blanks.
    return pl.DataFrame(
        [
            column if column.count() >= text.count() else as_text(column).fill_null(text)
            for column, text in zip(typed, texts, strict=True)
        ]
    )


def _top(book: "ExcelReader", name: str) -> "ExcelSheet":
    return book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=ROWS_EXAMINED, dtypes="string"
    )


def _find_sheet(name: str, book: "ExcelReader") -> str:
    if len(found := columns_named(name, book.sheet_names)) != 1:
        raise unknown_name("sheet", name, book.sheet_names)
    return found[0]


def _largest(book: "ExcelReader", path: Path) -> "ExcelSheet":
    tops = [_top(book, name) for name in book.sheet_names]
    filled = [top for top in tops if top.height and top.visible == "visible"] or tops
    top = max(filled, key=lambda sheet: sheet.total_height * sheet.width)
    if len(filled) > 1:
        notify(
            f"{path} has {len(filled)} sheets; only the largest, {top.name!r}, is read. For the "
            "data, --sheet names another."
        )
    return top


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        require_unpackable(unpacked, path, _REMEDY)
        require_memory(3 * unpacked, f"Reading {path}", _REMEDY)
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                _check_span(archive.read(name), path)


def _check_span(sheet: bytes, path: Path) -> None:
    """The reader makes room for every cell up to the last filled one, and aborts if it cannot."""
    letters, n_rows = {b"A"}, 1
    for cell in _FILLED_CELL.finditer(sheet):
        letters.add(cell[1])
        n_rows = max(n_rows, int(cell[2]))
    last = max(letters, key=lambda name: (len(name), name)).decode()
    n_columns = sum(26**place * (ord(letter) - 64) for place, letter in enumerate(reversed(last)))
    require_memory(
        _BYTES_A_CELL * n_rows * n_columns,
        f"Reading {path}, whose cells reach to {last}{n_rows},",
        "Delete any stray cells far from the table.",
    )
