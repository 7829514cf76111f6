"""CSV and its relatives: polars reads the regular files, and the `csv` module the rest."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import polars as pl

from lindley.core.errors import InputError
from lindley.core.formulas import FORMULA_START, is_formula, restore_text
from lindley.core.limits import require_memory
from lindley.datasets._decoding import check_line_lengths, read_utf8
from lindley.datasets.tables._cells import without_blank_rows
from lindley.datasets.tables._header import ROWS_EXAMINED, column_names, extent, find_header

# A tie goes to the first: commas also occur inside numbers and texts.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_SHORT_ROW_WEIGHT = 0.9
_ROWS_THAT_SHOW_A_TABLE = 5
_LONGEST_CELL = 2**31 - 1
_BYTES_A_CELL, _BYTES_A_COLUMN = 40, 6000
_GUARDED = re.compile(f"'{FORMULA_START}".encode())
_QUOTED = r'^"(?:[^"]|"")*"$'


def read_delimited(path: Path) -> pl.DataFrame:
    """The data rows as text, without blank ones."""
    content = read_utf8(path)
    check_line_lengths(content, path)
    cells = without_blank_rows(_cells(content, path))
    return _without_guards(cells) if _GUARDED.search(content) else cells


def _cells(content: bytes, path: Path) -> pl.DataFrame:
    with _long_cells():
        separator = find_separator(content) or _NO_SEPARATOR
        quoted = separator != "\t" or not _has_only_full_lines(content)
        reader = _reader(content, separator, quoted=quoted)
        sample = [(row, reader.line_num) for row in islice(reader, ROWS_EXAMINED)]
        header, lines_to_data = sample[find_header([row for row, _ in sample], str(path))]
        names = column_names(header if quoted else list(_unquote(pl.Series(header))), str(path))
        n_lines = content.count(b"\n")
        require_memory(
            len(content) + (_BYTES_A_CELL * n_lines + _BYTES_A_COLUMN) * len(names),
            f"Reading the {n_lines:,} lines and {len(names):,} columns of {path}",
            "Use a part of it, or give numbers as an .npz.",
        )
        # polars would take a quote that follows a space for part of the cell.
        if not (quoted and _has_spaced_quotes(content, separator)):
            # An OSError comes where it takes a header such as `x^2` for compressed data.
            with suppress(pl.exceptions.PolarsError, OSError):
                return _regular_rows(content, separator, names, lines_to_data, quoted=quoted)
        rows = _irregular_rows(content, separator, len(names), lines_to_data, path)
        return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")


def _without_guards(cells: pl.DataFrame) -> pl.DataFrame:
    """Undo `guard_text`. If any formula lacks its quote, those of the others are the user's own."""
    is_bare = is_formula(pl.all()) & ~pl.all().str.starts_with("'")
    if any(cells.select(is_bare.any()).row(0)):
        return cells
    names = restore_text(pl.DataFrame({"name": cells.columns})).to_series()
    return restore_text(cells).rename(dict(zip(cells.columns, names, strict=True)))


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _reader(content: bytes, separator: str, *, quoted: bool = True, **dialect: bool) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="\n")
    return csv.reader(
        (line.replace("\r", "") for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        **{"skipinitialspace": True, **dialect},  # type: ignore[arg-type]
    )


def _first_rows(content: bytes, separator: str, **dialect: bool) -> list[list[str]]:
    rows = filter(extent, _reader(content, separator, **dialect))
    return [[cell.strip() for cell in row] for row in islice(rows, ROWS_EXAMINED)]


def find_separator(content: bytes) -> str | None:
    """The separator that makes the most regular table; None for a single column."""
    with _long_cells():
        scores = {
            separator: _regularity([len(row) for row in _first_rows(content, separator)])
            for separator in _SEPARATORS
        }
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _regularity(widths: list[int]) -> float:
    """The share of rows that fit one header; 0 if their widths suggest a single column."""
    if max(widths, default=0) < 2:
        return 0
    first, usual = widths[0], max(multimode(widths))
    if first >= max(usual, 2):  # rows typed by hand may lack their blank last cells
        short = sum(1 < width < first for width in widths)
        return (widths.count(first) + _SHORT_ROW_WEIGHT * short) / len(widths)
    below_titles = widths[widths.index(usual) :][:_ROWS_THAT_SHOW_A_TABLE]
    is_table = usual > 1 and (first > 1 or set(below_titles) == {usual})
    return widths.count(usual) / len(widths) if is_table else 0


def _has_only_full_lines(content: bytes) -> bool:
    """Whether no cell spans tabs or lines, so that a stray quote must not swallow any."""
    if b'"' not in content:
        return False
    return len({line.count(b"\t") for line in io.BytesIO(content) if line.strip()}) == 1


def _has_spaced_quotes(content: bytes, separator: str) -> bool:
    literal = _first_rows(content, separator, skipinitialspace=False)
    return literal != _first_rows(content, separator)


def _unquote(cells: pl.Series) -> pl.Series:
    inside = cells.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
    return inside.zip_with(cells.str.contains(_QUOTED), cells)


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
    content: bytes, separator: str, width: int, skipped: int, path: Path
) -> list[list[str]]:
    data = b"".join(islice(io.BytesIO(content), skipped, None))
    reader = _reader(data, separator, strict=True)
    rows, line = [], skipped + 1
    try:
        for row in reader:
            if extent(row) > width:
                raise InputError(
                    f"{path}, line {line}: {extent(row)} cells, but the header has {width}. "
                    f"Put quotes around a cell that holds {separator!r}, and name every column."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell does not end where it should. Put quotes around "
            'the whole cell, and write each quote inside it as "".'
        ) from error
    return rows
