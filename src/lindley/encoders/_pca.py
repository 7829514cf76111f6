"""`pca:DIM`: the principal components of `raw`; for words of `tfidf`, and for texts of `text`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, get_args

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import Items
from lindley.core.values import plain
from lindley.encoders._built_in import BuiltIn, parse_width
from lindley.encoders._encoding import Encoding, Kind, Transform, in_chunks, kind_of
from lindley.encoders._raw import Raw
from lindley.encoders._tfidf import Tfidf


@dataclass(frozen=True)
class PCA(BuiltIn):
    """The first `width` principal components."""

    form = "pca:DIM"
    reads = get_args(Kind)

    width: int

    @classmethod
    def parse(cls, argument: str | None, seed: int) -> Self:
        """The width must be given."""
        return cls(parse_width("pca", argument))

    def fit(self, items: Items, rows: Ints) -> "Projection":
        """The underlying representation, and its principal axes."""
        base = _base(items).fit(items, rows)
        return Projection(base, *self.mean_and_axes(base(items, rows).vectors))

    def mean_and_axes(self, fitted: Floats) -> tuple[Floats, Floats]:
        """`[feature]` and `[feature, component]`, of vectors that it overwrites."""
        from sklearn import decomposition  # Slow to import, and most runs do without.

        if self.width > min(fitted.shape) or len(fitted) < 2:
            raise InputError(
                f"pca:{self.width} asks for more components than there are: the training data have "
                f"{len(fitted):,} rows of {fitted.shape[1]:,} features. Ask for fewer."
            )
        # Centred here, since a covariance in float32 would lose small spreads around large means.
        mean = fitted.mean(axis=0, dtype=np.float64)
        fitted -= mean
        with np.errstate(invalid="ignore"):  # Constant data have no shares of variance.
            found = decomposition.PCA(self.width, copy=False, random_state=0).fit(fitted)
        return mean, found.components_.T

    def provenance(self, items: Items) -> dict[str, Any]:
        """The fitted steps."""
        return {"fitted": [*_base(items).provenance(items)["fitted"], "principal axes"]}

    def is_slow(self, items: Items) -> bool:
        """Whether the underlying representation is."""
        return _base(items).is_slow(items)


@plain("pca")
@dataclass(frozen=True, eq=False)
class Projection:
    """`(base - mean) @ axes`."""

    base: Transform
    mean: Floats
    axes: Floats

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        """The components, with the notices of `base`."""
        return projected(partial(self.base, items), self.mean, self.axes, rows)


def projected(base: Callable[[Ints], Encoding], mean: Floats, axes: Floats, rows: Ints) -> Encoding:
    """`(base(rows) - mean) @ axes`, in bounded memory."""

    def encode(chunk: Ints) -> Encoding:
        encoding = base(chunk)
        return Encoding((encoding.vectors - mean) @ axes, encoding.notices)

    return in_chunks(encode, rows, axes.shape[1], len(mean))


def _base(items: Items) -> BuiltIn:
    return Tfidf() if kind_of(items) in Tfidf.reads else Raw()
