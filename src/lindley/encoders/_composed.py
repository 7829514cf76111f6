"""Transforms that are made of others: side by side, for pairs of texts, and projected."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import Items, Pairs, Table, Texts
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Transform, in_chunks


@plain("beside")
@dataclass(frozen=True, eq=False)
class Beside:
    """A pretrained model's vector of the `text`, followed by the features of the `rest`."""

    text: Transform
    rest: Transform

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        texts, others = text_and_rest(items)
        text, rest = self.text(texts, rows), self.rest(others, rows)
        return Encoding(np.hstack([text.vectors, rest.vectors]), {**text.notices, **rest.notices})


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
    return Texts(tuple(np.array(text.words, object)[text.values].tolist())), Table(rest)


@plain("pair")
@dataclass(frozen=True, eq=False)
class Paired:
    """One transform for both texts of a pair, so that their vectors can be compared."""

    text: Transform

    def __call__(self, pairs: Pairs, rows: Ints, /) -> Encoding:
        texts, positions = texts_of_pairs(pairs)
        encoding = self.text(texts, positions[rows].ravel())
        notices = {
            message: rows[np.isin(positions[rows], concerned).any(axis=1)].tolist()
            for message, concerned in encoding.notices.items()
        }
        return Encoding(compared(encoding.vectors), notices)


def texts_of_pairs(pairs: Pairs) -> tuple[Texts, Ints]:
    """The texts of both columns, and where each row's two texts are among them, `[row, 2]`."""
    first, second = pairs.columns
    positions = np.column_stack([first.values, len(first.words) + second.values])
    return Texts(first.words + second.words), positions


def compared(vectors: Floats) -> Floats:
    """From alternating u and v: `u, v, |u - v|, u * v` (Conneau et al., 2017), and their cosine."""
    first, second = vectors[::2], vectors[1::2]
    product, norms = first * second, np.linalg.norm(vectors, axis=1, keepdims=True)
    norms[norms == 0] = 1
    cosine = product.sum(axis=1, keepdims=True) / (norms[::2] * norms[1::2])
    return np.hstack([first, second, np.abs(first - second), product, cosine])


@plain("pca")
@dataclass(frozen=True, eq=False)
class Projection:
    """The principal components of the vectors of `base`."""

    base: Transform
    mean: Floats
    axes: Floats

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        return projected(partial(self.base, items), self.mean, self.axes, rows)


def principal_axes(vectors: Floats, width: int) -> tuple[Floats, Floats]:
    """The mean of `vectors`, which are overwritten, and their axes as `[feature, component]`."""
    from sklearn.decomposition import PCA  # It is slow to import, and most runs do without it.

    if width > min(vectors.shape) or len(vectors) < 2:
        raise InputError(
            f"pca:{width} asks for more components than there are: the training data have "
            f"{len(vectors):,} rows of {vectors.shape[1]:,} features. Ask for fewer."
        )
    # We centre first, since a covariance in float32 would lose small spreads around large means.
    mean = vectors.mean(axis=0, dtype=np.float64)
    vectors -= mean
    with np.errstate(invalid="ignore"):  # Constant data have no shares of variance.
        return mean, PCA(width, copy=False, random_state=0).fit(vectors).components_.T


def projected(base: Callable[[Ints], Encoding], mean: Floats, axes: Floats, rows: Ints) -> Encoding:
    """`(base(rows) - mean) @ axes`, in bounded memory."""

    def encode(chunk: Ints) -> Encoding:
        encoding = base(chunk)
        return Encoding((encoding.vectors - mean) @ axes, encoding.notices)

    return in_chunks(encode, rows, axes.shape[1], len(mean))
