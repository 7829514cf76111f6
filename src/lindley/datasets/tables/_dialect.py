"""How text is divided into cells: by the separator, and the quotes, that most lines agree with."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify
from lindley.datasets._decoding import suffix_of
from lindley.datasets._layout import Layout
from lindley.datasets.tables._header import (
    NUMBER,
    ROWS_EXAMINED,
    Row,
    count_names,
    extent,
    find_start,
    is_sentence,
    numbered,
)

NO_SEPARATOR = "\x1f"
"""Stands for the separator of a single column."""
INNER_RETURN = "\ufdd0"
"""Stands for a carriage return that ends no line, which the `csv` module would refuse."""

# A tab wins a tie, since the other separators also occur inside texts.
_SEPARATORS = "\t;|,"
_DECLARED = re.compile(rb"sep=([\t;|,])\r?\n")
_LINES_THAT_SHOW_A_TABLE = 5
_NEARLY_ALL = 0.9
_STRAYS = 2
_LONGEST_CELL = 2**31 - 1


class _Merit(NamedTuple):
    """How well the first lines agree with a separator. Each figure settles a tie in those before.

    Attributes:
        has_header: Whether several cells of the first row are surely names.
        agreeing: The share of the lines that have the usual number of cells.
        n_names: How many cells of the first row are surely names.
        whole: The share of the cells that no other separator would divide.
    """

    has_header: bool
    agreeing: float
    n_names: int
    whole: float


@contextmanager
def row_reader(content: bytes, separator: str, *, quoted: bool, strict: bool) -> Iterator[Any]:
    """A reader of the `csv` module, without its limit on the length of a cell."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="\n")
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield csv.reader(
            (re.sub(r"\r(?!\r*$)", INNER_RETURN, line) if "\r" in line else line for line in lines),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
    finally:
        csv.field_size_limit(before)


def find_separator(content: bytes, path: Path, asked: Collection[str], like: Layout | None) -> str:
    """The best separator; a space for aligned numbers, and `NO_SEPARATOR` for a single column."""
    if declared := _DECLARED.match(content):
        return declared[1].decode()
    lines = [line.decode() for line in islice(io.BytesIO(content), ROWS_EXAMINED) if line.strip()]
    if _are_aligned_numbers(lines):
        return " "
    merits: dict[str, _Merit] = {}
    text = "".join(lines)
    # A quote that is never closed would hide the tabs of every line after it.
    for separator, quoted in [("\t", False), *((each, True) for each in _SEPARATORS)]:
        with row_reader(content, separator, quoted=quoted, strict=False) as reader:
            rows = list(islice(reader, ROWS_EXAMINED))
        if merit := _merit(rows, text, separator, asked):
            merits[separator] = max(merit, merits.get(separator, merit))
    # A few new rows without a header show little, so the training table's layout decides.
    if like and not any(merit.n_names for merit in merits.values()):
        if like.kind == "texts" and list(like.header) != numbered(max(2, len(like.header))):
            is_csv = suffix_of(path) == ".csv" and ", " not in text
            merits = {each: merits[each] for each in merits if is_csv or each == "\t"}
        elif like.separator in merits:
            return like.separator
    best, *others = sorted(merits, key=merits.__getitem__, reverse=True) or [NO_SEPARATOR]
    if others and best != "\t" and merits[best] == merits[others[0]]:
        raise InputError(
            f"The lines of {path}, such as {lines[0].strip()[:60]!r}, can be divided at {best!r} "
            f"as well as at {others[0]!r}. Name a column with --label or --text, or start the "
            f"file with the line sep={best}"
        )
    return best


def are_quotes_regular(content: bytes, separator: str) -> bool:
    """Whether each quote starts a cell, ends one or is doubled, as programs write them."""
    codes = np.frombuffer(b"\n%b\n" % content, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    neighbours = np.r_[codes[quotes[::2] - 1], codes[quotes[1::2] + 1]]
    return not len(quotes) % 2 and bool(np.isin(neighbours, [*b'"\r\n', ord(separator)]).all())


def may_quotes_join(content: bytes, separator: str, path: Path) -> bool:
    """Whether a quoted cell can span lines.

    Many programs that write TSV or plain lists quote nothing, and the quotes in their texts can
    pair up by chance. So the reading that gives more full rows and fewer short ones wins.
    """
    if separator not in ("\t", NO_SEPARATOR) or b'"' not in content:
        return True
    if separator == NO_SEPARATOR and suffix_of(path) not in (".tsv", ".tab"):
        return suffix_of(path) == ".csv"
    if not are_quotes_regular(content, "\t"):
        return False
    if content.count(b'""') > _STRAYS:  # Only a writer that quotes doubles its quotes.
        return True
    joined, apart = _widths(content)
    width, n_joined = joined.max(initial=1), len(apart) - len(joined)
    if not n_joined or apart.max() > width:
        return True
    if width == 1:  # Every line is a full row, so only a long stretch between strays is suspect.
        is_better = n_joined <= _LINES_THAT_SHOW_A_TABLE or content.count(b'"') > 2 * _STRAYS
    else:
        score, rival = (np.where(each == width, 1, -1).sum() for each in (joined, apart))
        is_better = score >= rival and joined[joined.argmax() :].min() == width
    if not is_better:
        notify(
            f"Each line of {path} is read as a row, although its quotes could join {n_joined:,} "
            "of them to others. If they should, save it as CSV."
        )
    return is_better


def _widths(content: bytes) -> Iterator[Ints]:
    """The number of cells in each row that is not blank: with quotes that join, then without."""
    codes = np.frombuffer(b"\n%b\n" % content, np.uint8)
    marks = np.flatnonzero((codes == ord("\t")) | (codes == ord("\n")))
    is_outside = np.flatnonzero(codes == ord('"')).searchsorted(marks) % 2 == 0
    for each in (marks[is_outside], marks):
        ends = np.flatnonzero(codes[each] == ord("\n"))
        yield np.extract(np.diff(each[ends]) > len(b"\r\n"), np.diff(ends))


def _merit(rows: list[Row], text: str, separator: str, asked: Collection[str]) -> _Merit | None:
    """None if the lines are rather one column, in which the separator comes and goes."""
    if not any(map(extent, rows)) or len(rows[start := find_start(rows)]) < 2:
        return None
    titles, body = list(filter(extent, rows[:start])), list(filter(extent, rows[start:]))
    n_names, n_lines = count_names(body[0], body[1:], asked), len(titles) + len(body)
    n_agreeing = max(Counter(len(row) for row in body if len(row) > 1).values())
    # In running text, a space follows nearly every comma.
    is_spaced = text.count(f"{separator} ") >= _NEARLY_ALL * text.count(separator)
    is_prose = separator != "\t" and (is_spaced or any(map(is_sentence, body[0])))
    if n_names < 2 and (titles or is_prose):
        if n_agreeing < (_NEARLY_ALL * len(body) if is_spaced else (n_lines + 1) / 2):
            return None
        # What seems a title may be the column's name.
        if titles and (
            n_agreeing < _LINES_THAT_SHOW_A_TABLE or count_names(titles[0], [], asked) > n_names
        ):
            return None
    cells = [cell.strip() for row in body for cell in row]
    n_whole = sum(bool(NUMBER.fullmatch(cell) or not re.search(r"[;|,]\S", cell)) for cell in cells)
    return _Merit(n_names > 1, n_agreeing / n_lines, n_names, n_whole / len(cells))


def _are_aligned_numbers(lines: list[str]) -> bool:
    """Whether spaces separate columns of numbers, as `numpy.savetxt` writes them."""
    return (
        all(NUMBER.fullmatch(cell) and "," not in cell for line in lines for cell in line.split())
        and len({len(line.split()) for line in lines}) == 1
        and any(" " in line.strip() or "\t\t" in line for line in lines)
    )
