"""CSV and its relatives: polars reads the regular files, and the `csv` module the rest."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import polars as pl

from lindley.core.errors import InputError
from lindley.core.formulas import FORMULA_START, is_formula, restore_text
from lindley.core.limits import require_memory
from lindley.datasets._decoding import suffix_of
from lindley.datasets.tables._cells import without_blank_rows
from lindley.datasets.tables._first_row import (
    NUMBER,
    ROWS_COMPARED,
    is_header,
    is_sentence,
    is_usual_name,
)
from lindley.datasets.tables._header import (
    ROWS_EXAMINED,
    column_names,
    extent,
    find_start,
    numbered,
)

# A tie goes to the first: commas also occur inside numbers and texts.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_SHORT_ROW_WEIGHT = 0.9
_MOST = 0.8
_ROWS_THAT_SHOW_A_TABLE = 5
_LONGEST_CELL = 2**31 - 1
_BYTES_A_CELL, _BYTES_A_COLUMN = 40, 6000
_CELLS_COMPARED = 50_000
_POINTED = re.compile(rb"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_GUARDED = re.compile(f"'{FORMULA_START}".encode())
_QUOTED = r'^"(?:[^"]|"")*"$'


def read_delimited(
    content: bytes, path: Path, *, no_header: bool, names: Collection[str]
) -> pl.DataFrame:
    """The data rows as text, without blank ones."""
    with _long_cells():
        cells = without_blank_rows(_cells(content, path, no_header, names))
    return _without_guards(cells) if _GUARDED.search(content) else cells


def _cells(content: bytes, path: Path, no_header: bool, asked: Collection[str]) -> pl.DataFrame:
    separator = find_separator(content) or _NO_SEPARATOR
    if separator in (_NO_SEPARATOR, "\t") and _is_aligned_numbers(content):
        content = b"\n".join(b"\t".join(line.split()) for line in io.BytesIO(content))
        separator = "\t"
    is_list = separator == _NO_SEPARATOR and suffix_of(path) != ".csv"
    quoted = not is_list and (separator != "\t" or not _has_only_full_lines(content))
    reader = _reader(content, separator, quoted=quoted)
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
    if not (quoted and _has_spaced_quotes(content, separator)):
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


def _is_aligned_numbers(content: bytes) -> bool:
    """Whether spaces separate columns of numbers, as `numpy.savetxt` writes them."""
    lines = [line for line in islice(io.BytesIO(content), ROWS_EXAMINED) if line.strip()]
    return (
        len({len(line.split()) for line in lines}) == 1
        and any(b" " in line.strip() or b"\t\t" in line for line in lines)
        and all(_POINTED.fullmatch(cell) for line in lines for cell in line.split())
    )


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
        scores = {separator: _score(content, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _score(content: bytes, separator: str) -> float:
    # A quote that is never closed would hide the tabs of every line after it.
    readings = (True, False) if separator == "\t" else (True,)
    samples = [_first_rows(content, separator, quoted=quoted) for quoted in readings]
    if separator != "\t" and _is_punctuation(content, separator, samples[0]):
        return 0
    return max(_regularity([len(row) for row in rows]) for rows in samples)


def _is_punctuation(content: bytes, separator: str, rows: list[list[str]]) -> bool:
    """Whether the lines are running text, in which the separator comes and goes."""
    split = [row for row in rows if len(row) > 1]
    cells = [cell for row in split for cell in row]
    if (
        len({len(row) for row in rows}) < 2
        or any(map(is_usual_name, split[0]))
        or sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells) / 4
    ):
        return False
    text = b"".join(islice(io.BytesIO(content), ROWS_EXAMINED)).decode()
    is_spaced = (
        text.count(f"{separator} ") >= _MOST * text.count(separator) and f'"{separator}' not in text
    )
    is_rare = 2 * len(split) <= len(rows) and any(map(is_sentence, split[0]))
    return is_rare or (is_spaced and any(is_sentence(" ".join(row)) for row in split))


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
    reader = _reader(data, separator, quoted=quoted, strict=True)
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
