"""Cells as dates and times of day, in the usual spellings."""

from collections.abc import Sequence

import polars as pl

from lindley.core.arrays import Floats
from lindley.datasets.tables._cells import agreed_notations, as_text, once_each

ORDERS = ("dmy", "mdy")

_TIME = (
    r"(?i)(?:^|T|,?\s+(?:at\s+)?)(?<hour>[012]?[0-9]):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9](?:\.[0-9]+)?))?\s*(?:(?<half>[ap])\.?m\.?)?"
    r"\s*(?:Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)?$"
)
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+"
# Each format, and the shape of the cells that it is tried on.
_CLEAR = {
    "%Y %m %d": r"^[12]\d{3} \d\d? \d\d?$",
    "%Y %m": r"^(19|20)\d\d \d\d$",
    "%m %Y": r"^\d\d? (19|20)\d\d$",
    "%d %B %Y": r"^\d\d? \pL+ \d{4}$",
    "%d %B %y": r"^\d\d? \pL+ \d\d$",
    "%B %d %Y": r"^\pL+ \d\d? \d{4}$",
    "%Y %B %d": r"^\d{4} \pL+ \d\d?$",
    "%B %Y": r"^\pL+ \d{4}$",
    "%Y%m%d": r"^[12]\d{7}$",
}
_IN_ORDER = {
    order: {f"{first} %Y": r"^\d\d? \d\d? \d{4}$", f"{first} %y": r"^\d\d? \d\d? \d\d$"}
    for order, first in zip(ORDERS, ("%d %m", "%m %d"), strict=True)
}


def are_dates(text: pl.Series) -> pl.Series:
    """Whether each cell is a date or a time of day, in one order of day and month or the other."""
    day_first, month_first = (_seconds(text, order) for order in ORDERS)
    return day_first.is_not_null() | month_first.is_not_null()


def date_orders(columns: Sequence[pl.Series], earlier: Sequence[str | None]) -> list[str | None]:
    """Each column's order of day and month, or None where it makes no difference."""
    texts = [as_text(each.clear() if each.dtype.is_temporal() else each) for each in columns]
    days = [each.str.replace(_TIME, "") for each in texts]
    flags = {order: f"--types '{{}}={order}'" for order in ORDERS}
    return agreed_notations(days, lambda day, order: _days(day, _IN_ORDER[order]), flags, earlier)


def read_dates(column: pl.Series, order: str | None) -> Floats:
    """Seconds since 1970 by the local clock, with NaN where a cell is blank or no date."""
    if column.dtype == pl.Datetime:
        return (column.dt.replace_time_zone(None).dt.epoch("ms") / 1e3).to_numpy()
    return once_each(as_text(column), lambda text: _seconds(text, order or ORDERS[0])).to_numpy()


def _seconds(text: pl.Series, order: str) -> pl.Series:
    day_part = text.str.replace(_TIME, "")
    days = once_each(day_part, lambda day: _days(day, _CLEAR | _IN_ORDER[order]))
    time = text.str.extract_groups(_TIME).struct.unnest()
    hour, minute, second = (pl.col(name).cast(pl.Float64) for name in ("hour", "minute", "second"))
    is_late = pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(is_late.is_null()).then(hour).otherwise(hour % 12 + 12 * is_late)
    in_day = time.select(3600 * hour + 60 * minute + second.fill_null(0)).to_series()
    return in_day.zip_with(day_part.eq_missing(""), 86_400.0 * days + in_day.fill_null(0))


def _days(day_part: pl.Series, formats: dict[str, str]) -> pl.Series:
    """Days since 1970, by the first format that fits."""
    day = day_part.str.replace(_WEEKDAY, "")
    day = day.str.replace(r"(?i)(\d)(st|nd|rd|th)\b", "$1").str.replace(r"(?i)\bsept\b", "sep")
    is_version = day.str.contains(r"^(\d\.\d\d?|\d\d\.\d)\.\d\d$").fill_null(False)
    day = day.set(is_version, None).str.replace_all(r"[\s,./-]+", " ").str.strip_chars()
    tries = [
        pl.when(pl.first().str.contains(shape)).then(pl.first()).str.to_date(form, strict=False)
        for form, shape in formats.items()
    ]
    return day.to_frame().select(pl.coalesce(tries).cast(pl.Int64)).to_series()
