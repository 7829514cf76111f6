"""The terms of texts, and their TF-IDF weights.

A text has about ten terms for each word. So the weights are kept as the words of each text times
the terms of each word, which makes a product with them several times cheaper.
"""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lindley.core.arrays import Floats
from lindley.core.privacy import FEWEST_ROWS, hashed
from lindley.encoders._words import Bags, count_words, split_words

# Rare terms are dropped while there are more terms than this. A small pool has few common terms,
# and would lose 4 points of accuracy without the rare ones; a large pool loses next to nothing.
_ROOM_FOR_RARE_TERMS = 10_000


# Saved models list their terms, so the results of these two functions must never change.
def _words(text: str) -> list[str]:
    return split_words(unicodedata.normalize("NFKC", text).casefold())


def _terms(word: str) -> list[str]:
    """The word and its n-grams: shorter ones where a character is a syllable or a whole word."""
    is_wide = not word.isascii() and "W" in map(unicodedata.east_asian_width, word)
    marked, lengths = (word, (1, 2)) if is_wide else (f" {word} ", (3, 4))
    return [f"<{word}>", *(marked[i : i + n] for n in lengths for i in range(len(marked) - n + 1))]


@dataclass(frozen=True, eq=False)
class TermCounts:
    """How often each text has each term: `words @ terms`, of `[text, word]` and `[word, term]`."""

    words: sparse.csr_array
    terms: sparse.csr_array

    @classmethod
    def with_commonest(cls, texts: Sequence[str], most: int) -> tuple[Self, tuple[str, ...]]:
        """The counts of the `most` commonest terms, and their names: a rare term's is a hash."""
        words, terms = _bags(texts)
        n_texts = np.bincount((words.counts @ terms.counts).indices, minlength=len(terms.types))
        order = np.argsort(-n_texts, kind="stable")
        too_rare = min(n_texts[order[_ROOM_FOR_RARE_TERMS:]].max(initial=0), FEWEST_ROWS - 1)
        names = dict.fromkeys(
            terms.types[at] if n_texts[at] >= FEWEST_ROWS else hashed(terms.types[at])
            for at in order[n_texts[order] > too_rare][:most]
        )
        positions = {name: position for position, name in enumerate(names)}
        return cls(words.counts, _known(terms, positions)), tuple(names)

    @classmethod
    def with_known(cls, texts: Sequence[str], positions: Mapping[str, int]) -> Self:
        """The counts of the terms that have a position."""
        words, terms = _bags(texts)
        return cls(words.counts, _known(terms, positions))


class Weights:
    """`[text, term]`: `(1 + log count) * idf`, with each text scaled to norm 1.

    Attributes:
        idf: As given; or else the smoothed inverse document frequencies of these texts.
        is_empty: Whether each text has no term.
    """

    def __init__(self, counts: TermCounts, idf: Floats | None = None) -> None:
        total = counts.words @ counts.terms
        n_texts, n_terms = self.shape = total.shape
        if idf is None:
            frequencies = np.bincount(total.indices, minlength=n_terms)
            idf = (1 + np.log((1 + n_texts) / (1 + frequencies))).astype(np.float32)
        self.idf, self.is_empty = idf, np.diff(total.indptr) == 0
        # What the logarithm takes away from the terms that a text repeats.
        excess = total.copy()
        total.data = 1 + np.log(total.data)
        excess.data -= total.data
        excess.eliminate_zeros()
        total.data = np.square(total.data * idf[total.indices])
        norms = np.sqrt(np.where(self.is_empty, 1, total @ np.ones(n_terms, np.float32)))
        # The weights are `left @ right`: (words @ terms - excess) * idf / norms.
        self._left = sparse.hstack([counts.words, -excess], format="csr")
        self._left.data /= norms.repeat(np.diff(self._left.indptr))
        self._right = sparse.vstack(
            [counts.terms, sparse.eye_array(n_terms, dtype=np.float32)], format="csr"
        )
        self._right.data *= idf[self._right.indices]
        used = np.unique(self._left.indices)
        self._left, self._right = self._left[:, used], self._right[used]

    def times(self, by_term: Floats) -> Floats:
        """`weights @ by_term`."""
        return np.asarray(self._left @ (self._right @ by_term))

    def transposed_times(self, by_text: Floats) -> Floats:
        """`weights.T @ by_text`."""
        return np.asarray(self._right.T @ (self._left.T @ by_text))


def _bags(texts: Sequence[str]) -> tuple[Bags, Bags]:
    words = count_words(map(_words, texts))
    return words, count_words(map(_terms, words.types))


def _known(terms: Bags, positions: Mapping[str, int]) -> sparse.csr_array:
    """`[word, position]`, the counts of those terms whose name or hash has a position."""
    names = (term if term in positions else hashed(term) for term in terms.types)
    found = np.array([positions.get(name, -1) for name in names], np.int64)
    known = np.flatnonzero(found >= 0)
    entries = (np.ones(len(known), np.float32), (known, found[known]))
    return terms.counts @ sparse.csr_array(entries, shape=(len(found), len(positions)))
