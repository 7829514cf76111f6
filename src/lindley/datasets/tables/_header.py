"""Finding a table's header among titles and blank rows."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import multimode

from lindley.core.errors import InputError, notify
from lindley.core.limits import MAX_COLUMNS

ROWS_EXAMINED = 100
UNNAMED = "Unnamed: "
"""With its position, the name of a column that has none; pandas writes the same."""

_TITLE_ROWS = 20
_POLARS_PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")


def extent(row: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return max((position + 1 for position, cell in enumerate(row) if cell.strip()), default=0)


def find_header(rows: Sequence[Sequence[str]], origin: str) -> int:
    """The position of the header among a table's first rows: the first as wide as the data."""
    extents = [extent(row) for row in rows]
    if not any(extents):
        raise InputError(f"{origin} is empty; a table needs a header and rows.")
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
            f"{origin}: {len(titles)} line(s) above the header are skipped ({titles[0][:40]!r})."
        )
    _check_is_header([cell.strip() for cell in rows[header] if cell.strip()], origin)
    return header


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
        name = f"{UNNAMED}{position}"
        while name in counts:  # pandas has saved its index more than once
            name += ".1"
        names[position] = name
    if twice := next((name for name, count in counts.items() if count > 1), None):
        raise InputError(
            f"{origin} has two columns named {twice!r}. Its first row must be a header that "
            "gives each column a name of its own."
        )
    return names


def _check_is_header(cells: list[str], origin: str) -> None:
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    if numbers == [str(position) for position in range(len(numbers))]:
        numbers = []  # pandas numbers the columns of an array
    shown = ", ".join(cells[:4])[:60]
    if len(numbers) == len(cells):
        raise InputError(
            f"{origin} starts with numbers ({shown}), not a header. Add a row of column names."
        )
    is_sentence = len(cells) == 1 and len(cells[0].split()) > 2
    if is_sentence or 2 * len(numbers) >= len(cells):
        notify(f"The header of {origin} looks like data ({shown}). If it is, add column names.")
