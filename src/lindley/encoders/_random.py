"""Random vectors: the baseline that knows which items are equal, and nothing more."""

from collections.abc import Sequence

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest, file_digest
from lindley.core.items import ImageFiles, Items, Numbers
from lindley.core.seeds import stream
from lindley.encoders._encoding import Encode, require_room_for_vectors
from lindley.encoders._words import bags_of_words, mean_of_words


def random_vectors(items: Items, width: int, seed: int) -> Encode:
    """A standard normal vector for each word type, or each distinct image or row of numbers.

    It depends on that content and the seed alone. A text gets the mean over its words.
    """

    def draw(names: Sequence[str]) -> Floats:
        require_room_for_vectors(len(names), width)
        vectors = np.empty((len(names), width), np.float32)
        for vector, name in zip(vectors, names, strict=True):
            stream(seed, "random vector", name).standard_normal(dtype=np.float32, out=vector)
        return vectors

    if isinstance(items, Numbers):
        return lambda rows: draw([digest(items.values[row].astype(float)) for row in rows])
    if isinstance(items, ImageFiles):
        return lambda rows: draw([file_digest(items.paths[row]) for row in rows])
    bags = bags_of_words(items)

    def encode(rows: Ints) -> Floats:
        counts = bags.counts[rows]
        used = np.unique(counts.indices)
        return mean_of_words(counts[:, used], draw([bags.types[word] for word in used]))

    return encode
