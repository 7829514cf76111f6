"""`random`: the baseline that knows which items are equal, and nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, get_args

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.items import ImageFiles, Items, Numbers, Table
from lindley.core.seeds import stream
from lindley.core.values import plain
from lindley.encoders._built_in import BuiltIn, parse_width
from lindley.encoders._encoding import Encoding, Kind, require_room_for_vectors
from lindley.encoders._words import bags_of_words, mean_of_words

_USUAL_WIDTH = 768


@plain("random")
@dataclass(frozen=True)
class Random(BuiltIn):
    """A standard normal vector for each word type, or each distinct image or row of numbers.

    It depends on that content and the seed alone. A text gets the mean over its words.
    """

    form = "random[:DIM]"
    reads = get_args(Kind)

    width: int
    seed: int

    @classmethod
    def parse(cls, argument: str | None, seed: int) -> Self:
        """By default as wide as BERT."""
        return cls(_USUAL_WIDTH if argument is None else parse_width("random", argument), seed)

    def fit(self, items: Items, rows: Ints) -> Self:
        """Itself, since there is nothing to fit."""
        return self

    def provenance(self, items: Items) -> dict[str, Any]:
        """The seed."""
        return {"fitted": [], "seed": self.seed}

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        """The vectors."""
        if isinstance(items, Numbers):
            return Encoding(self._draw([digest(items.values[row].astype(float)) for row in rows]))
        if isinstance(items, ImageFiles | Table):
            return Encoding(self._draw(items.row_keys(rows)))
        bags = bags_of_words(items, rows)
        return Encoding(mean_of_words(bags.counts, self._draw(bags.types)))

    def _draw(self, names: Sequence[str]) -> Floats:
        require_room_for_vectors(len(names), self.width)
        vectors = np.empty((len(names), self.width), np.float32)
        for vector, name in zip(vectors, names, strict=True):
            stream(self.seed, "random vector", name).standard_normal(dtype=np.float32, out=vector)
        return vectors
