"""CSV and its relatives: polars reads the regular files, and the `csv` module the rest."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from statistics import multimode
from typing import Any

import polars as pl

from lindley.core.errors import InputError
from lindley.datasets._decoding import read_utf8
from lindley.datasets._header import ROWS_EXAMINED, column_names, extent, find_header

# A tie goes to the first: commas also occur inside numbers and texts.
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_LONGEST_CELL = 2**31 - 1
_QUOTED = r'^"(?:[^"]|"")*"$'


def read_delimited(path: Path, choose: Callable[[list[str]], list[str]]) -> pl.DataFrame:
    """The columns that `choose` takes from the header's names, as text, without blank rows."""
    content = read_utf8(path)
    with _long_cells():
        separator = _find_separator(content)
        quoted = separator != "\t" or not _has_only_full_lines(content)
        reader = _reader(content, separator, quoted=quoted)
        sample = [(row, reader.line_num) for row in islice(reader, ROWS_EXAMINED)]
        header, lines_to_data = sample[find_header([row for row, _ in sample], str(path))]
        names = column_names(header if quoted else _unquote_cells(header), str(path))
        chosen = choose(names)
        # polars would take a quote that follows a space for part of the cell.
        if not (quoted and _has_spaced_quotes(content, separator)):
            with suppress(pl.exceptions.PolarsError):
                cells = _scan(content, separator, names, lines_to_data, quoted=quoted)
                return _filled_rows(cells, chosen)
        rows = _irregular_rows(content, separator, len(names), lines_to_data, path)
        cells = pl.LazyFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")
        return _filled_rows(cells, chosen)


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


def _find_separator(content: bytes) -> str:
    """The separator that cuts the most rows into the same number of cells, header included."""

    def regularity(separator: str) -> float:
        widths = [len(row) for row in _first_rows(content, separator)]
        if max(widths, default=0) < 2:
            return 0
        usual = max(multimode(widths))
        if widths[0] > 1 and widths[0] >= usual:  # rows typed by hand may omit blank last cells
            short = sum(1 < width < widths[0] for width in widths)
            return max(widths.count(widths[0]) + 0.9 * short, 0.5) / len(widths)
        share = widths.count(usual) / len(widths)
        has_header = widths[0] > 1 or all(
            width == usual for width in widths[widths.index(usual) :][:5]
        )
        return share if usual > 1 and has_header else 0

    scores = {separator: regularity(separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else _NO_SEPARATOR


def _has_only_full_lines(content: bytes) -> bool:
    """Whether no cell spans tabs or lines, so that a stray quote must not swallow any."""
    if b'"' not in content:
        return False
    return len({line.count(b"\t") for line in io.BytesIO(content) if line.strip()}) == 1


def _has_spaced_quotes(content: bytes, separator: str) -> bool:
    return _first_rows(content, separator) != _first_rows(
        content, separator, skipinitialspace=False
    )


def _unquote(cell: pl.Expr) -> pl.Expr:
    inside = cell.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
    return pl.when(cell.str.contains(_QUOTED)).then(inside).otherwise(cell).name.keep()


def _unquote_cells(row: list[str]) -> list[str]:
    return pl.DataFrame({"cell": row}).select(_unquote(pl.col("cell"))).to_series().to_list()


def _scan(
    content: bytes, separator: str, names: list[str], skipped: int, *, quoted: bool
) -> pl.LazyFrame:
    # The header's last line is the one that polars skips as a header.
    cells = pl.scan_csv(
        content,
        separator=separator,
        quote_char='"' if quoted else None,
        has_header=False,
        skip_lines=skipped,
        schema=dict.fromkeys(names, pl.String),
    )
    return cells if quoted else cells.select(_unquote(pl.all()))


def _irregular_rows(
    content: bytes, separator: str, width: int, skipped: int, path: Path
) -> list[list[str]]:
    reader = _reader(
        content.split(b"\n", skipped)[-1] if content.count(b"\n") >= skipped else b"",
        separator,
        strict=True,
    )
    rows, line = [], skipped + 1
    try:
        for row in reader:
            if extent(row) > width:
                raise InputError(
                    f"{path}, line {line}: {extent(row)} cells, but the header has {width}. "
                    f"Put quotes around a cell that holds {separator!r}."
                )
            rows.append(row[:width] + [""] * (width - len(row)))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell does not end where it should. Put quotes around "
            'the whole cell, and write each quote inside it as "".'
        ) from error
    return rows


def _filled_rows(cells: pl.LazyFrame, chosen: list[str]) -> pl.DataFrame:
    is_filled = pl.any_horizontal(pl.all().str.strip_chars() != "")
    return cells.filter(is_filled).select(pl.selectors.by_name(chosen)).collect(engine="streaming")
