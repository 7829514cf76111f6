"""A pair of texts, from the vector of each."""

from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.items import Pairs, Texts
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Transform


def texts_of_pairs(pairs: Pairs) -> tuple[Texts, Ints]:
    """The texts of both columns, and the positions in those of each row's, `[row, 2]`."""
    first, second = pairs.columns
    positions = np.column_stack([first.values, len(first.words) + second.values])
    return Texts(first.words + second.words), positions


def compared(vectors: Floats) -> Floats:
    """From u and v in turn: `u, v, |u - v|, u * v` (Conneau et al., 2017), and their cosine."""
    first, second = vectors[::2], vectors[1::2]
    product, norms = first * second, np.linalg.norm(vectors, axis=1, keepdims=True)
    norms[norms == 0] = 1
    cosine = product.sum(axis=1, keepdims=True) / (norms[::2] * norms[1::2])
    return np.hstack([first, second, np.abs(first - second), product, cosine])


def of_pairs(encoding: Encoding, positions: Ints, rows: Ints) -> Encoding:
    """The encoding of `rows`, from that of their texts, which are `positions[rows].ravel()`."""
    notices = {
        message: rows[np.isin(positions[rows], texts).any(axis=1)].tolist()
        for message, texts in encoding.notices.items()
    }
    return Encoding(compared(encoding.vectors), notices)


@plain("pair")
@dataclass(frozen=True, eq=False)
class Paired:
    """One transform for both texts, so that their vectors can be compared."""

    text: Transform

    def __call__(self, pairs: Pairs, rows: Ints, /) -> Encoding:
        """The vectors."""
        texts, positions = texts_of_pairs(pairs)
        return of_pairs(self.text(texts, positions[rows].ravel()), positions, rows)
