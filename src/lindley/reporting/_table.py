"""A table of formatted cells, for the page and for LaTeX alike."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from lindley.reporting._looks import Look
from lindley.reporting._wording import number

Row: TypeAlias = dict[str, Any]

_MOST_SIZES = 4


@dataclass(frozen=True)
class Cell:
    """One entry.

    Attributes:
        text: The value.
        ends: The lower and upper end of its interval.
        note: Small print beneath it.
        hint: What shows when the pointer rests on it.
        strong: Whether it is bold.
        shade: The strength of its tint, from -1 to 1, which repeats what the text says.
        look: The curve that it names.
    """

    text: str
    ends: tuple[str, str] | None = None
    note: str = ""
    hint: str = ""
    strong: bool = False
    shade: float = 0.0
    look: Look | None = None


@dataclass(frozen=True)
class Table:
    """Rows under a header. The first `n_names` columns hold words, and the others numbers."""

    header: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    n_names: int = 1
    caption: str = ""


def name_cell(look: Look) -> Cell:
    """The cell that names a curve."""
    return Cell(look.brief, look=look)


def ends_of(row: Row, decimals: int = 2, scale: float = 1) -> tuple[str, str] | None:
    """A row's `low` and `high` as text, if it has them."""
    if row["low"] is None or row["high"] is None:
        return None
    return number(scale * row["low"], decimals), number(scale * row["high"], decimals)


def shade(values: Iterable[float | None]) -> Callable[[float], float]:
    """Gives the tint of one of `values`: faint for the smallest, and full for the largest."""
    largest = max((abs(each) for each in values if each and math.isfinite(each)), default=1.0)

    def tint(value: float) -> float:
        if not value or math.isnan(value):
            return 0.0
        return math.copysign(0.15 + 0.85 * min(abs(value) / largest, 1), value)

    return tint


def landmarks(sizes: Sequence[int], round_sizes: Sequence[int]) -> list[int]:
    """A few of the rising `sizes`: the largest, and the nearest to `round_sizes`."""
    positive = [size for size in sizes if size] or list(sizes)
    if len(positive) <= _MOST_SIZES:
        return positive
    largest = positive[-1]
    nearest = {
        positive[np.abs(np.log(positive) - np.log(wanted)).argmin()]
        for wanted in round_sizes
        if 0 < 1.5 * wanted <= largest
    }
    return [*sorted(nearest - {largest})[: _MOST_SIZES - 1], largest]
