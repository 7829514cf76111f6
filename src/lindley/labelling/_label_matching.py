"""Which example each line of a file of labels means, after a spreadsheet has had its way."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from decimal import Decimal
from functools import cached_property

import polars as pl

from lindley.core.formulas import FORMULA_START
from lindley.datasets import folded

_NUMBER = re.compile(r"[+-]?[0-9]{1,99}([.,][0-9]{1,99})?([eE][+-]?[0-9]{1,3})?")
_GUARD = re.compile(f"^'+(?={FORMULA_START})")
_DIGITS_OF_A_SPREADSHEET = 15


def loosely(text: str) -> Hashable:
    """Equal for spellings that differ only in case, spaces, or the way a number is written.

    The quote before a formula does not count either, since a workbook or a frame may have kept it.
    """
    return _number(text) if _NUMBER.fullmatch(text) else folded(_GUARD.sub("", text))


class Matcher:
    """Finds lines with `row`, `id` and `text` among the examples, which have the same columns.

    A row number goes stale when the data are sorted or grow, and a spreadsheet turns the id `007`
    into 7. So the row counts where what else the line says fits it, and otherwise the id or text.
    """

    def __init__(self, examples: pl.DataFrame, *, has_ids: bool) -> None:
        self._position_of_row = {row: position for position, row in enumerate(examples["row"])}
        self._ids = examples["id"].fill_null("").to_list() if has_ids else None
        has_texts = "text" in examples.columns
        self._texts = examples["text"].fill_null("").to_list() if has_texts else None

    def find(self, line: Mapping[str, str | None]) -> int | None:
        """The example's position, or None if the line fits none."""
        name = line.get("id") if self._ids else None
        text = line.get("text") if self._texts else None
        # Data without ids have their row numbers for ids.
        row = line.get("row") or (None if self._ids else line.get("id"))
        at_row = self._position_of_row.get(loosely(row or ""))
        if name is not None:
            return self._find_id(name, text, at_row)
        if text is None or self._has_text(at_row, text):
            return at_row
        return self._by_text.get(text)

    def has_moved(self, position: int, row: str | None) -> bool:
        """Whether the example now lies in another row than the line says."""
        return row is not None and self._position_of_row.get(loosely(row)) != position

    def contradicts(self, position: int, text: str | None) -> bool:
        """Whether the example has a text, and `text` is another."""
        return bool(self._texts and text) and not self._has_text(position, text)

    def _has_text(self, position: int | None, text: str | None) -> bool:
        """Whether `text` is that of the example, but for what saving a file can do to it."""
        if position is None or text is None or self._texts is None:
            return False
        own = self._texts[position]
        # An old code page puts a question mark for each letter that it lacks.
        is_damaged = len(own) == len(text) and all(
            b in (a, "?") for a, b in zip(own, text, strict=True)
        )
        return is_damaged or loosely(own) == loosely(text)

    def _find_id(self, name: str, text: str | None, at_row: int | None) -> int | None:
        assert self._ids is not None
        if at_row is not None and loosely(self._ids[at_row]) == loosely(name):
            return at_row
        if name in self._by_id:
            return self._by_id[name]
        if at_row is not None and (
            self._has_text(at_row, text) or _is_rounded(self._ids[at_row], name)
        ):
            return at_row
        return self._by_loose_id.get(loosely(name))

    @cached_property
    def _by_id(self) -> dict[Hashable, int]:
        return _unique_positions(self._ids or (), str)

    @cached_property
    def _by_loose_id(self) -> dict[Hashable, int]:
        return _unique_positions(self._ids or (), loosely)

    @cached_property
    def _by_text(self) -> dict[Hashable, int]:
        return _unique_positions(self._texts or (), str)


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))


def _is_rounded(own: str, written: str) -> bool:
    """Whether `written` is the long number `own` as a spreadsheet keeps it, such as 1.23E+15."""
    if not (_NUMBER.fullmatch(own) and _NUMBER.fullmatch(written)):
        return False
    number = _number(written)
    digits = min(len(number.as_tuple().digits), _DIGITS_OF_A_SPREADSHEET)
    return abs(_number(own) - number) < Decimal(10) ** (number.adjusted() + 1 - digits)


def _unique_positions(names: Iterable[str], key: Callable[[str], Hashable]) -> dict[Hashable, int]:
    positions = defaultdict(list)
    for position, name in enumerate(names):
        positions[key(name)].append(position)
    return {name: found[0] for name, found in positions.items() if len(found) == 1}
