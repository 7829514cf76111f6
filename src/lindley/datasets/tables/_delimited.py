"""CSV and its relatives: polars reads the regular files, and the `csv` module the rest."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import multimode

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.formulas import FORMULA_START, is_formula, restore_text
from lindley.core.limits import require_memory
from lindley.datasets._decoding import suffix_of
from lindley.datasets.tables._cells import without_blank_rows
from lindley.datasets.tables._dialect import (
    find_separator,
    has_only_full_lines,
    has_spaced_quotes,
    is_aligned_numbers,
    long_cells,
    row_reader,
)
from lindley.datasets.tables._first_row import (
    ROWS_COMPARED,
    is_header,
)
from lindley.datasets.tables._header import (
    ROWS_EXAMINED,
    column_names,
    extent,
    find_start,
    numbered,
)

_NO_SEPARATOR = "\x1f"
_BYTES_A_CELL, _BYTES_A_COLUMN = 40, 6000
_CELLS_COMPARED = 50_000
_GUARDED = re.compile(f"'{FORMULA_START}".encode())
_QUOTED = r'^"(?:[^"]|"")*"$'


def read_delimited(
    content: bytes, path: Path, *, no_header: bool, names: Collection[str]
) -> pl.DataFrame:
    """The data rows as text, without blank ones."""
    with long_cells():
        cells = without_blank_rows(_cells(content, path, no_header, names))
    if b'"' in content:
        _notice_swallowed_lines(cells, path)
    return _without_guards(cells) if _GUARDED.search(content) else cells


def _cells(content: bytes, path: Path, no_header: bool, asked: Collection[str]) -> pl.DataFrame:
    separator = find_separator(content) or _NO_SEPARATOR
    if separator in (_NO_SEPARATOR, "\t") and is_aligned_numbers(content):
        content = b"\n".join(b"\t".join(line.split()) for line in io.BytesIO(content))
        separator = "\t"
    is_list = separator == _NO_SEPARATOR and suffix_of(path) != ".csv"
    quoted = not is_list and (separator != "\t" or not has_only_full_lines(content))
    reader = row_reader(content, separator, quoted=quoted)
    sample = [(row, reader.line_num) for row in _first(reader)]
    rows = [row if quoted else list(map(_unquote_cell, row)) for row, _ in sample]
    start = find_start(rows[:ROWS_EXAMINED], str(path), no_header=no_header)
    first, below = rows[start], rows[start + 1 :]
    is_plain_list = is_list and suffix_of(path) not in (".tsv", ".tab")
    if no_header or not is_header(first, below, str(path), names=asked, is_list=is_plain_list):
        width = max(multimode(len(row) for row in rows[start:] if extent(row)))
        header = numbered(max(width, extent(first)))
        skipped = sample[start - 1][1] if start else 0
    else:
        header, skipped = first, sample[start][1]
    names = column_names(header, str(path))
    n_lines = content.count(b"\n")
    require_memory(
        len(content) + (_BYTES_A_CELL * n_lines + _BYTES_A_COLUMN) * len(names),
        f"Reading the {n_lines:,} lines and {len(names):,} columns of {path}",
        "Use a part of it, or give numbers as an .npz.",
    )
    # polars would take a quote that follows a space for part of the cell.
    if not (quoted and has_spaced_quotes(content, separator)):
        # An OSError comes where it takes a header such as `x^2` for compressed data.
        with suppress(pl.exceptions.PolarsError, OSError):
            return _regular_rows(content, separator, names, skipped, quoted=quoted)
    rows = _irregular_rows(content, separator, len(names), skipped, path, quoted=quoted)
    return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")


def _first(rows: Iterator[list[str]]) -> Iterator[list[str]]:
    """The rows that show what a table is like: fewer, where they are wide."""
    n_cells = 0
    for number, row in enumerate(islice(rows, ROWS_COMPARED), start=1):
        yield row
        n_cells += len(row)
        if number >= ROWS_EXAMINED and n_cells > _CELLS_COMPARED:
            return


def _notice_swallowed_lines(cells: pl.DataFrame, path: Path) -> None:
    """Warn where stray quotes could have joined rows without upsetting the count of cells."""
    pattern = r"\n" if cells.width == 1 else r"\t.*\n|\n.*\t"
    joined = cells.select(pl.any_horizontal(pl.all().str.contains(pattern))).to_series()
    if joined.any():
        notify(
            f"In {path}, quotes join several lines into one cell, first in row "
            f"{joined.arg_true()[0]} (counting data rows from 0). If each line is a row, remove "
            "the stray quotes; a list of texts can also be saved as .txt."
        )


def _without_guards(cells: pl.DataFrame) -> pl.DataFrame:
    """Undo `guard_text`. If any formula lacks its quote, those of the others are the user's own."""
    is_bare = is_formula(pl.all()) & ~pl.all().str.starts_with("'")
    if any(cells.select(is_bare.any()).row(0)):
        return cells
    names = restore_text(pl.DataFrame({"name": cells.columns})).to_series()
    return restore_text(cells).rename(dict(zip(cells.columns, names, strict=True)))


def _unquote(cells: pl.Series) -> pl.Series:
    inside = cells.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
    return inside.zip_with(cells.str.contains(_QUOTED), cells)


def _unquote_cell(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell


def _regular_rows(
    content: bytes, separator: str, names: list[str], skipped: int, *, quoted: bool
) -> pl.DataFrame:
    cells = pl.read_csv(
        content,
        separator=separator,
        quote_char='"' if quoted else None,
        has_header=False,
        skip_lines=skipped,
        schema=dict.fromkeys(names, pl.String),
    )
    return cells if quoted else pl.DataFrame(list(map(_unquote, cells)))


def _irregular_rows(
    content: bytes, separator: str, width: int, skipped: int, path: Path, *, quoted: bool
) -> list[list[str]]:
    data = b"".join(islice(io.BytesIO(content), skipped, None))
    reader = row_reader(data, separator, quoted=quoted, strict=True)
    rows, line = [], skipped + 1
    try:
        for row in reader:
            if extent(row) > width:
                raise InputError(
                    f"{path}, line {line}: {extent(row)} cells, but the table has {width}. "
                    f"Put quotes around a cell that holds {separator!r}, and name every column."
                )
            cells = row if quoted else list(map(_unquote_cell, row))
            rows.append(cells[:width] + [""] * (width - len(row)))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell does not end where it should. Put quotes around "
            'the whole cell, and write each quote inside it as "".'
        ) from error
    return rows
