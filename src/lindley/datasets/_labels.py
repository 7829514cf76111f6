"""From labels as they were written to classes or sets of tags, with what looks like a mistake."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.label_types import TAGS, LabelType
from lindley.core.limits import MAX_CLASSES, MAX_RARE_CLASSES, require_memory
from lindley.core.tags import tag_list, tags_in
from lindley.datasets.tables._annotations import choices_in
from lindley.datasets.tables._cells import as_text, notice_similar, once_each, series_of

_MANY_CLASSES = 50
_LONGEST_PYTHON_LIST = 10_000
_OPENING = r"""^(\[|[({]'|\{")"""


def label_text(
    cells: pl.Series, label_type: str | None = None, known: Collection[str] = ()
) -> pl.Series:
    """Each cell's label in its one spelling, with null for none.

    If `label_type` is `tags`, that is a JSON list, and a `known` tag is not divided at its commas.
    Otherwise `["bill"]` is `bill`, and `[]` is no label.
    """
    if label_type == TAGS.name:
        return once_each(as_text(cells), lambda distinct: _tag_lists(distinct, known))
    return once_each(as_text(cells, warn=True), lambda distinct: _respelt(_unlisted(distinct)))


def are_tags(cells: pl.Series) -> bool:
    """Whether a cell lists several labels. Numbers must be whole, and in lists in every cell."""
    distinct = as_text(cells).drop_nulls().unique()
    lists = _lists_in(distinct)
    several = [entry for each in lists.values() if len(each) > 1 for entry in each]
    if any(isinstance(entry, str) for entry in several):
        return True
    # Otherwise `[0, 10]` may be an interval beside `(10, 20]`, and `[0.3, 0.7]` a soft label.
    are_whole = all(isinstance(entry, int | float) and entry % 1 == 0 for entry in several)
    return bool(several) and are_whole and len(lists) == len(distinct)


def classes_of(labels: pl.Series) -> tuple[str, ...]:
    """The distinct labels in order: of their values, if all are numbers."""
    distinct = labels.unique().sort()
    if not (numbers := distinct.cast(pl.Float64, strict=False)).has_nulls():
        distinct = distinct.gather(np.argsort(numbers.to_numpy(), kind="stable"))
    return tuple(distinct)


def tag_sets(labels: pl.Series, used: pl.Series, declared: Iterable[str]) -> tuple[str, ...]:
    """The distinct `labels` that have only tags of the `used` ones.

    A `declared` tag that none of those has is added as the set of itself alone.
    """
    known = set(TAGS.label_set(tuple(used.unique())))
    others = set(labels.drop_nulls().unique()).difference(sets := {*used.unique()})
    sets |= {text for text in others if known.issuperset(tags_in(text))}
    return tuple(sorted(sets | {tag_list([tag]) for tag in declared if tag not in known}))


def check_labels(
    labels: pl.Series, task: str, label_type: LabelType, *, check_spelling: bool
) -> None:
    """Refuse too many classes or tags, and point out those that may not be meant as such.

    A treebank needs no `check_spelling`, since its labels come from a fixed list.
    """
    names, n_uses = label_type.label_set(tuple(labels.unique().sort())), len(labels)
    if label_type is TAGS:
        n_uses = sum(len(tags_in(text)) * n for text, n in labels.value_counts().iter_rows())
        require_memory(2 * len(labels) * len(names), f"Keeping {len(names):,} tags", "Use fewer.")
    noun = "tags" if label_type is TAGS else "labels"
    found = f"{task!r} has {len(names):,} different {noun} in {len(labels):,} rows"
    are_rare = 2 * len(names) > n_uses
    if len(names) > (MAX_RARE_CLASSES if are_rare else MAX_CLASSES):
        raise InputError(
            f"{found}. The limit is {MAX_CLASSES:,}, or {MAX_RARE_CLASSES:,} with fewer than two "
            "rows for each. Ids and texts are no labels: choose others with --label. For "
            "measurements, add --label-type number; for cells such as a;b, --label-type tags."
        )
    if are_rare and len(names) > _MANY_CLASSES:
        notify(f"{found}. All are taken for {label_type.plural}, even if they are ids or texts.")
    if check_spelling:
        notice_similar(names, "labels", label_type.plural)
    if check_spelling and label_type is not TAGS:
        _notice_several(names, task)
        _notice_minus_one(labels, names, task)


def _respelt(names: pl.Series) -> pl.Series:
    """MacOS decomposes accents, and pandas saves whole numbers as `1.0` wherever one is blank."""
    names = names.str.normalize("NFC")
    are_whole = names.str.contains(r"^-?\d+([.,]0)?$").all()
    return names.str.replace(r"[.,]0$", "") if are_whole else names


def _unlisted(cells: pl.Series) -> pl.Series:
    """A list of one label is that label. A longer one is a class, in whatever order it is."""
    if not (lists := _lists_in(cells)):
        return cells
    names = [each[0] if len(each) == 1 else _combination(each) for each in lists.values()]
    return cells.replace(list(lists), as_text(series_of(names, cells.name)))


def _combination(labels: list[Any]) -> list[Any] | None:
    are_names = all(isinstance(each, str) for each in labels)  # Numbers may be an interval's ends.
    return (sorted(labels) if are_names else labels) or None


def _tag_lists(cells: pl.Series, known: Collection[str]) -> pl.Series:
    sets = {cell: tags_in(json.dumps(each, default=str)) for cell, each in _lists_in(cells).items()}
    whole = {*known, *(tag for tags in sets.values() for tag in tags)}
    # Label Studio's flat exports write several choices as an object, and a single one bare.
    is_export = cells.str.starts_with('{"').any()
    for cell in set(cells) - sets.keys():
        sets[cell] = (cell,) if is_export or cell in whole else tags_in(cell)
    written = list({tag for tags in sets.values() for tag in tags})
    names = dict(zip(written, _respelt(as_text(series_of(written, "tag"))), strict=True))
    lists = [tag_list(names[tag] for tag in sets[cell]) for cell in cells]
    return pl.Series(lists, dtype=pl.String)


def _lists_in(cells: pl.Series) -> dict[str, list[Any]]:
    """The entries of those cells that are lists. Rows of 0 and 1 give the positions of their 1s."""
    opened = cells.filter(cells.str.contains(_OPENING))
    lists = {cell: found for cell in opened if (found := _as_list(cell)) is not None}
    if _are_indicators(lists.values()):
        return {cell: np.flatnonzero(row).tolist() for cell, row in lists.items()}
    return lists


def _are_indicators(rows: Iterable[list[Any]]) -> bool:
    widths = {len(row) if all(entry in (0, 1) for entry in row) else 0 for row in rows}
    return len(widths) == 1 and min(widths) > 1


def _as_list(cell: str) -> list[Any] | None:
    """The list that JSON, Python, NumPy or Label Studio would write like this."""
    found: Any = None
    with suppress(ValueError, RecursionError):
        found = json.loads(cell)
    if found is None and len(cell) <= _LONGEST_PYTHON_LIST:
        with (
            suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),  # Python warns of escapes that it lacks.
        ):
            found = ast.literal_eval(re.sub(r"""(['"])\s+\1""", r"\1, \1", cell))
    found = choices_in(found) if isinstance(found, dict) else found
    return list(found) if isinstance(found, list | tuple | set) else None


def _notice_several(classes: Collection[str], task: str) -> None:
    """A cell seems to hold several labels if a part of it is a label elsewhere."""
    known = set(classes)
    bare = (name for name in classes if not re.fullmatch(r"\[.*|-?\d+,\d+", name, re.DOTALL))
    several = [name for name in bare if len(tags := tags_in(name)) > 1 and known & {*tags}]
    if several:
        notify(
            f"Some cells of {task!r} seem to hold several labels, such as {several[0][:60]!r}, and "
            "each combination counts as a class. To learn them apart, give --label-type tags."
        )


def _notice_minus_one(labels: pl.Series, classes: Collection[str], task: str) -> None:
    """scikit-learn and many data sets write -1 for "unlabelled", unless the other class is 1."""
    is_only_negative = [name for name in classes if name.startswith("-")] == ["-1"]
    if is_only_negative and set(classes) not in ({"-1", "1"}, {"-1", "+1"}):
        share = labels.eq("-1").sum() / len(labels)
        notify(
            f"In {task!r}, -1 is a class, with {share:.0%} of the labels. If it "
            "means unlabelled, leave those blank: in an array, as NaN, None or ''."
        )
