"""One variable of a table. Outcomes are text, so that Python and the shell agree."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.errors import InputError, notify

BLANK = ""

_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]*)([.,][0-9]*)?(e[+-]?[0-9]{1,3})?")
_PERHAPS_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


@dataclass(frozen=True, eq=False)
class Column:
    """The outcomes of a variable, and the position among them that each row has."""

    outcomes: tuple[str, ...]
    codes: Ints

    @classmethod
    def of(cls, name: str, values: Any) -> Self:
        """Encode a sequence: numbers by size, then texts. A missing value is an outcome too."""
        text = _text(name, values).fill_null(BLANK)
        outcomes = text.unique().sort()
        if not outcomes.equals(outcomes.str.normalize("NFC")):  # macOS decomposes accents
            return cls.of(name, text.str.normalize("NFC"))
        outcomes = outcomes[outcomes.cast(pl.Float64, strict=False).to_numpy().argsort(stable=True)]
        column = cls(tuple(outcomes), text.cast(pl.Enum(outcomes)).to_physical().to_numpy())
        column._point_out_oddities(name)
        return column

    def find(self, outcome: str) -> int | None:
        """The position of `outcome`; else of the only outcome that is another spelling of it."""
        alike = self._by_spelling.get(_spelling(outcome), [])
        if len(alike) == 1:
            return alike[0]
        return next((code for code in alike if self.outcomes[code] == outcome), None)

    def stacked(self, lower: Self) -> Self:
        """These rows, then those of `lower`, whose new outcomes join the alphabet."""
        outcomes, codes = list(self.outcomes), []
        for own_code, outcome in enumerate(lower.outcomes):
            code = self.find(outcome)
            if code is None or lower.find(outcomes[code]) != own_code:
                code = len(outcomes)
                outcomes.append(outcome)
            codes.append(code)
        return type(self)(tuple(outcomes), np.r_[self.codes, np.array(codes)[lower.codes]])

    @cached_property
    def _by_spelling(self) -> dict[Hashable, list[int]]:
        codes = defaultdict(list)
        for code, outcome in enumerate(self.outcomes):
            codes[_spelling(outcome)].append(code)
        return codes

    def _point_out_oddities(self, name: str) -> None:
        if BLANK in self.outcomes:
            blanks = np.count_nonzero(self.codes == self.outcomes.index(BLANK))
            notify(
                f"{name!r} is blank in {blanks:,} of {len(self.codes):,} rows. "
                'A blank counts as an outcome of its own, written "".'
            )
        if twins := next((codes for codes in self._by_spelling.values() if len(codes) > 1), None):
            first, second = (self.outcomes[code] for code in twins[:2])
            notify(f"{name!r} holds both {first!r} and {second!r}; they count as two outcomes.")


def _spelling(outcome: str) -> Hashable:
    """Equal for `1`, `1.0` and `1,0`, or `True` and `true`, but not for `7` and `007`."""
    spelling = unicodedata.normalize("NFKC", outcome).strip().casefold()
    if _NUMBER.fullmatch(spelling) and not _PERHAPS_THOUSANDS.fullmatch(spelling):
        return Decimal(spelling.replace(",", "."))
    return spelling


def _text(name: str, values: Any) -> pl.Series:
    if hasattr(values, "isna"):  # pandas has missing values of its own
        values = values.to_numpy(dtype=object, na_value=None)
    if not isinstance(values, pl.Series):
        array = values if isinstance(values, np.ndarray) else np.array(values, dtype=object)
        if array.ndim != 1:
            raise InputError(f"{name!r} has the shape {array.shape}; give one outcome a sample.")
        if array.dtype.kind not in "biuf":
            cells = [None if each is None or each != each else str(each) for each in array]
            return pl.Series(cells, dtype=pl.String)
        values = pl.Series(array)
    series: pl.Series = values.alias("")  # polars reads a name such as * as a pattern
    if series.dtype.is_float():
        series = series.set(series == 0, 0.0).fill_nan(None)  # rounding leaves -0.0 behind
    try:
        return series.cast(pl.String)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name!r} holds {series.dtype}; give text or numbers.") from error
