"""The words of a text in any script, and a text as the mean of its words."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from lindley.core.arrays import Ints
from lindley.core.items import Sentences, Texts
from lindley.encoders._encoding import require_room_for_vectors


class _Spaced(dict[int, str]):
    """A table for `str.translate` that sets punctuation and symbols apart.

    A regular expression's word characters would not do: they leave out the vowel signs of
    Indic scripts.
    """

    def __missing__(self, code: int) -> str:
        character = chr(code)
        self[code] = f" {character} " if unicodedata.category(character)[0] in "PS" else character
        return self[code]


_SPACED = _Spaced()


def split_words(text: str) -> list[str]:
    """What lies between spaces, with each punctuation mark or symbol as a word of its own."""
    return text.translate(_SPACED).split()


@dataclass(frozen=True)
class Bags:
    """The distinct words of some items, and how often each row has each: `[row, type]`."""

    types: Sequence[str]
    counts: sparse.csr_array


def texts_of(items: Sentences | Texts, rows: Ints) -> list[str]:
    """The word, the text or the span of each row."""
    if isinstance(items, Texts) and items.spans:
        return [items.texts[row][slice(*items.spans[row])] for row in rows]
    texts = items.words if isinstance(items, Sentences) else items.texts
    return [texts[row] for row in rows]


def bags_of_words(items: Sentences | Texts, rows: Ints) -> Bags:
    """Count the words of each row: one for a row of sentences, any number for a text."""
    are_words = isinstance(items, Sentences)
    return count_words([text] if are_words else split_words(text) for text in texts_of(items, rows))


def count_words(bags: Iterable[list[str]]) -> Bags:
    """Number the words in their order of appearance, and count those of each bag."""
    types: dict[str, int] = defaultdict(count().__next__)
    columns: list[int] = []
    starts = [0]
    for bag in bags:
        columns += map(types.__getitem__, bag)
        starts.append(len(columns))
    entries = np.ones(len(columns), np.float32), np.array(columns, "i4"), np.array(starts, "i4")
    return Bags(list(types), sparse.csr_array(entries, shape=(len(starts) - 1, len(types))))


def mean_of_words(counts: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    """`[row, feature]`, from `[row, type]` and `[type, feature]`; zeros for a row of no words."""
    require_room_for_vectors(counts.shape[0], vectors.shape[1])
    total: np.ndarray = counts @ vectors
    total /= np.maximum(counts.sum(axis=1), 1)[:, None]
    return total
