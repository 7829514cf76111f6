"""How a text file is divided into cells: its separator, and what its quotes mean."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from statistics import multimode
from typing import Any

from lindley.datasets.tables._first_row import NUMBER, is_sentence, is_usual_name
from lindley.datasets.tables._header import ROWS_EXAMINED, extent

# A tie goes to the first: commas also occur inside numbers and texts.
_SEPARATORS = "\t;|,"
_SHORT_ROW_WEIGHT = 0.9
_SPACED_SHARE = 0.8
_ROWS_THAT_SHOW_A_TABLE = 5
_LONGEST_CELL = 2**31 - 1
_POINTED = re.compile(rb"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


@contextmanager
def long_cells() -> Iterator[None]:
    """Lift the `csv` module's limit on the length of a cell."""
    before = csv.field_size_limit(_LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def row_reader(content: bytes, separator: str, *, quoted: bool = True, **dialect: bool) -> Any:
    """A reader of the `csv` module."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="\n")
    return csv.reader(
        (line.replace("\r", "") for line in lines),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        **{"skipinitialspace": True, **dialect},  # type: ignore[arg-type]
    )


def _first_rows(content: bytes, separator: str, **dialect: bool) -> list[list[str]]:
    rows = filter(extent, row_reader(content, separator, **dialect))
    return [[cell.strip() for cell in row] for row in islice(rows, ROWS_EXAMINED)]


def find_separator(content: bytes) -> str | None:
    """The separator that makes the most regular table; None for a single column."""
    with long_cells():
        scores = {separator: _score(content, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else None


def _score(content: bytes, separator: str) -> float:
    # A quote that is never closed would hide the tabs of every line after it.
    readings = (True, False) if separator == "\t" else (True,)
    samples = [_first_rows(content, separator, quoted=quoted) for quoted in readings]
    if separator != "\t" and _is_punctuation(content, separator, samples[0]):
        return 0
    return max(_regularity([len(row) for row in rows]) for rows in samples)


def _is_punctuation(content: bytes, separator: str, rows: list[list[str]]) -> bool:
    """Whether the lines are running text, in which the separator comes and goes."""
    split = [row for row in rows if len(row) > 1]
    cells = [cell for row in split for cell in row]
    if (
        len({len(row) for row in rows}) < 2
        or any(map(is_usual_name, split[0]))
        or sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells) / 4
    ):
        return False
    text = b"".join(islice(io.BytesIO(content), ROWS_EXAMINED)).decode()
    is_spaced = (
        text.count(f"{separator} ") >= _SPACED_SHARE * text.count(separator)
        and f'"{separator}' not in text
    )
    is_rare = 2 * len(split) <= len(rows) and any(map(is_sentence, split[0]))
    return is_rare or (is_spaced and any(is_sentence(" ".join(row)) for row in split))


def _regularity(widths: list[int]) -> float:
    """The share of rows that fit one header; 0 if their widths suggest a single column."""
    if max(widths, default=0) < 2:
        return 0
    first, usual = widths[0], max(multimode(widths))
    if first >= max(usual, 2):  # rows typed by hand may lack their blank last cells
        short = sum(1 < width < first for width in widths)
        return (widths.count(first) + _SHORT_ROW_WEIGHT * short) / len(widths)
    below_titles = widths[widths.index(usual) :][:_ROWS_THAT_SHOW_A_TABLE]
    is_table = usual > 1 and (first > 1 or set(below_titles) == {usual})
    return widths.count(usual) / len(widths) if is_table else 0


def has_only_full_lines(content: bytes) -> bool:
    """Whether no cell spans tabs or lines, so that a stray quote must not swallow any."""
    if b'"' not in content:
        return False
    return len({line.count(b"\t") for line in io.BytesIO(content) if line.strip()}) == 1


def has_spaced_quotes(content: bytes, separator: str) -> bool:
    """Whether a space comes between a separator and the quote that opens a cell."""
    literal = _first_rows(content, separator, skipinitialspace=False)
    return literal != _first_rows(content, separator)


def is_aligned_numbers(content: bytes) -> bool:
    """Whether spaces separate columns of numbers, as `numpy.savetxt` writes them."""
    lines = [line for line in islice(io.BytesIO(content), ROWS_EXAMINED) if line.strip()]
    return (
        len({len(line.split()) for line in lines}) == 1
        and any(b" " in line.strip() or b"\t\t" in line for line in lines)
        and all(_POINTED.fullmatch(cell) for line in lines for cell in line.split())
    )
