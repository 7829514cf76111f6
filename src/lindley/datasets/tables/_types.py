"""What a column holds: as its cells suggest, or as the user says with `--types`."""

import re
from collections.abc import Mapping
from typing import Literal, TypeAlias, get_args

import numpy as np
import polars as pl

from lindley.core.arrays import Floats
from lindley.core.errors import InputError, unknown_name
from lindley.core.items import ColumnType
from lindley.datasets.tables._cells import as_text, filled_text
from lindley.datasets.tables._dates import ORDERS, are_dates
from lindley.datasets.tables._numbers import are_numbers, as_lists, holds_lists

Content: TypeAlias = ColumnType | Literal["identifier", "blank"]

_CELLS_EXAMINED = 2000
_STRAY_SHARE = 0.05
_FEW_CATEGORIES = 10
_MANY_CATEGORIES = 100
_IDENTIFYING_SHARE = 2 / 3
# A column holds ids if two random rows have the same word less often than this, a chance that does
# not depend on the table's size. It does not if a typical word is in enough rows to be learnt from.
_CHANCE_OF_EQUAL_IDS, _ROWS_TO_LEARN_FROM = 1 / 250, 30
_ROWS_THAT_SHOW_COUNTING = 8
_YEARS = range(1700, 2101)
_POSTAL = re.compile(r"(?i)(.*[\W_])?(zip|post(al)?[\W_]?code|zip[\W_]?code|plz)")
# Names and titles capitalise their words, and running text does not.
_RUNNING_WORD = r"\s[\p{Ll}\p{Lo}]|[\p{Han}\p{Hiragana}\p{Thai}]{3}"


def stated_types(types: str | Mapping[str, str] | None) -> dict[str, str]:
    """`zip=category,when=dmy` as a mapping from columns to types."""
    if isinstance(types, str):
        pairs = re.findall(r"([^=]+)=([^=,]*)(?:,|$)", types)
        if not pairs or ",".join(map("=".join, pairs)) != types.rstrip(","):
            raise InputError(f"--types is {types!r}; write it as in zip=category,age=number.")
        types = dict(pairs)
    stated = {str(name).strip(): str(kind).strip().lower() for name, kind in (types or {}).items()}
    for kind in set(stated.values()).difference(known := (*get_args(ColumnType), *ORDERS)):
        raise unknown_name("column type", kind, known)
    return stated


def content_of(column: pl.Series) -> Content:
    """What most of the column's cells are."""
    if holds_lists(column):
        return "vector" if as_lists(column).list.len().max() else "blank"
    if not (column.fill_nan(None) if column.dtype.is_float() else column).count():
        return "blank"
    if column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Duration):
        return "number"
    return "date" if column.dtype.is_temporal() else _content_of_text(column)


def is_prose(text: pl.Series) -> bool:
    """Whether the cells are running text rather than names or codes."""
    running, spaces = (text.str.count_matches(each).sum() for each in (_RUNNING_WORD, r"\s+"))
    return running >= 1.5 * text.count() or spaces >= 7 * text.count()


def are_codes(column: pl.Series, numbers: Floats) -> bool:
    """Whether a column, which was read as `numbers`, stands for categories, as postal codes do."""
    if column.dtype in (pl.Categorical, pl.Enum) or _POSTAL.fullmatch(column.name):
        return True
    text = as_text(column.gather_every(len(column) // _CELLS_EXAMINED + 1)).drop_nulls()
    is_padded = text.str.len_bytes().n_unique() == 1 and text.str.contains(r"^0[0-9]{3}").any()
    return is_padded and not (numbers % 1 > 0).any()


def counts_rows(numbers: Floats) -> bool:
    """Whether they are consecutive whole numbers, in any order, and cannot be years."""
    n, low, high = len(numbers), numbers.min(), numbers.max()
    if n < _ROWS_THAT_SHOW_COUNTING or high - low != n - 1 or (low in _YEARS and high in _YEARS):
        return False
    return bool(low % 1 == 0 and (np.diff(np.sort(numbers)) == 1).all())


def prevail(fits: pl.Series, cells: pl.Series) -> bool:
    """Whether the cells that fit a type decide the column's, so that the others are mere strays.

    Strays are rare, or else they are a few words such as `unknown` among many different values.
    """
    fits = fits.fill_null(False)
    strays = cells.filter(~fits)
    if len(strays) <= max(1, _STRAY_SHARE * len(cells)):
        return 2 * len(strays) < len(cells)
    return cells.filter(fits).n_unique() >= _FEW_CATEGORIES * strays.n_unique()


def _content_of_text(column: pl.Series) -> Content:
    cells = filled_text(column, of_numbers=True).drop_nulls()
    if cells.is_empty():
        return "blank"
    sample = cells.gather_every(max(1, len(cells) // _CELLS_EXAMINED))
    if prevail(are_numbers(sample), sample):
        return "number"
    if _are_vectors(sample):
        return "vector"
    if sample.str.contains("[0-9]").any() and prevail(are_dates(sample), sample):
        return "date"
    if is_prose(sample) and sample.n_unique() > min(_MANY_CATEGORIES, len(sample) / 2):
        return "text"
    counts, n = cells.unique_counts().to_numpy().astype(np.float64), len(cells)
    n_alike = counts @ (counts - 1) / n  # the other rows that have a row's word, on average
    are_unique = n_alike < min(_CHANCE_OF_EQUAL_IDS * (n - 1), _ROWS_TO_LEARN_FROM)
    is_filled = n >= max(_FEW_CATEGORIES, _IDENTIFYING_SHARE * len(column))
    return "identifier" if are_unique and is_filled else "category"


def _are_vectors(cells: pl.Series) -> bool:
    if not cells.str.contains(r"\[|^\(.*, ").any():
        return False
    lengths = as_lists(cells).list.len()
    usual = lengths.filter(lengths > 0).mode().max()
    return usual is not None and (lengths == usual).sum() >= (1 - _STRAY_SHARE) * len(cells)
