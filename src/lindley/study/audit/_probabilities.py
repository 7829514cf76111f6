"""A user's own out-of-sample probabilities, checked and brought into the order of the labels."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindley.core.array_files import read_array
from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError, notify
from lindley.core.label_types import type_of
from lindley.core.seeds import stream
from lindley.core.tensors import as_array
from lindley.datasets import as_numbers, classes_of, is_frame, read_frame
from lindley.labelling import Labels
from lindley.selection.auditing import Verdicts, judge_classes

_SMALLEST = 1e-9
_ROUNDING = 0.02


def own_verdicts(source: Any, known: Labels, seed: int) -> Verdicts:
    """What the probabilities in `source` say of each label."""
    type_of(known.dataset).require_classes("--own-probabilities")
    return judge_classes(
        [_log_probabilities(source, known)],
        known.codes[known.labelled],
        rng=stream(seed, "noise"),
        votes=known.votes,
        confirmed=known.confirmed[known.labelled],
    )


def _log_probabilities(source: Any, known: Labels) -> Floats:
    """`[labelled example, label]`. A class that `source` lacks gets a probability near 0."""
    dataset = known.dataset
    is_path = isinstance(source, str | os.PathLike)
    if is_path and Path(source).suffix.lower() == ".npy":
        values, labels = _from_array(read_array(Path(source).expanduser()), known)
    elif is_path or is_frame(source):
        values, labels = _from_table(read_frame(source), known)
    else:
        values, labels = _from_array(source, known)
    sums = values.sum(axis=1, keepdims=True)
    if len(odd := np.flatnonzero(~((values >= 0) & (np.abs(sums - 1) <= _ROUNDING)).all(axis=1))):
        raise InputError(
            f"The probabilities of row {dataset.item_rows[known.examples[odd[0]], 0]} sum to "
            f"{sums[odd[0], 0]:.3g}, and the least is {values[odd[0]].min():.3g}. Each row needs "
            "numbers from 0 up that sum to 1; for logits, take the softmax first."
        )
    probabilities = np.zeros((len(values), len(dataset.classes)))
    probabilities[:, labels] = values / sums
    if (probabilities.argmax(axis=1) == dataset.labels[known.examples]).all():
        notify(
            "The probabilities prefer the given label in every row. If their model has learnt "
            "from these rows, it hides the wrong labels: give those of a cross-validation."
        )
    return np.asarray(np.log(np.maximum(probabilities, _SMALLEST)))


def _from_array(source: Any, known: Labels) -> tuple[Floats, Ints]:
    try:
        values = as_array(source, "The probabilities").astype(np.float64)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"The probabilities are no array of numbers ({error}).") from error
    names = known.dataset.classes
    for present in (np.unique(known.votes.labels), np.arange(len(names))):
        if values.shape[1:] == present.shape:
            values = values[_rows(len(values), known)]
            return values, _sorted_as_columns(present, values, known)
    raise InputError(
        f"The probabilities have the shape {values.shape}, but need a row for each training row "
        f"and a column for each of the {len(names):,} classes, in sorted order."
    )


def _sorted_as_columns(present: Ints, values: Floats, known: Labels) -> Ints:
    """The classes in the order of the columns.

    scikit-learn sorts labels as it got them, so `10` comes before `2` if they were text, and after
    it if they were numbers. A file does not say which, but the probabilities do.
    """
    names = pl.Series(known.dataset.classes).gather(present)
    position = dict(zip(names, present, strict=True))
    orders = [
        np.array([position[name] for name in each]) for each in (classes_of(names), sorted(names))
    ]
    given = known.codes[known.labelled, None]
    return max(orders, key=lambda order: np.nansum(values[given == order]))


def _from_table(table: pl.DataFrame, known: Labels) -> tuple[Floats, Ints]:
    names = known.dataset.classes
    prefix = "p_" if any(f"p_{name}" in table.columns for name in names) else ""
    labels = np.flatnonzero([prefix + name in table.columns for name in names])
    if len(missing := np.setdiff1d(known.votes.labels, labels)):
        name = names[missing[0]]
        raise InputError(f"The probabilities have no column {name!r} or {'p_' + name!r}.")
    values = as_numbers(table[[prefix + names[each] for each in labels]])
    if "row" not in table.columns or (not prefix and "row" in names):
        return values[_rows(len(values), known)], labels
    line_of = {row: line for line, row in enumerate(as_numbers(table[["row"]])[:, 0])}
    rows = known.dataset.item_rows[known.examples, 0]
    if lacking := [row for row in rows if row not in line_of]:
        raise InputError(f"The probabilities lack {len(lacking):,} rows, such as row {lacking[0]}.")
    return values[[line_of[row] for row in rows]], labels


def _rows(n_given: int, known: Labels) -> Ints:
    """Each labelled example's row among `n_given`: all rows, the training or the labelled ones."""
    dataset, n_labelled = known.dataset, len(known.labelled)
    choices = {
        len(dataset): known.examples,
        n_labelled: np.arange(n_labelled),
        len(dataset.train): known.labelled,
    }
    if n_given not in choices:
        raise InputError(
            f"There are probabilities for {n_given:,} rows, but {dataset.name} has "
            f"{len(dataset.train):,} training rows. Give one row for each, in their order."
        )
    return choices[n_given]
