"""The forms that only new rows can have, since the model knows what they must be."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from lindley.core.errors import InputError
from lindley.core.examples import UNLABELLED
from lindley.core.items import Sentences
from lindley.datasets import Dataset, Layout, Source


def as_rows(data: Source, layout: Layout) -> Source:
    """`data`; but one row of a table, as a dict or a pandas Series, in a list."""
    if isinstance(data, str) and layout.kind == "texts":
        # A mistyped file name must not pass for a text. Path.exists would fail on a long text.
        if not os.path.exists(os.path.expanduser(data)):  # noqa: PTH110, PTH111
            raise InputError(f"There is no file {data!r}. To predict one text, put it in a list.")
    elif layout.fields and hasattr(data, "keys") and not hasattr(data, "columns"):
        first = layout.fields[0]
        if first.name in data and np.ndim(data[first.name]) == (first.type == "vector"):
            return [dict(data)]
    return data


def as_sentences(sentences: Sequence[Any], task: str) -> Dataset:
    """Lists of words, for a treebank's model."""
    if task == "deprel":
        raise InputError("A model of arcs needs each word's head, so give it a CoNLL-U file.")
    if not sentences or any(isinstance(words, str) or not len(words) for words in sentences):
        raise InputError("A treebank's model takes a CoNLL-U file, or sentences as lists of words.")
    items = Sentences(tuple(tuple(map(str, words)) for words in sentences))
    rows = np.arange(len(items))
    labels = np.full(len(rows), UNLABELLED)
    return Dataset("data", task, items, rows[:, None], labels, (), None, None, rows, rows[:0])
