"""CSV and its relatives. Every line is a row, the header, or named as skipped."""

import csv
import io
import re
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.core.formulas import FORMULA_START, is_formula, restore_text
from lindley.datasets._decoding import suffix_of
from lindley.datasets.tables._cells import as_text, blank_rows, require_room, row_named
from lindley.datasets.tables._dialect import (
    INNER_RETURN,
    NO_SEPARATOR,
    are_quotes_regular,
    may_quotes_join,
    row_reader,
)
from lindley.datasets.tables._header import (
    NUMBER,
    ROWS_EXAMINED,
    UNNAMED_COLUMN,
    extent,
    find_head,
    notice_skipped,
)
from lindley.datasets.tables._numbers import as_plain_numbers

_BYTES_A_CELL, _BYTES_A_COLUMN = 40, 6000
_BYTES_A_PYTHON_CELL = 120
_ROWS_COMPARED, _CELLS_COMPARED = 1000, 50_000
# Only an apostrophe that may start a cell counts. One that ends a cell often comes before a tab.
_GUARDED = re.compile(rf"""'(?<![^\s,;|"]'){FORMULA_START}""".encode())
_QUOTED = r'^"((?:[^"]|"")*)"$'


def read_delimited(
    content: bytes, path: Path, separator: str, asked: Collection[str], *, no_header: bool
) -> pl.DataFrame:
    """The rows as text. `asked` are the columns that the user has named."""
    if separator == " ":
        content = b"\n".join(b"\t".join(line.split()) for line in io.BytesIO(content))
        separator = "\t"
    quoted = may_quotes_join(content, separator, path)
    is_list = separator == NO_SEPARATOR and suffix_of(path) not in (".csv", ".tsv", ".tab")
    # The lines of row i are those from ends[i] to ends[i + 1].
    top, ends = [], [0]
    with row_reader(content, separator, quoted=quoted, strict=False) as reader:
        for row in islice(reader, _ROWS_COMPARED):
            top.append(row if quoted else [re.sub(_QUOTED, r"\1", cell) for cell in row])
            ends.append(reader.line_num)
            if len(top) >= ROWS_EXAMINED and len(top) * len(row) > _CELLS_COMPARED:
                break
    head = find_head(top, str(path), asked, no_header=no_header, is_list=is_list)
    cells = _cells(content, path, separator, head.names, ends[head.first], quoted=quoted)
    if not quoted:  # Quotes join no lines here, but those around a whole cell are still removed.
        inside = pl.all().str.extract(_QUOTED).str.replace_all('""', '"', literal=True)
        cells = cells.select(inside.fill_null(pl.all()))
    skipped = [(ends[at] + 1, " ".join(top[at])) for at in range(head.first) if at != head.header]

    is_skipped = np.zeros(len(cells), dtype=bool)
    if len(doubtful := np.r_[blank_rows(cells), _repeated_headers(cells)]):
        lines = content.split(b"\n")
        n_breaks = cells.select(pl.sum_horizontal(pl.all().str.count_matches("\n"))).to_series()
        starts = ends[head.first] + np.r_[0, np.cumsum(n_breaks.to_numpy() + 1)]
        texts = {row: b"".join(lines[starts[row] : starts[row + 1]]).decode() for row in doubtful}
        is_skipped[doubtful] = True
        is_skipped[[] if is_list else _empty_examples(cells, texts, separator)] = False
        skipped += [(starts[row] + 1, text) for row, text in texts.items() if is_skipped[row]]
        cells = cells.filter(~is_skipped)
    notice_skipped(skipped, str(path))
    if b'"' in content:
        _notice_joined(cells, separator, path)
    return _without_guards(cells) if _GUARDED.search(content) else cells


def _cells(
    content: bytes, path: Path, separator: str, names: list[str], skipped: int, *, quoted: bool
) -> pl.DataFrame:
    """The rows below the `skipped` lines, blank ones too. The csv module reads irregular files."""
    n_lines, schema = content.count(b"\n"), dict.fromkeys(names, pl.String)
    require_room(n_lines, len(names), _BYTES_A_CELL + _BYTES_A_COLUMN / max(n_lines, 1), path)
    if not (quoted and b'"' in content) or are_quotes_regular(content, separator):
        # polars raises an OSError if it takes a header such as `x^2` for compressed data.
        with suppress(pl.exceptions.PolarsError, OSError):
            return pl.read_csv(
                content,
                separator=separator,
                quote_char='"' if quoted else None,
                has_header=False,
                skip_lines=skipped,
                schema=schema,
            )
    require_room(n_lines, len(names), _BYTES_A_PYTHON_CELL, path)
    rows, line, width = [], skipped + 1, len(names)
    below = b"".join(islice(io.BytesIO(content), skipped, None))
    try:
        with row_reader(below, separator, quoted=quoted, strict=True) as reader:
            for row in reader:
                if extent(row) > width:
                    raise InputError(
                        f"{path}, line {line}: {extent(row)} cells, but the table has {width}. Put "
                        f"quotes around a cell that holds {separator!r}, and name every column."
                    )
                rows.append(row[:width] + [""] * (width - len(row)))
                line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {line}: a quoted cell does not end where it should. Put quotes around "
            'the whole cell, and write each quote inside it as "".'
        ) from error
    cells = pl.DataFrame(rows, schema=schema, orient="row")
    return cells.select(pl.all().str.replace_all(INNER_RETURN, "\r").replace("", None))


def _notice_joined(cells: pl.DataFrame, separator: str, path: Path) -> None:
    """Point out where the lines that quotes have joined would all be whole rows too."""
    n_breaks = pl.all().str.count_matches("\n", literal=True)
    n_separators = pl.all().str.count_matches(separator, literal=True)
    is_odd = (n_breaks > 0) & (n_separators != n_breaks * (cells.width - 1))
    rows = cells.select(pl.arg_where(pl.any_horizontal(pl.all().str.contains("\n")))).to_series()
    if len(rows) and not any(cells[rows].select(is_odd.any()).row(0)):
        notify(
            f"In {path}, quotes join several lines in a cell, first in row {row_named(rows[0])}. "
            'If each line is a row, quote its text, and write a " in it as "".'
        )


def _repeated_headers(cells: pl.DataFrame) -> Ints:
    """The rows that joining files leaves. A row of numbers is data, even if they are names too."""
    named = [column for column in cells if not column.name.startswith(UNNAMED_COLUMN)]
    are_numbers = all(NUMBER.fullmatch(column.name) for column in named)
    rows = np.arange(0 if are_numbers or cells.width == 1 else cells.height)
    for column in named:
        if len(rows):
            rows = rows[column.gather(rows).eq_missing(column.name).to_numpy()]
    return rows


def _empty_examples(cells: pl.DataFrame, lines: dict[int, str], separator: str) -> list[int]:
    """Of those `lines`, by row, the ones that are examples with empty cells, and no mere gaps.

    Such a line has all its separators. Spreadsheets write gaps in the same way, so it must also
    agree with the other rows: it is a gap where these all have a number, and at the end of the
    file where they all have anything.
    """
    blank = blank_rows(cells)
    rows = [row for row in blank.tolist() if lines[row].count(separator) >= cells.width - 1]
    if not rows:
        return []
    others = cells.filter(is_other := ~np.isin(np.arange(len(cells)), blank))
    complete = [text for text in map(as_text, others) if not text.has_nulls()]
    if cells.width > 1 and any(as_plain_numbers(text) is not None for text in complete):
        return []
    last = np.flatnonzero(is_other).max(initial=-1)
    return [row for row in rows if row < last or '"' in lines[row] or not complete]


def _without_guards(cells: pl.DataFrame) -> pl.DataFrame:
    """Undo `guard_text`. If any formula lacks its quote, those of the others are the user's own."""
    is_bare = is_formula(pl.all()) & ~pl.all().str.starts_with("'")
    if any(cells.select(is_bare.any()).row(0)):
        return cells
    names = restore_text(pl.DataFrame({"name": cells.columns})).to_series()
    return restore_text(cells).rename(dict(zip(cells.columns, names, strict=True)))
