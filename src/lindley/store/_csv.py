"""CSV files in which text stays text when a spreadsheet opens them."""

from pathlib import Path

import polars as pl

from lindley.core.files import atomic
from lindley.core.formulas import guard_text


def write_csv(table: pl.DataFrame, path: Path, *, for_spreadsheet: bool = False) -> None:
    """Write `table` whole, with a quote before any text that would be read as a formula.

    Args:
        table: What to write.
        path: Where to write it.
        for_spreadsheet: Start with a byte-order mark if any text needs one, since Excel
            otherwise misreads UTF-8.
    """
    content = csv_text(table)
    encoding = "utf-8-sig" if for_spreadsheet and not content.isascii() else "utf-8"
    with atomic(path) as scratch:
        scratch.write_bytes(content.encode(encoding))


def csv_text(table: pl.DataFrame) -> str:
    """What `write_csv` writes. The header is guarded too, since it may hold the user's names."""
    names = guard_text(pl.DataFrame({"name": table.columns}, {"name": pl.String}))["name"]
    return guard_text(table).rename(dict(zip(table.columns, names, strict=True))).write_csv()
