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

    `for_spreadsheet` adds a byte-order mark where Excel would misread the text without one.
    """
    with atomic(path) as scratch, scratch.open("wb") as file:
        if for_spreadsheet and not _is_ascii(table):
            file.write(codecs.BOM_UTF8)
        file.writelines(map(str.encode, _blocks(table)))


def csv_text(table: pl.DataFrame) -> str:
    """What `write_csv` writes."""
    return "".join(_blocks(table))


def _blocks(table: pl.DataFrame) -> Iterator[str]:
    """The header, which may hold the user's names, and then a few rows at a time."""
    yield guarded_csv(pl.DataFrame([table.columns], orient="row"))
    yield from map(guarded_csv, table.iter_slices(_CELLS_AT_ONCE // table.width + 1))


def _is_ascii(table: pl.DataFrame) -> bool:
    texts = [pl.Series(table.columns), *table.select(pl.col(pl.String))]
    return not any(each.str.contains("[[:^ascii:]]").any() for each in texts)
