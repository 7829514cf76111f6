"""From labels as they were written to classes, and what a user should know about those."""

import ast
import re
import warnings
from contextlib import suppress

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.limits import MAX_CLASSES, MAX_RARE_CLASSES
from lindley.datasets.tables._cells import as_text, notice_similar, once_each, series_of

_MANY_CLASSES = 50
_LONGEST_LIST = 10_000
_OPENING = r"^(\[|[({]')"
_SEPARATOR = re.compile(r"\s*[#|;,]\s*")


def label_text(labels: pl.Series) -> pl.Series:
    """Labels as text. pandas saves whole numbers as `1.0` wherever one is blank: that is `1`."""

    def respelt(distinct: pl.Series) -> pl.Series:
        text = _without_lists(distinct).str.normalize("NFC")  # macOS decomposes accents in names
        are_whole = text.str.contains(r"^-?\d+([.,]0)?$").all()
        return text.str.replace(r"[.,]0$", "") if are_whole else text

    return once_each(as_text(labels, warn=True), respelt)


def classes_of(labels: pl.Series) -> tuple[str, ...]:
    """The distinct labels in order: of their values, if all are numbers."""
    distinct = labels.unique().sort()
    if not (numbers := distinct.cast(pl.Float64, strict=False)).has_nulls():
        distinct = distinct.gather(np.argsort(numbers.to_numpy(), kind="stable"))
    return tuple(distinct)


def check_labels(labels: pl.Series, task: str, *, are_tags: bool) -> None:
    """Refuse labels that cannot be classes, and point out those that may not be meant as such."""
    distinct = labels.unique().sort().to_list()
    found = f"{task!r} has {len(distinct):,} different labels in {len(labels):,} rows"
    are_rare = 2 * len(distinct) > len(labels)
    if len(distinct) > (MAX_RARE_CLASSES if are_rare else MAX_CLASSES):
        raise InputError(
            f"{found}. The limit is {MAX_CLASSES:,}, or {MAX_RARE_CLASSES:,} with fewer than two "
            "rows for each. Ids and texts are no labels: choose others with --label. For "
            "measurements, add --label-type number."
        )
    if are_rare and len(distinct) > _MANY_CLASSES:
        notify(f"{found}. Each is taken for a class, even if it is an id or a measurement.")
    if not are_tags:  # A treebank's spelling is never in doubt.
        notice_similar(distinct, "labels", "classes")
        _notice_several(distinct, task)
        _notice_minus_one(labels, distinct, task)


def _without_lists(text: pl.Series) -> pl.Series:
    """`["bill"]` is `bill`, and `[]` is no label. A longer list is a class, in whatever order."""
    cells = text.filter(text.str.contains(_OPENING)).unique()
    lists = {cell: found for cell in cells if (found := _as_list(cell)) is not None}
    if not lists:
        return text
    names = [found[0] if len(found) == 1 else _combination(found) for found in lists.values()]
    return text.replace(list(lists), as_text(series_of(names, text.name)))


def _as_list(cell: str) -> list[object] | None:
    """The list, or the tuple or set of names, that JSON or Python would write like this."""
    if re.match(_OPENING, cell) and len(cell) <= _LONGEST_LIST:
        with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            with warnings.catch_warnings(action="ignore"):  # about escapes that Python lacks
                found = ast.literal_eval(re.sub(r"""(['"])\s+\1""", r"\1, \1", cell))  # NumPy's
            return list(found) if isinstance(found, list | tuple | set) else None
    return None


def _combination(labels: list[object]) -> list[object] | None:
    are_names = all(isinstance(each, str) for each in labels)  # numbers may be one-hot
    return (sorted(labels, key=str) if are_names else labels) or None


def _notice_several(classes: list[str], task: str) -> None:
    """A cell holds several labels if it is a list, or if a part of it is a label elsewhere."""
    known = set(classes)

    def is_several(name: str) -> bool:
        parts = _SEPARATOR.split(name)
        if len(parts) < 2 or not all(parts) or re.fullmatch(r"-?\d+,\d+", name):  # a decimal comma
            return False
        return _as_list(name) is not None or not known.isdisjoint(parts)

    if several := list(filter(is_several, classes)):
        notify(
            f"Some cells of {task!r} hold several labels, such as {several[0][:60]!r}. A row "
            f"has one class, so each of the {len(several):,} combination(s) counts as a class of "
            "its own. To learn the labels apart, make a column for each."
        )


def _notice_minus_one(labels: pl.Series, classes: list[str], task: str) -> None:
    """scikit-learn and many data sets mean "unlabelled" by it, unless the classes are -1 and 1."""
    is_only_negative = [name for name in classes if name.startswith("-")] == ["-1"]
    if is_only_negative and set(classes) not in ({"-1", "1"}, {"-1", "+1"}):
        share = labels.eq("-1").sum() / len(labels)
        notify(
            f"In {task!r}, -1 is a class, with {share:.0%} of the labels. If it "
            "means unlabelled, leave those blank: in an array, as NaN, None or ''."
        )
