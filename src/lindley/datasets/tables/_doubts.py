"""Rows and columns that are read as they stand, but may not be meant as examples or features."""

import re
import shlex
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np
import polars as pl

from lindley.core.arrays import Floats
from lindley.core.errors import notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Column
from lindley.datasets._dataset import Dataset
from lindley.datasets.tables._cells import listed, notice_similar, row_named
from lindley.datasets.tables._columns import columns_of
from lindley.datasets.tables._types import are_codes

_ROLE_LIKE = re.compile(r"(?i)labels?|class|target|groups?|fold|split")
_STEPS_THAT_SHOW_ORDER, _STEPS_EXAMINED = 11, 50
_ORDERLY_SHARE = 0.9
_WORDS_COMPARED = 10_000


def notice_doubtful(columns: Sequence[Column], guessed: Mapping[str, pl.Series], name: str) -> None:
    """Warn of such rows and columns. `guessed` has the cells of each column of no stated type."""
    for column in [each for each in columns if each.name in guessed]:
        start, values = f"The column {column.name!r} is used as a feature.", column.values
        if column.type == "category" and len(column.words) <= _WORDS_COMPARED:
            notice_similar(column.words, f"values of {column.name!r}", "categories")
        if _ROLE_LIKE.fullmatch(column.name):
            notify(f"{start} If it is none, name it with --label, --group or --ignore.")
        elif column.type == "number" and _rises_like_ids(values):
            notify(f"{start} If it only numbers the rows, name it with --id or --ignore.")
        elif column.type == "number" and are_codes(guessed[column.name], values):
            notify(f"{start} If its numbers are codes, give --types '{column.name}=category'.")
    if [each.type for each in columns] == ["text", "text"]:
        notify(
            "The two texts are represented apart, so nothing says how alike they are. To compare "
            f"them as a pair, give --text {shlex.quote(','.join(each.name for each in columns))}."
        )
    filled = [c.values for c in columns if c.type == "number" and not np.isnan(c.values[-1])]
    is_total = all(
        len(each) > 3 and np.isclose(each[-1], np.nansum(each[:-1]), atol=0) for each in filled
    )
    if is_total and any(each[-1] for each in filled):
        notify(f"The last row of {name} is the sum of the others. If it is a total, remove it.")
    if len(rows := np.flatnonzero(reduce(np.logical_and, (each.blanks() for each in columns)))):
        notify(
            f"{len(rows):,} row(s) of {name} are blank in every feature, the first being row "
            f"{row_named(rows[0])}. If they are no examples, remove them."
        )


def notice_leaks(dataset: Dataset) -> None:
    """Name the columns that follow the order of a table that is sorted by label."""
    rows = dataset.train[dataset.labels[dataset.train] != UNLABELLED]
    labels = dataset.labels[rows]
    n_changes, n_classes = np.count_nonzero(np.diff(labels)), np.count_nonzero(np.bincount(labels))
    if not 0 < n_changes < n_classes <= len(rows) / 2:
        return
    rows = rows[:: max(1, len(rows) // _STEPS_EXAMINED)]
    ordered = [each for each in columns_of(dataset.items) if each.type in ("number", "date")]
    if leaks := [each.name for each in ordered if _is_orderly(each.values[rows])]:
        notify(
            f"{dataset.name} is sorted by label, and {listed(leaks)} follow(s) the order of its "
            "rows. That is a likely leak, which new rows will not have: give it to --ignore."
        )


def _rises_like_ids(numbers: Floats) -> bool:
    if len(numbers) <= _STEPS_THAT_SHOW_ORDER or numbers[0] % 1:
        return False
    return bool((np.diff(numbers) > 0).all() and not (numbers % 1).any())


def _is_orderly(values: Floats) -> bool:
    steps = np.diff(values[~np.isnan(values)])
    n_up, n_down = (steps > 0).sum(), (steps < 0).sum()
    return bool(max(n_up, n_down) >= max(_STEPS_THAT_SHOW_ORDER, _ORDERLY_SHARE * (n_up + n_down)))
