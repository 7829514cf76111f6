"""Examples as a person reads them."""

import os

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.examples import UNLABELLED
from lindley.core.items import ImageFiles, Sentences, Texts
from lindley.datasets._dataset import Dataset
from lindley.datasets._treebank import sentence_of
from lindley.datasets.tables._cells import as_text, folded

RESERVED_COLUMNS = (
    *("rank", "row", "id", "score", "label", "digest", "sample", "seal", "source", "text", "file"),
    *("predicted", "confidence", "low", "high", "given", "suggested", "chance_wrong"),
    *("all_votes", "origin", "novelty", "mistake"),
)
"""The names with a meaning in Lindley's files. A table's column of such a name gets a prefix."""

_PREFIX = "data_"


def describe(dataset: Dataset, examples: Ints) -> pl.DataFrame:
    """`row, id`, then the `text`, the `file` or a table's columns, and `label`: for people."""
    rows = dataset.item_rows[examples, 0]
    ids = rows.astype(str) if dataset.ids is None else [dataset.ids[each] for each in examples]
    columns = {"id": ids}
    match dataset.items:
        case Texts(texts, tuple() as spans):
            columns["text"] = [_bracketed(texts[row], *spans[row]) for row in rows]
        case Texts(texts):
            columns["text"] = [texts[row] for row in rows]
        case Sentences():
            columns["text"] = _in_context(dataset.items, dataset.item_rows[examples])
        case ImageFiles(paths):
            columns["file"] = [os.fsencode(paths[row]).decode(errors="replace") for row in rows]
    labels = dataset.labels[examples]
    columns["label"] = ["" if each == UNLABELLED else dataset.classes[each] for each in labels]
    *first, last = (as_text(pl.Series(name, cells, pl.String)) for name, cells in columns.items())
    written = [] if dataset.written is None else unreserved(dataset.written[rows])
    return pl.DataFrame([pl.Series("row", rows, pl.Int64), *first, *written, last])


def unreserved(table: pl.DataFrame) -> list[pl.Series]:
    """The columns as text, under names that no reader could take for ours, or for each other."""
    taken, columns = set(RESERVED_COLUMNS), []
    for column in table:
        name = column.name
        while folded(name) in taken:
            name = _PREFIX + name
        taken.add(folded(name))
        columns.append(as_text(column).alias(name))
    return columns


def _bracketed(text: str, start: int, end: int) -> str:
    return f"{text[:start]}[{text[start:end]}]{text[end:]}"


def _in_context(items: Sentences, item_rows: Ints) -> list[str]:
    """Each word's sentence, with the word in square brackets and an arc's head in braces."""
    starts = np.cumsum([0, *map(len, items.sentences)])
    texts = []
    for rows, sentence in zip(item_rows, sentence_of(items, item_rows[:, 0]), strict=True):
        words = list(items.sentences[sentence])
        for position, marks in zip(rows - starts[sentence], ("[]", "{}"), strict=False):
            words[position] = marks[0] + words[position] + marks[1]
        texts.append(" ".join(words))
    return texts
