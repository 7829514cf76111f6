"""A text through a pretrained model, joined to other features: its own, or its table's."""

from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.items import Items, Pairs, Table, Texts
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Transform


def text_and_rest(items: Items) -> tuple[Items, Items]:
    """A table's first column of text, and its other columns. Texts and pairs are both parts."""
    if not isinstance(items, Table) or isinstance(items, Pairs):
        return items, items
    text = next((column for column in items.columns if column.type == "text"), None)
    if text is None:
        raise InputError(
            "A pretrained model reads texts or images, but no column holds text. Try raw, or name "
            "one with --text."
        )
    rest = tuple(column for column in items.columns if column is not text)
    return Texts(tuple(text.words[each] for each in text.values)), Table(rest)


def side_by_side(first: Encoding, second: Encoding) -> Encoding:
    """Two encodings of the same rows, as one."""
    return Encoding(np.hstack([first.vectors, second.vectors]), {**first.notices, **second.notices})


@plain("beside")
@dataclass(frozen=True, eq=False)
class Beside:
    """A transform for each part of `text_and_rest`."""

    text: Transform
    rest: Transform

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        """The text's vector, and then the other features."""
        texts, rest = text_and_rest(items)
        return side_by_side(self.text(texts, rows), self.rest(rest, rows))
