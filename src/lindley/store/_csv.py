"""CSV files in which text stays text when a spreadsheet opens them."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from lindley.core.files import atomic
from lindley.core.formulas import guarded_csv

_CELLS_AT_ONCE = 1_000_000


def write_csv(table: pl.DataFrame, path: Path, *, for_spreadsheet: bool = False) -> None:
    """Write `table` whole, with a quote before any text that would be read as a formula.

    Args:
        table: What to write.
        path: Where to write it.
        for_spreadsheet: Start with a byte-order mark if any text needs one, since Excel
            otherwise misreads UTF-8.
    """
    with atomic(path) as scratch, scratch.open("wb") as file:
        if for_spreadsheet and not _is_ascii(table):
            file.write(codecs.BOM_UTF8)
        for piece in _pieces(table):
            file.write(piece.encode())


def csv_text(table: pl.DataFrame) -> str:
    """What `write_csv` writes."""
    return "".join(_pieces(table))


def _pieces(table: pl.DataFrame) -> Iterator[str]:
    """The header, which may hold the user's names, and then a few rows at a time."""
    yield guarded_csv(pl.DataFrame([table.columns], orient="row"))
    yield from map(guarded_csv, table.iter_slices(_CELLS_AT_ONCE // table.width + 1))


def _is_ascii(table: pl.DataFrame) -> bool:
    texts = [pl.Series(table.columns), *table.select(pl.col(pl.String))]
    return not any(each.str.contains("[[:^ascii:]]").any() for each in texts)
