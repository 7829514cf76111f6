"""A data set's labels as classes, numbers or tags, each in its one spelling."""

from dataclasses import replace

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import CLASSES, NUMBERS, TAGS, type_named
from lindley.datasets._dataset import Dataset
from lindley.datasets._labels import label_text
from lindley.datasets._options import DataOptions
from lindley.datasets.tables._cells import filled_text, row_named
from lindley.datasets.tables._numbers import are_numbers, decimal_marks, read_numbers
from lindley.datasets.tables._types import prevail

# With no more different labels than this, whole numbers are taken for names of classes.
_FEW_WHOLE_NUMBERS = 20
_FEW_FRACTIONS = 4
_LABELS_EXAMINED = 1000


def typed(dataset: Dataset, options: DataOptions) -> Dataset:
    """`dataset`, whose labels are as written, with the type that `options` or the labels tell.

    Without `label_type`, they are numbers if they are mostly distinct and not all whole.
    """
    asked = options.get("label_type") if dataset.label_type == CLASSES.name else dataset.label_type
    if asked is not None:
        type_named(asked)  # It refuses an unknown one.
    written, decimal = pl.Series(dataset.task, dataset.classes, pl.String), options.get("decimal")
    if asked == TAGS.name:
        lists = label_text(written, asked)
        positions = lists.rank("dense").cast(pl.Int64).to_numpy() - 1
        return _relabelled(dataset, positions, tuple(lists.unique().sort()), asked)
    if asked == NUMBERS.name:
        return _with_numbers(dataset, written, _numbers_of(written, decimal))
    filled = filled_text(written, of_numbers=True).drop_nulls()
    filled = filled.gather_every(len(filled) // _LABELS_EXAMINED + 1)
    if asked == "class" or not prevail(are_numbers(filled), filled):
        return dataset
    try:
        numbers = _numbers_of(written, decimal)
    except InputError:
        return dataset
    n_distinct, is_whole = np.count_nonzero(~np.isnan(numbers)), not (numbers % 1 > 0).any()
    if n_distinct <= (_FEW_WHOLE_NUMBERS if is_whole else _FEW_FRACTIONS):
        return dataset
    n_labels = np.count_nonzero(~np.isnan(np.r_[numbers, np.nan][dataset.labels]))
    if not is_whole and 2 * n_distinct > n_labels:
        return _with_numbers(dataset, written, numbers)
    # Classes that are numbered from 0 or 1 leave few gaps.
    if not (is_whole and np.nanmin(numbers) in (-1, 0, 1) and np.nanmax(numbers) < 2 * n_distinct):
        notify(
            f"{dataset.task!r} looks like a quantity, but each of its {n_distinct:,} values is "
            "taken for a class. Say which it is with --label-type number or --label-type class."
        )
    return dataset


def _numbers_of(written: pl.Series, decimal: str | None) -> Floats:
    """The number that each label says, with NaN where it says none."""
    filled = filled_text(written, of_numbers=True)
    try:
        numbers = read_numbers(filled, *decimal_marks([filled], [None], decimal))
    except InputError as error:  # Its row would be a position among the distinct labels.
        raise InputError(
            f"The labels of {written.name!r} leave their decimal mark in doubt. Write them alike, "
            "or name it with --decimal."
        ) from error
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _with_numbers(dataset: Dataset, written: pl.Series, numbers: Floats) -> Dataset:
    """Each value is spelled in one way, which reads back exactly. A mark such as `NA` is none."""
    is_filled = filled_text(written, of_numbers=True).is_not_null().to_numpy()
    if len(odd := np.flatnonzero(np.isnan(numbers) & is_filled)):
        rows = dataset.item_rows[dataset.labels == odd[0], 0]
        raise InputError(
            f"The label {written[int(odd[0])][:40]!r} of {written.name!r}"
            + "".join(f", in row {row_named(row)}," for row in rows[:1])
            + " is no finite number, and the labels are to be numbers. Correct it, or leave it "
            "blank. If they are classes, give --label-type class."
        )
    values = np.unique(numbers[~np.isnan(numbers)]) + 0.0
    positions = np.where(np.isnan(numbers), UNLABELLED, values.searchsorted(numbers))
    classes = tuple(repr(value).removesuffix(".0") for value in values.tolist())
    return _relabelled(dataset, positions, classes, NUMBERS.name)


def _relabelled(dataset: Dataset, positions: Ints, classes: tuple[str, ...], kind: str) -> Dataset:
    """`dataset`, each of whose distinct labels becomes the one at its position in `classes`."""
    if (votes := dataset.votes) is not None:
        votes = replace(votes, labels=positions[votes.labels]).filled()
    labels = np.r_[positions, UNLABELLED][dataset.labels]
    return replace(dataset, votes=votes, labels=labels, classes=classes, label_type=kind)
