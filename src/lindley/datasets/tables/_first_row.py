"""Whether a table's first row is a header or data. Each column votes: is its first cell typical?"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from itertools import pairwise
from math import isclose

import polars as pl

from lindley.core.errors import notify
from lindley.datasets.tables._cells import as_text, folded
from lindley.datasets.tables._header import numbered

ROWS_COMPARED = 1000
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")

_COLUMNS_COMPARED = 60
_USUAL_NAME = re.compile(
    r"(text|label|id|row|split|group|class|target|category|name|word|sentence|review|comment"
    r"|message|tweet|question|answer|query|prompt|title|content|body|description|feedback"
    r"|document|input|utterance|headline|abstract)s?|unnamed:\d+"
)
_FIGURE = re.compile(r"\W{0,2}\d[\d\WTZ]*")  # also amounts, dates and times
_SNAKE_CASE = re.compile(r"[^\W_]+(_[^\W_]+)+")
_BLANK = frozenset({"", "?", "-", "na", "n/a", "nan", "null", "none"})
_ROWS_THAT_SHOW_NUMBERS = 3
_LONGEST_NAME = 30
_MOST = 0.9


class _Vote(Enum):
    HEADER = auto()
    DATA = auto()
    NEITHER = auto()


def is_header(
    first: Sequence[str],
    below: Sequence[Sequence[str]],
    origin: str,
    *,
    names: Collection[str] = (),
    is_list: bool = False,
) -> bool:
    """Whether `first` names the columns. In doubt it does, with a warning.

    Args:
        first: The table's first row.
        below: The rows that follow it.
        origin: The table's name in messages.
        names: The columns that the user has asked for.
        is_list: The file is plain text with one column, which seldom has a header.
    """
    first = [cell.strip() for cell in first]
    asked = {folded(name) for name in names} - set(numbered(len(first)))
    if asked & set(map(folded, first)):
        return True
    columns = _columns(first, below)
    if any(is_usual_name(cell) and cell not in cells for cell, cells in columns):
        return True
    filled = [cell for cell in first if cell]
    numbers = [cell for cell in filled if NUMBER.fullmatch(cell)]
    abstaining = set(numbers) if _is_series(numbers) else set()
    votes = Counter(_vote(cell, cells) for cell, cells in columns if cell not in abstaining)
    for_header, for_data = votes[_Vote.HEADER], votes[_Vote.DATA]
    is_doubtful = for_data >= for_header
    if filled == ["0", *numbered(len(filled) - 1)]:  # as pandas names the columns of an array
        is_data = False
        is_doubtful = all(each.isdecimal() for _, cells in columns for each in cells)
    elif len(numbers) == len(filled):
        is_data = not (abstaining and all(_is_far(cell, cells) for cell, cells in columns if cell))
    elif len(set(filled)) < len(filled):  # no header could be used
        is_data = for_data > for_header
    else:
        is_data = not for_header and (
            for_data > 0 or (is_list and not _SNAKE_CASE.fullmatch(first[0]))
        )
    shown = ", ".join(filled[:4])[:60]
    if is_data:
        notify(
            f"{origin} seems to have no header, so its first row ({shown}) is data and its "
            f"{len(first)} column(s) are named by number, from 1. To confirm it, give --no-header."
        )
    elif is_doubtful and below:
        notify(
            f"The first row of {origin} ({shown}) is taken for the header. If it is data, give "
            "--no-header."
        )
    return not is_data


def notice_units(table: pl.DataFrame, origin: str) -> None:
    """Warn of a first data row that has words wherever the rows below it have numbers."""
    top = table.head(_ROWS_THAT_SHOW_NUMBERS + 1)[:, :_COLUMNS_COMPARED]
    if top.height <= _ROWS_THAT_SHOW_NUMBERS:
        return
    columns = [
        as_text(column).fill_null("").to_list() for column in top if not column.dtype.is_nested()
    ]
    above = [first for first, *cells in columns if all(map(NUMBER.fullmatch, cells))]
    if len(above) > 1 and all(above) and not any(map(NUMBER.fullmatch, above)):
        notify(
            f"The first data row of {origin} has {', '.join(above[:4])[:60]} in its columns of "
            "numbers, and is read as an example. If it holds units or names, remove it."
        )


def is_usual_name(cell: str) -> bool:
    """Whether the cell is a name that many tables give a column, such as `text`."""
    return bool(_USUAL_NAME.fullmatch(folded(cell)))


def is_sentence(cell: str) -> bool:
    """Whether the cell reads like running text rather than a name."""
    is_long = len(cell) > _LONGEST_NAME and "_" not in cell
    return is_long or len(cell.split()) > 2 or cell.endswith((".", "!", "?", "。"))


def _columns(first: list[str], below: Sequence[Sequence[str]]) -> list[tuple[str, list[str]]]:
    """The first cell and the filled ones below it, for the columns at both ends of the table."""
    ends = range(len(first))
    positions = sorted({*ends[:_COLUMNS_COMPARED], *ends[-_COLUMNS_COMPARED:]})
    top = [first[at] for at in positions]
    rows = [[row[at].strip() if at < len(row) else "" for at in positions] for row in below]
    rows = [row for row in rows if row != top]  # joining files repeats the header
    return [
        (cell, [row[at] for row in rows if row[at].lower() not in _BLANK])
        for at, cell in enumerate(top)
    ]


def _is_series(numbers: list[str]) -> bool:
    """Whether the numbers rise in even steps, as years or wavelengths in a header do."""
    steps = [after - before for before, after in pairwise(map(_value, numbers))]
    is_telling = len(steps) > 1 or (len(steps) == 1 and all(map(str.isdecimal, numbers)))
    return is_telling and all(step > 0 and isclose(step, steps[0]) for step in steps)


def _vote(first: str, cells: list[str]) -> _Vote:
    if first.lower() in _BLANK or not cells:
        return _Vote.NEITHER
    counts = Counter(cells)
    if first in counts:
        return _Vote.DATA
    if sum(bool(_FIGURE.fullmatch(cell)) for cell in cells) > len(cells) / 2:
        if not _FIGURE.fullmatch(first):
            return _Vote.HEADER
        return _Vote.NEITHER if _is_far(first, cells) else _Vote.DATA
    if (
        is_sentence(first)
        and sum(" " in cell or is_sentence(cell) for cell in cells) > len(cells) / 2
    ):
        return _Vote.DATA
    # Where nearly every value recurs, one that does not is no value.
    are_categories = sum(count for count in counts.values() if count > 1) >= _MOST * len(cells)
    return _Vote.HEADER if are_categories and len(counts) < len(cells) / 2 else _Vote.NEITHER


def _is_far(first: str, cells: list[str]) -> bool:
    values = [_value(cell) for cell in cells if NUMBER.fullmatch(cell)]
    if not NUMBER.fullmatch(first) or len(set(values)) < 2:
        return False
    low, high = min(values), max(values)
    return not 2 * low - high <= _value(first) <= 2 * high - low


def _value(number: str) -> float:
    return float(number.replace(",", "."))
