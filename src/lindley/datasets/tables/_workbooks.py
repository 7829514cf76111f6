"""Excel and OpenDocument workbooks."""

import logging
import re
import zipfile
import zlib
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify, require_extra
from lindley.core.files import atomic
from lindley.core.limits import require_memory, require_unpackable
from lindley.datasets.tables._cells import as_text, blank_rows, find_column
from lindley.datasets.tables._header import ROWS_EXAMINED, find_head, header_rows, notice_skipped

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

_REMEDY = "Save the sheet as CSV or Parquet."
_BYTES_A_CELL = 32
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^<>/]*>')
_ERROR_CELL = re.compile(rb'<c r="([A-Z]+[0-9]+)"[^<>/]* t="e"[^<>/]*>.*?<v>([^<]*)</v>', re.DOTALL)

# fastexcel logs each blank column, which the printed layout already names.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def read_workbook(
    path: Path, sheet: str | None, asked: Collection[str], *, no_header: bool
) -> pl.DataFrame:
    """The data rows of `sheet`, or of the largest one, in the types of their cells."""
    require_extra("excel", "Reading a workbook", "fastexcel")
    import fastexcel

    try:
        errors = _examine(path) if zipfile.is_zipfile(path) else {}
        book = fastexcel.read_excel(path)
        sheet = sheet and find_column(sheet, book.sheet_names, "sheet")
        top = _top(book, sheet) if sheet else _largest(book, path)
        rows = top.to_polars().fill_null("").rows()
        head = find_head(rows, str(path), asked, no_header=no_header, is_list=False)
        frame = _typed_rows(book, top.name, head.first)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"{path} cannot be read as a workbook ({reason}). Save it again."
        ) from error
    if found := errors.get(f"xl/worksheets/sheet{book.sheet_names.index(top.name) + 1}.xml"):
        cell, shown = (each.decode(errors="replace") for each in found[0])
        others = f" So are {len(found) - 1:,} more such cell(s)." if len(found) > 1 else ""
        notify(
            f"Cell {cell} of {path} holds the error {shown[:20]!r}, and is read as a blank."
            f"{others} Correct the formula, or empty the cell."
        )
    frame.columns = head.names
    gaps = blank_rows(frame if frame.width > 1 else frame.clear())
    above = [(at + 1, " ".join(rows[at])) for at in range(head.first) if at != head.header]
    notice_skipped(above + [(head.first + row + 1, "") for row in gaps.tolist()], str(path))
    return frame.filter(~np.isin(np.arange(len(frame)), gaps))


def write_workbook(table: pl.DataFrame, path: Path, sheet_name: str | None) -> None:
    """Write `table` whole, with each text as a text: never as a formula or a link."""
    import xlsxwriter  # type: ignore[import-untyped]

    options = {"nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with atomic(path) as scratch, xlsxwriter.Workbook(scratch, options) as book:
        sheet = book.add_worksheet(sheet_name)
        sheet.add_write_handler(str, type(sheet).write_string)
        # polars would write an Excel table, which silently vanishes if it has columns `t` and `T`.
        for number, row in enumerate([*header_rows(table), *table.iter_rows()]):
            sheet.write_row(number, 0, row)


def _typed_rows(book: "ExcelReader", name: str, start: int) -> pl.DataFrame:
    """Read with types, since numbers read as text are rounded."""
    below = partial(book.load_sheet, name, header_row=None, skip_rows=start)
    typed = below(schema_sample_rows=None).to_polars()
    texts, numbers = (below(dtypes=kind).to_polars() for kind in ("string", "float"))
    columns = []
    for column, text, exact in zip(typed, texts, numbers, strict=True):
        # Among numbers, a word such as `NA` becomes a blank, and any other makes them all text.
        is_whole = column.dtype != pl.String and column.count() >= text.count()
        is_rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        mended = as_text(exact).zip_with(is_rounded, text)
        columns.append(column if is_whole else mended)
    return pl.DataFrame(columns)


def _top(book: "ExcelReader", name: str) -> "ExcelSheet":
    return book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=ROWS_EXAMINED, dtypes="string"
    )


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


def _examine(path: Path) -> dict[str, list[tuple[bytes, bytes]]]:
    """Refuse too large a file, and find each sheet's failed formulas, which its reader hides."""
    errors = {}
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        require_unpackable(unpacked, path, _REMEDY)
        require_memory(3 * unpacked, f"Reading {path}", _REMEDY)
        for name in [each for each in archive.namelist() if each.startswith("xl/worksheets/")]:
            _check_span(sheet := archive.read(name), path)
            errors[name] = _ERROR_CELL.findall(sheet)
    return errors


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
