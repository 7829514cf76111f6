"""Where a table's rows start: titles, headers and units are the lines unlike the rows below."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from statistics import multimode
from typing import NamedTuple, TypeAlias

import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.limits import MAX_COLUMNS
from lindley.datasets.tables._cells import BLANK_AMONG_NUMBERS, folded

Row: TypeAlias = Sequence[str]

ROWS_EXAMINED = 100
UNNAMED_COLUMN = "Unnamed: "
"""With its position, the name of a column that has none; pandas writes the same."""
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")

_TITLE_ROWS = 20
_COLUMNS_COMPARED = 60
_ROWS_THAT_SHOW_A_TYPE = 3
_LONGEST_NAME = 30
_RECURRING_SHARE = 0.9
_POLARS_PATTERN = re.compile(r"\*|\^.*\$", re.DOTALL)
_FIGURE = re.compile(r"\W{0,2}\d[\d\WTZ]*")  # Amounts, dates and times count too.
_RULE = re.compile(r":?-{3,}:?")  # Markdown draws one below the header.
_USUAL_NAME = re.compile(
    r"(text|label|id|row|split|group|class|target|category|name|word|sentence|review|comment"
    r"|message|tweet|question|answer|query|prompt|title|content|body|description|feedback"
    r"|document|input|utterance|headline|abstract)s?|unnamed:\d+"
)


class _Vote(Enum):
    """What a column says of a cell above it."""

    NAME = auto()  # It is a known name, or of another type than the column.
    NEW = auto()  # Nearly all of the column's values recur, and it is none of them.
    ODD = auto()  # It is a figure of another form.
    DATA = auto()


class Head(NamedTuple):
    """The top of a table: its names, the position of their row if any, and of the first example."""

    names: list[str]
    header: int | None
    first: int


def find_head(
    rows: Sequence[Row], origin: str, asked: Collection[str], *, no_header: bool, is_list: bool
) -> Head:
    """What the first `rows` show, given the columns that the user has `asked` for by name.

    `is_list` says that the file is plain text with one column, which seldom has a header.
    """
    if not (filled := [at for at, row in enumerate(rows) if extent(row)]):
        raise InputError(f"{origin} is empty; a table needs rows.")
    start = filled[0] if no_header else find_start(rows)
    if no_header or not _is_header(rows[start], rows[start + 1 :], origin, asked, is_list=is_list):
        width = max(*multimode(len(rows[at]) for at in filled if at >= start), extent(rows[start]))
        # A short row that is like those below is no title: it only lacks its label.
        alike = (at for at in range(start) if _Vote.DATA in _votes(rows[at], rows[start:], ()))
        return Head(column_names(numbered(width), origin), None, next(alike, start))
    # A header may have up to three rows, with units, questions or the names of groups of columns.
    headers = [at for at in filled if at >= start][:3]
    while len(headers) > 1 and not _is_further_header(rows[headers[-1]], rows[headers[-1] + 1 :]):
        headers.pop()
    known = {"label", *map(folded, asked)}
    cells = {at: {*map(folded, rows[at])} - {""} for at in headers}
    header = max(headers, key=lambda at: (len(cells[at] & known), len(cells[at])))
    return Head(column_names(rows[header], origin), header, headers[-1] + 1)


def find_start(rows: Sequence[Row]) -> int:
    """The position of the first row that is as wide as most are. Those above it are titles."""
    extents = list(map(extent, rows))
    usual = max(*multimode(filter(None, extents)), min(2, max(extents[:_TITLE_ROWS])))
    start = next(position for position, width in enumerate(extents) if width >= usual)
    if start and 2 * sum(bool(cell.strip()) for cell in rows[start - 1]) > max(usual, 2):
        start -= 1  # The row above is too full for a title, so it is a header that lacks a name.
    # Where the last columns are mostly blank, a title can be as wide as the data.
    lower = range(start + 2, min(_TITLE_ROWS, len(rows)))
    return next((at for at in lower if extents[at] > extents[start] and not extents[at - 1]), start)


def count_names(first: Row, below: Sequence[Row], asked: Collection[str]) -> int:
    """How many cells of `first` are surely the names of columns."""
    return _votes(first, below, asked)[_Vote.NAME]


def notice_skipped(lines: Sequence[tuple[int, str]], origin: str) -> None:
    """Name the lines that are neither a row nor the header, given their numbers and texts."""
    if lines:
        ordered = sorted(lines, key=lambda line: not line[1].strip())
        shown = [f"{n} ({repr(text[:40]) if text.strip() else 'blank'})" for n, text in ordered[:4]]
        notify(
            f"{len(lines):,} line(s) of {origin} are skipped, as titles, further headers or gaps: "
            f"{', '.join(shown)}{', ...' * (len(lines) > len(shown))}."
            + " If they are data, give --no-header."
            * any(map(str.isalnum, ordered[0][1]))
        )


def extent(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return next((n for n in range(len(row), 0, -1) if row[n - 1].strip()), 0)


def is_sentence(cell: str) -> bool:
    """Whether the cell reads like running text rather than a name."""
    is_long = len(cell) > _LONGEST_NAME and "_" not in cell
    return is_long or len(cell.split()) > 2 or cell.endswith((".", "!", "?", "。"))


def numbered(width: int) -> list[str]:
    """The names of columns that have no header."""
    return [str(number) for number in range(1, width + 1)]


def header_rows(table: pl.DataFrame) -> list[list[str]]:
    """The header with which to write `table` again: none, if it came without one."""
    return [] if table.columns == numbered(table.width) else [table.columns]


def column_names(header: Row, origin: str) -> list[str]:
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
        while name in counts:  # pandas has saved its index more than once.
            name += ".1"
        names[position] = name
    if twice := next((name for name, count in counts.items() if count > 1), None):
        raise InputError(
            f"{origin} has two columns named {twice!r}. Give each a name of its own; if the first "
            "row is data, give --no-header."
        )
    return names


def _is_header(
    first: Row, below: Sequence[Row], origin: str, asked: Collection[str], *, is_list: bool
) -> bool:
    """A row is the header if a column says so, or if none says that it is data."""
    filled, votes = [cell.strip() for cell in first if cell.strip()], _votes(first, below, asked)
    is_named = _Vote.NAME in votes
    is_doubtful = not is_named and 2 * votes[_Vote.DATA] >= votes.total()
    if filled == ["0", *numbered(len(filled) - 1)]:  # pandas names an array's columns so.
        is_header, is_doubtful = True, all(map(str.isdecimal, (c for row in below for c in row)))
    elif all(map(NUMBER.fullmatch, filled)):  # Wavelengths or years can be names.
        is_header, is_doubtful = is_named or votes[_Vote.ODD] == len(filled) > 2, True
    else:
        # A lone line without any of the names that are asked for is one new row.
        is_data = _Vote.DATA in votes or is_list or (bool(asked) and not below)
        is_header = is_named or _Vote.NEW in votes or not is_data
    shown = ", ".join(filled[:4])[:60]
    if not is_header:
        notify(
            f"{origin} seems to have no header, so its first row ({shown}) is data and its "
            f"{len(first)} column(s) are named by number, from 1. To confirm it, give --no-header."
        )
    elif is_doubtful and below:
        notify(
            f"The first row of {origin} ({shown}) is taken for the header. If it is data, give "
            "--no-header."
        )
    return is_header


def _is_further_header(row: Row, below: Sequence[Row]) -> bool:
    votes = _votes(row, below[:ROWS_EXAMINED], ())
    return len(below) >= _ROWS_THAT_SHOW_A_TYPE and votes[_Vote.NAME] > 1 and not votes[_Vote.DATA]


def _votes(first: Row, below: Sequence[Row], asked: Collection[str]) -> Counter[_Vote]:
    """The votes of the columns at both ends of the table, and of any that the user has named."""
    known = set(map(folded, asked)) - set(numbered(len(first)))
    named = {at for at, cell in enumerate(first) if known and folded(cell) in known}
    votes, ends = Counter(_Vote.NAME for _ in named), range(len(first))
    below = [row for row in below if row != first]  # Joining files repeats the header.
    for at in {*ends[:_COLUMNS_COMPARED], *ends[-_COLUMNS_COMPARED:]} - named:
        cells = (row[at].strip() for row in below if at < len(row))
        if vote := _vote(first[at].strip(), [cell for cell in cells if _is_filled(cell)]):
            votes[vote] += 1
    return votes


def _vote(first: str, cells: list[str]) -> _Vote | None:
    counts = Counter(cells)
    if first in counts:
        return _Vote.DATA
    if _USUAL_NAME.fullmatch(folded(first)) or _RULE.fullmatch(first):
        return _Vote.NAME
    if not (cells and _is_filled(first)):
        return None
    if 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells):
        if not _FIGURE.fullmatch(first):
            return _Vote.NAME
        return _Vote.DATA if _form(first) in map(_form, counts) else _Vote.ODD
    if first.startswith('{"') and not any(cell.startswith("{") for cell in cells):
        return _Vote.NAME  # Qualtrics describes each column by a JSON object.
    if is_sentence(first) and 2 * sum(" " in c or is_sentence(c) for c in cells) > len(cells):
        return _Vote.DATA
    n_recurring = sum(count for count in counts.values() if count > 1)
    are_categories = n_recurring >= _RECURRING_SHARE * len(cells) and 2 * len(counts) < len(cells)
    return _Vote.NEW if are_categories else None


def _is_filled(cell: str) -> bool:
    return bool(cell) and cell.lower() not in BLANK_AMONG_NUMBERS


def _form(figure: str) -> str:
    """`-12.75` is `00.0`: the digits before a mark count, and those after it do not."""
    return re.sub(r"(?<=\D)\d+|\d", "0", figure.lstrip("+-"))
