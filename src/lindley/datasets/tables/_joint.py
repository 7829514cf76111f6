"""Inputs that take several columns together: a pair of texts, or a text and a span of it."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.items import Pairs, Texts
from lindley.datasets._layout import Field
from lindley.datasets.tables._cells import as_text, cell_at
from lindley.datasets.tables._columns import read_column, read_texts
from lindley.datasets.tables._numbers import read_numbers

_COUNTING = "Offsets count characters from 0, and the end is the first one left out."


def read_joint(columns: Sequence[pl.Series]) -> tuple[Pairs | Texts, list[Field]]:
    """From two columns of texts, or from a text, a start and an end."""
    if len(columns) == 2:
        fields = [Field(column.name, "text") for column in columns]
        return Pairs(tuple(map(read_column, columns, fields))), fields
    text, *offsets = columns
    fields = [Field(text.name, "text"), *(Field(each.name, "number") for each in offsets)]
    texts, spans = read_texts(text).texts, _spans(text, *offsets)
    _notice_cut_words(texts, spans)
    return Texts(texts, spans), fields


def _spans(cells: pl.Series, starts: pl.Series, ends: pl.Series) -> tuple[tuple[int, int], ...]:
    """The offsets count in a cell as it was written, and the spans in its trimmed text."""
    texts = as_text(cells).fill_null("")
    written = cells.fill_null("") if cells.dtype == pl.String else texts
    spans = []
    for row, (cell, text, start, end) in enumerate(
        zip(written, texts, _offsets(starts), _offsets(ends), strict=True)
    ):
        if end > len(cell) or not (part := cell[start:end].strip()):
            raise InputError(
                f"Row {row} (counting data rows from 0) has the span {start} to {end}, which is "
                f"blank or passes the end of its {len(cell):,} characters. {_COUNTING}"
            )
        first = cell.index(part, start) - cell.index(text)
        spans.append((first, first + len(part)))
    return tuple(spans)


def _offsets(cells: pl.Series) -> list[int]:
    numbers = read_numbers(cells, ".")
    is_offset = np.isfinite(numbers) & (numbers >= 0) & (numbers == np.floor(numbers))
    if not is_offset.all():
        raise InputError(
            f"{cell_at(cells, int(is_offset.argmin()))}, but --span needs a whole number from 0. "
            "Correct it, or remove the row."
        )
    return list(map(int, numbers))


def _notice_cut_words(texts: Sequence[str], spans: Sequence[tuple[int, int]]) -> None:
    """A sign of offsets that count bytes, count from 1, or include the end."""
    rows = [row for row, span in enumerate(spans) if any(_cuts_word(texts[row], at) for at in span)]
    if rows:
        notify(
            f"{len(rows):,} span(s) start or end inside a word, the first being "
            f"{texts[rows[0]][slice(*spans[rows[0]])][:40]!r} in row {rows[0]} (counting data rows "
            f"from 0). {_COUNTING}"
        )


def _cuts_word(text: str, at: int) -> bool:
    """Only scripts with capitals are sure to set their words apart."""
    return 0 < at < len(text) and text[at].islower() and text[at - 1].isalpha()
