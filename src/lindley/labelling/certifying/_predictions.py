"""A table of predictions, from `predict` or from any other model."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError, muted_notices, notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Numbers
from lindley.core.label_types import CLASSES, NUMBERS, TAGS, type_of
from lindley.datasets import (
    Dataset,
    are_tags,
    as_numbers,
    find_column,
    folded,
    label_text,
    listed,
    read_table,
    typed,
    unreserved,
)
from lindley.labelling._catalogue import Catalogue
from lindley.labelling._digests import DIGEST
from lindley.labelling.certifying._giveaways import may_give_away

_OWN_COLUMNS = ("row", "id", "predicted", "confidence")
_ADDED_BY_PREDICT = ("digest", "given", "novelty")
_SHOWN_AS_THEY_ARE = ("text", "file")
_AUDIT_COLUMNS = ("rank", "score", "chance_wrong", "given", "suggested", "mistake", "all_votes")
_MOST_GROUPS = 1000
_DECIMALS_KEPT = 12  # A spreadsheet or pandas may change the last digits.


@dataclass(frozen=True, eq=False)
class Predicted:
    """A model's labels, in the order of their rows.

    Attributes:
        name: What to call the table.
        table: All its columns, as text.
        described: `row, id`, and the columns that a person needs to read a row.
        digests: The rows' digests, if `predict` wrote the table.
        given: The labels that the rows have in their data, which are people's.
        hidden: The other columns, which are never read or shown: they may give an answer away.
        classes: The labels that the model gives.
        labels: Positions in `classes`; -1 where it gives none.
        confidence: On any scale; minus infinity where it gives none.
        label_type: Tags if the predictions are lists, and otherwise classes.
        is_audit: Whether the "predictions" are the labels that an audit judged, and `given` holds
            its corrections.
    """

    name: str
    table: pl.DataFrame
    described: pl.DataFrame
    digests: pl.Series | None
    given: pl.Series
    hidden: tuple[str, ...]
    classes: tuple[str, ...]
    labels: Ints
    confidence: Floats
    label_type: str
    is_audit: bool

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def digest(self) -> str:
        """Equal for tables that give the same rows the same labels and order of confidence."""
        ranks = np.unique(self.confidence, return_inverse=True)[1]
        arrays = (self.described["row"].to_numpy(), self.labels, ranks)
        return digest(self.classes, [each.astype("<i8") for each in arrays])

    def with_prediction(self, positions: Ints) -> Ints:
        """Those of `positions` for which the model gives a label."""
        return np.extract(self.labels[positions] != UNLABELLED, positions)

    def groups(self, by: str) -> pl.Series:
        """The column `by`. `predict` puts `data_` before one that is named like one of ours."""
        columns = self.table.columns
        name = f"data_{by}" if folded(f"data_{by}") in map(folded, columns) else by
        groups = self.table[find_column(name, columns)].fill_null("(blank)").alias(by)
        if groups.n_unique() > _MOST_GROUPS:
            raise InputError(
                f"--by {by} makes {groups.n_unique():,} groups, and the most is {_MOST_GROUPS:,}. "
                "Each needs a few dozen checks, so give a column with fewer values."
            )
        return groups

    def catalogue(self) -> Catalogue:
        """The rows as a pool, so that lines of labels find them as they find those of any data."""
        rows, ids = self.described["row"], self.described["id"].fill_null("")
        classes = tuple(dict.fromkeys([*self.classes, *self.given.drop_nulls().unique().sort()]))
        given = self.given.cast(pl.Enum(classes)).to_physical().cast(pl.Int64)
        dataset = Dataset(
            name=self.name,
            task="label",
            items=Numbers(np.empty((len(self), 0))),
            item_rows=rows.to_numpy()[:, None],
            labels=given.fill_null(UNLABELLED).to_numpy(),
            classes=classes,
            groups=None,
            ids=None if ids.equals(rows.cast(pl.String)) else tuple(ids),
            train=np.arange(len(self)),
            test=np.arange(0),
            label_type=self.label_type,
        )
        digests_of = None if self.digests is None else self.digests.gather
        return Catalogue(dataset, self.described.with_columns(label=self.given), digests_of)


def read_predictions(source: Any, *, to_certify: bool = True) -> Predicted:
    """A file or a data frame with `predicted` and `confidence`, and perhaps `row` and `id`.

    Unless they are `to_certify`, they need no confidence, and an audit's labels may stand for them.
    """
    name = Path(source).name if isinstance(source, str | os.PathLike) else "the predictions"
    table = read_table(source)
    for column in table.columns:
        own = folded(column)
        if own in (*_OWN_COLUMNS, *_ADDED_BY_PREDICT, *_SHOWN_AS_THEY_ARE, "low", "high"):
            table = table if own in table.columns else table.rename({column: own})
    names = set(table.columns)
    if {"predicted", "low", "high"} <= names and "confidence" not in names:
        raise _numbers_refused(name)
    if is_audit := not to_certify and {"given", "chance_wrong"} <= names:
        table = table.select(
            pl.exclude(*_AUDIT_COLUMNS, "origin", "label", "predicted", "confidence"),
            predicted="given",
            confidence=pl.Series(-_confidence(table["chance_wrong"])).cast(pl.String),
            given=table.get_column("label", default=table["given"].clear(len(table))),
        )
    elif not to_certify and "confidence" not in names:
        table = table.with_columns(confidence=pl.lit("1"))
    if not {"predicted", "confidence"} <= set(table.columns):
        also = " and `confidence`, which may be 1 throughout" * to_certify
        raise InputError(
            f"Predictions need `predicted`{also}, but {name} has {listed(table.columns, 20)}."
        )
    predicted = _predicted(table, name, is_audit=is_audit)
    as_labels = replace(predicted.catalogue().dataset, labels=predicted.labels)
    with muted_notices():
        if not to_certify and type_of(typed(as_labels, {})) is NUMBERS:
            raise _numbers_refused(name)
    return predicted


def _predicted(table: pl.DataFrame, name: str, *, is_audit: bool) -> Predicted:
    table = table.with_columns(_rows(table, name))
    confidence = _confidence(table["confidence"])
    order = table["row"].arg_sort()
    table, confidence = table[order], confidence[order]

    # For tags, `predict` writes every label as a list, even if no row has more than one.
    are_lists = table["predicted"].str.contains(r"(?s)^\[.*\]$").all()
    label_type = TAGS.name if are_lists or are_tags(table["predicted"]) else CLASSES.name
    predicted = label_text(table["predicted"], label_type)
    if not predicted.count():
        raise InputError(f"The column `predicted` of {name} is empty; it needs the model's labels.")
    if n_blank := predicted.null_count():
        notify(f"{n_blank:,} row(s) of {name} have no prediction.")
    shown = table.select(name for name in _SHOWN_AS_THEY_ARE if name in table.columns)
    blank = table["predicted"].clear(len(table))
    digests = table.get_column("digest", default=blank).str.to_lowercase()
    is_ours = digests.str.contains(f"^{DIGEST.pattern}$").fill_null(False).all()
    ours = [*_OWN_COLUMNS, *_ADDED_BY_PREDICT * is_ours]
    others = table.drop(*ours, *shown.columns, strict=False)
    hidden = [each.name for each in others if may_give_away(each, table["predicted"])]
    ids = table.get_column("id", default=table["row"]).cast(pl.String).alias("id")
    return Predicted(
        name,
        table,
        pl.DataFrame([table["row"], ids, *shown, *unreserved(others.drop(hidden))]),
        digests if is_ours else None,
        label_text(table.get_column("given", default=blank), label_type) if is_ours else blank,
        tuple(hidden),
        tuple(predicted.drop_nulls().unique().sort()),
        predicted.rank("dense").fill_null(0).cast(pl.Int64).to_numpy() - 1,
        confidence,
        label_type,
        is_audit,
    )


def _numbers_refused(name: str) -> InputError:
    return InputError(
        f"{name} predicts numbers, and a number is never simply right or wrong. Checks need "
        "classes; to check ranges, fit the model on those as classes."
    )


def _rows(table: pl.DataFrame, name: str) -> pl.Series:
    if "row" not in table.columns:
        return pl.int_range(len(table), eager=True).alias("row")
    rows = table["row"].str.strip_suffix(".0").cast(pl.Int64, strict=False)
    if len(odd := table["row"].filter(rows.is_null() | rows.is_duplicated())):
        raise InputError(
            f"The column `row` of {name} has {odd[0] or ''!r} more than once, or not as a whole "
            "number. Keep one line for each row, or delete that column."
        )
    return rows


def _confidence(cells: pl.Series) -> Floats:
    """Any numbers, since only their order counts. A blank is lowest."""
    cells = cells.set(cells.str.contains("(?i)^(nan|na|n/a|null|-inf)$").fill_null(False), None)
    numbers = as_numbers(cells.fill_null("0").to_frame())[:, 0].astype(np.float64)
    return np.where(cells.is_null().to_numpy(), -np.inf, numbers.round(_DECIMALS_KEPT))
