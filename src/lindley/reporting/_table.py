"""A table of formatted cells, for the page and for LaTeX alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lindley.reporting._looks import Look
from lindley.reporting._wording import number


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


def name_cell(look: Look) -> Cell:
    """The cell that names a curve."""
    return Cell(look.brief, look=look)


def ends_of(row: Mapping[str, Any], *, shares: bool = False) -> tuple[str, str] | None:
    """A row's `low` and `high` as text, if it has them; shares in percentage points."""
    if row["low"] is None or row["high"] is None:
        return None
    scale, decimals = (100, 1) if shares else (1, 2)
    return number(scale * row["low"], decimals), number(scale * row["high"], decimals)


def landmarks(sizes: Sequence[int], round_sizes: Sequence[int], count: int) -> list[int]:
    """Up to `count` of the rising `sizes`: the largest, and the nearest to `round_sizes`."""
    positive = [size for size in sizes if size] or list(sizes)
    if len(positive) <= count:
        return positive
    largest = positive[-1]
    nearest = {
        positive[np.abs(np.log(positive) - np.log(wanted)).argmin()]
        for wanted in round_sizes
        if 0 < 1.5 * wanted <= largest
    }
    return [*sorted(nearest - {largest})[: count - 1], largest]
