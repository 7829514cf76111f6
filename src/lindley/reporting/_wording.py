"""Numbers and lists as people write them."""

import math
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

MISSING = "–"

_MOST_NAMED = 4


def number(value: float | None, decimals: int = 2, *, signed: bool = False) -> str:
    """`value` with a true minus sign; one that rounds to zero has no sign."""
    if value is None or math.isnan(value):
        return MISSING
    has_sign = signed and round(value, decimals) != 0
    text = f"{value:{'+' if has_sign else '-'}z,.{decimals}f}"
    return text.replace("-", "−").replace("inf", "∞")


def gap(value: float | None, *, signed: bool = False) -> str:
    """A difference, with a third decimal where two would show a small one as none."""
    is_small = value is not None and 0.0005 <= abs(value) < 0.005
    return number(value, 3 if is_small else 2, signed=signed)


def amount(row: Mapping[str, Any], unit: str = "") -> str:
    """A row's `value` with its interval, to a third decimal where two would hide its width."""
    value, low, high = row["value"], row["low"], row["high"]
    if low is None or not math.isfinite(low):
        return f"{number(value)} {unit}".strip() + ", with no interval"
    decimals = 3 if 0 < high - low < 0.02 else 2
    interval = f"95% interval {number(low, decimals)} to {number(high, decimals)}"
    return f"{number(value, decimals)} {unit}".strip() + f" ({interval})"


def percent(share: float | None, decimals: int = 1) -> str:
    """A share of 1 as a percentage."""
    if share is None or math.isnan(share):
        return MISSING
    return f"{number(100 * share, decimals)}%"


def exact_percent(share: float) -> str:
    """A share that the user chose, with no more digits than it has."""
    return f"{100 * share:zg}%".replace("-", "−")


def abbreviated(size: float) -> str:
    """A size for an axis: 500, 1k, 2,997, 20k, 1M."""
    for scale, suffix in ((1_000_000, "M"), (1_000, "k")):
        if size and size % scale == 0:
            return f"{size // scale:,.0f}{suffix}"
    return number(size, 0)


def counted(count: int, noun: str) -> str:
    """`count` with its noun, which takes a regular plural."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    """`text` at the start of a line; unlike `str.capitalize`, this keeps other capitals."""
    return text[:1].upper() + text[1:]


def listed(names: Sequence[str], last: str = "and") -> str:
    """`a, b and c`, cut short if there are many."""
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def ranges(numbers: Sequence[int]) -> str:
    """Rising numbers as `0–4, 7, 10–12`."""
    stretches = []
    for _, stretch in groupby(enumerate(numbers), lambda each: each[1] - each[0]):
        first, *rest = (value for _, value in stretch)
        stretches.append(f"{first}–{rest[-1]}" if rest else str(first))
    return ", ".join(stretches)


def size_range(first: int, last: int) -> str:
    """A run of training sizes."""
    return counted(first, "label") if first == last else f"{first:,} to {last:,} labels"


def setting(value: object) -> str:
    """A JSON value on one line."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {setting(each)}" for key, each in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value)) or "none"
    if isinstance(value, float):
        return f"{value:g}"
    return "none" if value is None else str(value)
