"""A table with a row for each annotator's vote, as a data set with one example for each item."""

from dataclasses import replace

import numpy as np
import polars as pl

from lindley.core.errors import notify
from lindley.core.examples import UNLABELLED
from lindley.core.items import Sentences
from lindley.core.label_types import type_of
from lindley.core.votes import UNNAMED, Votes
from lindley.datasets._dataset import Dataset
from lindley.datasets.tables._cells import as_text


def with_votes(dataset: Dataset, annotators: pl.Series | None) -> Dataset:
    """Rows of one split with the same id, or else the same input, become the first of them.

    That row has the consensus for its label, and the others are in no split.
    """
    if annotators is None or isinstance(dataset.items, Sentences):
        return dataset
    rows = np.arange(len(dataset))
    ids = dataset.ids or [""] * len(rows)
    keys = ids if all(ids) else dataset.items.row_keys(rows)
    table = pl.DataFrame(
        {
            "row": rows,
            "item": [own or key for own, key in zip(ids, keys, strict=True)],
            "split": np.isin(rows, dataset.train) + 2 * np.isin(rows, dataset.test),
            "who": as_text(annotators).fill_null(UNNAMED),
            "label": dataset.labels,
        }
    ).with_columns(pl.min("row").over("item", "split"))
    cast = table.filter(pl.col("label") != UNLABELLED)
    cast = cast.unique(["row", "who"], keep="last", maintain_order=True)
    names = cast["who"].unique(maintain_order=True)
    who = cast["who"].cast(pl.Enum(names)).to_physical().cast(pl.Int64)
    votes = Votes(cast["row"].to_numpy(), who.to_numpy(), cast["label"].to_numpy(), tuple(names))

    labels, firsts = np.full(len(rows), UNLABELLED), table["row"].unique().to_numpy()
    voted, consensus = votes.consensus(ordered=type_of(dataset).is_ordered)
    labels[voted] = consensus
    if len(firsts) == len(rows):
        notify(
            f"No two rows of {dataset.name} have the same {'id' if dataset.ids else 'input'}, so "
            "each has one vote. If a column names the item that a vote is on, give it with --id."
        )
    train, test = (np.intersect1d(each, firsts) for each in (dataset.train, dataset.test))
    return replace(dataset, labels=labels, train=train, test=test, votes=votes)
