"""Finding where a table starts, among titles and blank rows, and naming its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import multimode

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.limits import MAX_COLUMNS

ROWS_EXAMINED = 100
UNNAMED_COLUMN = "Unnamed: "
"""With its position, the name of a column that has none; pandas writes the same."""

_TITLE_ROWS = 20
_POLARS_PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)


def extent(row: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def find_start(rows: Sequence[Sequence[str]], origin: str, *, no_header: bool) -> int:
    """The position of the table's first row below any titles, which may be its header."""
    extents = [extent(row) for row in rows]
    if not any(extents):
        raise InputError(f"{origin} is empty; a table needs rows.")
    if no_header:
        return next(position for position, width in enumerate(extents) if width)
    usual = max(*multimode(filter(None, extents)), min(2, max(extents[:_TITLE_ROWS])))
    header = next(position for position, width in enumerate(extents) if width >= usual)
    if header and 2 * sum(bool(cell.strip()) for cell in rows[header - 1]) > max(usual, 2):
        header -= 1  # too full for a title: it lacks a name, or the rows have surplus cells
    # Where the last columns are mostly blank, a title can be as wide as the data.
    for position in range(header + 2, min(_TITLE_ROWS, len(rows))):
        if extents[position] > extents[header] and not extents[position - 1]:
            header = position
            break
    if titles := [" ".join(row).strip() for row in rows[:header] if extent(row)]:
        notify(
            f"{origin}: {len(titles)} line(s) above the table are skipped ({titles[0][:40]!r}). If "
            "they are data, give --no-header."
        )
    return header


def numbered(width: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number) for number in range(1, width + 1)]


def header_rows(table: pl.DataFrame) -> list[list[str]]:
    """The header with which to write `table` again: none, if it came without one."""
    return [] if table.columns == numbered(table.width) else [table.columns]


def column_names(header: Sequence[str], origin: str) -> list[str]:
    """The header's cells, trimmed, with a name for each that has none."""
    if len(header) > MAX_COLUMNS:
        raise InputError(
            f"{origin} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}. Give wider "
            "data as an .npz."
        )
    names = [cell.strip().encode(errors="replace").decode() for cell in header]
    if patterns := [name for name in names if _POLARS_PATTERN.fullmatch(name)]:
        raise InputError(f"A column of {origin} cannot be named {patterns[0]!r}. Rename it.")
    counts = Counter(filter(None, names))
    for position in [position for position, name in enumerate(names) if not name]:
        name = f"{UNNAMED_COLUMN}{position}"
        while name in counts:  # pandas has saved its index more than once
            name += ".1"
        names[position] = name
    if twice := next((name for name, count in counts.items() if count > 1), None):
        raise InputError(
            f"{origin} has two columns named {twice!r}. Give each a name of its own; if the first "
            "row is data, give --no-header."
        )
    return names
