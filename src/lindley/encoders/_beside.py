"""A text through a pretrained model, joined to the `raw` features of the columns beside it."""

from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.items import Table, Texts
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Transform


def text_and_rest(table: Table) -> tuple[Texts, Table]:
    """The table's first column of text, and its other columns."""
    text = next((column for column in table.columns if column.type == "text"), None)
    if text is None:
        raise InputError(
            "A pretrained model reads texts or images, but no column holds text. Try raw, or name "
            "one with --text."
        )
    rest = tuple(column for column in table.columns if column is not text)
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

    def __call__(self, table: Table, rows: Ints, /) -> Encoding:
        """The text's vector, and then the other features."""
        texts, rest = text_and_rest(table)
        return side_by_side(self.text(texts, rows), self.rest(rest, rows))
