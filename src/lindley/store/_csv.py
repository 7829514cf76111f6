"""CSV files in which text stays text when a spreadsheet opens them."""

from pathlib import Path

import polars as pl

from lindley.core.files import atomic

# Quotes that already lead the text are matched too, so that adding one can be undone.
_FORMULA = r"'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"


def write_csv(table: pl.DataFrame, path: Path, *, for_spreadsheet: bool = False) -> None:
    """Write `table` whole, with a quote before any text that would be read as a formula.

    Args:
        table: What to write.
        path: Where to write it.
        for_spreadsheet: Start with a byte-order mark if any text needs one, since Excel
            otherwise misreads UTF-8.
    """
    text = pl.col(pl.String)
    is_formula = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NUMBER)
    guarded = table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
    content = guarded.write_csv()
    encoding = "utf-8-sig" if for_spreadsheet and not content.isascii() else "utf-8"
    with atomic(path) as scratch:
        scratch.write_bytes(content.encode(encoding))


def restore_text(table: pl.DataFrame) -> pl.DataFrame:
    """Remove the quotes that `write_csv` added."""
    return table.with_columns(pl.col(pl.String).str.replace(f"^'({_FORMULA})", "${1}"))
