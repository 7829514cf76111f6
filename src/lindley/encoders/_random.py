"""`random`: the baseline that knows which items are equal, and nothing more."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.items import ImageFiles, Items, Numbers, Table
from lindley.core.seeds import stream
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, require_room_for_vectors
from lindley.encoders._words import bags_of_words, mean_of_words


@plain("random")
@dataclass(frozen=True)
class Random:
    """A standard normal vector for each word type, or each distinct image or row of numbers.

    It depends on that content and the seed alone. A text gets the mean over its words.
    """

    width: int
    seed: int

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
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
