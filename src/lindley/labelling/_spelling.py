"""Comparing cells that a spreadsheet may have changed in saving."""

import re
from collections.abc import Hashable
from decimal import Decimal

from lindley.core.formulas import FORMULA_START
from lindley.datasets import folded

_NUMBER = re.compile(r"[+-]?[0-9]{1,99}([.,][0-9]{1,99})?([eE][+-]?[0-9]{1,3})?")
_GUARD = re.compile(f"^'+(?={FORMULA_START})")
_DIGITS_ALWAYS_KEPT, _DIGITS_OF_A_SPREADSHEET = 6, 15


def loosely(text: str) -> Hashable:
    """Equal for spellings that differ only in case, spaces, or the way a number is written."""
    return _number(text) if _NUMBER.fullmatch(text) else folded(unguarded(text))


def unguarded(text: str) -> str:
    """`text` without the quote before a formula, which a workbook or a frame may have kept."""
    return _GUARD.sub("", text)


def shortened(text: str) -> str | None:
    """A number as a spreadsheet saves it, such as `7` for `007`; None for other text."""
    return f"{_number(text).normalize():f}" if _NUMBER.fullmatch(text) else None


def is_saved_form(own: str, written: str) -> bool:
    """Whether `written` is the cell `own`, but for what saving a file can do to it."""
    # An old code page puts a question mark for each letter that it lacks.
    is_damaged = len(own) == len(written) and all(
        b in (a, "?") for a, b in zip(own, written, strict=True)
    )
    return is_damaged or loosely(own) == loosely(written) or is_rounded(own, written)


def is_rounded(own: str, written: str) -> bool:
    """Whether `written` is the long number `own` as a spreadsheet keeps it, such as 1.23E+15."""
    if not (_NUMBER.fullmatch(own) and _NUMBER.fullmatch(written)):
        return False
    number = _number(written)
    digits = min(len(number.as_tuple().digits), _DIGITS_OF_A_SPREADSHEET)
    is_long = digits >= _DIGITS_ALWAYS_KEPT or "e" in written.lower()
    return is_long and abs(_number(own) - number) < Decimal(10) ** (number.adjusted() + 1 - digits)


def _number(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))
