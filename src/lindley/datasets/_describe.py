"""Examples as a person reads them."""

import os

import numpy as np
import polars as pl

from lindley.core.arrays import Ints
from lindley.core.examples import UNLABELLED
from lindley.core.items import ImageFiles, Sentences, Texts
from lindley.datasets._dataset import Dataset
from lindley.datasets._treebank import sentence_of
from lindley.datasets.tables._cells import as_text


def describe(dataset: Dataset, examples: Ints) -> pl.DataFrame:
    """`row, id`, then `text` or `file` if there is one, and `label`: the examples for people."""
    rows = dataset.item_rows[examples, 0]
    ids = rows.astype(str) if dataset.ids is None else [dataset.ids[each] for each in examples]
    columns = {"id": ids}
    match dataset.items:
        case Texts(texts):
            columns["text"] = [texts[row] for row in rows]
        case Sentences():
            columns["text"] = _in_context(dataset.items, dataset.item_rows[examples])
        case ImageFiles(paths):
            columns["file"] = [os.fsencode(paths[row]).decode(errors="replace") for row in rows]
    labels = dataset.labels[examples]
    columns["label"] = ["" if each == UNLABELLED else dataset.classes[each] for each in labels]
    texts_of = (as_text(pl.Series(name, cells, pl.String)) for name, cells in columns.items())
    return pl.DataFrame([pl.Series("row", rows, pl.Int64), *texts_of])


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
