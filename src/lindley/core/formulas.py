"""Text in a CSV file that a spreadsheet would run as a formula, and the quote that stops it."""

import polars as pl

# Quotes that already lead the text are matched too, so that adding one can be undone.
FORMULA_START = r"'*[=+\-@\t\r]"
_NUMBER = r"^[+-]?[.,]?\d[\d.,]*([eE][+-]?\d+)?$"


def is_formula(text: pl.Expr) -> pl.Expr:
    """Whether a cell needs a quote before it."""
    return text.str.contains(f"^{FORMULA_START}") & ~text.str.contains(_NUMBER)


def guard_text(table: pl.DataFrame) -> pl.DataFrame:
    """Put a quote before any text that would be read as a formula."""
    text = pl.col(pl.String)
    return table.with_columns(
        pl.when(is_formula(text)).then("'" + text).otherwise(text).name.keep()
    )


def guarded_csv(table: pl.DataFrame, separator: str = ",") -> str:
    """The rows as CSV, with no formula in them: not even for a reader of another separator."""
    text = pl.col(pl.String)
    needs_quotes = text.str.contains(rf'^$|["\r\n{separator}]|[,;\t]{FORMULA_START}')
    quoted = '"' + text.str.replace_all('"', '""', literal=True) + '"'
    cells = guard_text(table.cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String}))
    cells = cells.with_columns(pl.when(needs_quotes).then(quoted).otherwise(text).name.keep())
    return cells.write_csv(separator=separator, include_header=False, quote_style="never")


def restore_text(table: pl.DataFrame) -> pl.DataFrame:
    """Remove the quotes that `guard_text` added."""
    return table.with_columns(pl.col(pl.String).str.replace(f"^'({FORMULA_START})", "${1}"))
