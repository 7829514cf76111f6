"""TF-IDF of words and their character n-grams, made dense."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import Items, Sentences, Texts
from lindley.core.limits import require_memory
from lindley.core.values import plain
from lindley.encoders._built_in import BuiltIn
from lindley.encoders._encoding import Encoding
from lindley.encoders._words import split_words, texts_of

_MOST_TERMS = 1 << 17
_WIDEST = 256
_NARROWEST = 8
# With about as many axes as texts, the fitted texts get an axis each and look unlike all new
# ones, so that a learner is confident on them and wrong on the test split.
_TEXTS_FOR_AN_AXIS = 4
_BYTES_A_CHARACTER = 24


class Tfidf(BuiltIn):
    """Latent semantic vectors of norm 1."""

    form = "tfidf"
    reads = ("words", "texts")

    def fit(self, items: Sentences | Texts, rows: Ints) -> "LatentTerms":
        """The terms, their weights, and the axes that they are projected on."""
        from sklearn.utils.extmath import randomized_svd  # Slow to import; most runs do without.

        texts = texts_of(items, rows)
        if not any(map(_terms, texts)):
            raise InputError("Every training text is blank. Name the column of texts with --text.")
        width = min(_WIDEST, max(_NARROWEST, len(set(texts)) // _TEXTS_FOR_AN_AXIS))
        _require_room(texts, width)
        weigher = _weigher(max_features=_MOST_TERMS)
        _, spreads, axes = randomized_svd(
            weigher.fit_transform(texts), width, n_iter=4, random_state=0
        )
        axes = np.ascontiguousarray(axes[spreads > 1e-4 * spreads[0]].T)
        return LatentTerms(tuple(weigher.get_feature_names_out()), weigher.idf_, axes)

    def provenance(self, items: Items) -> dict[str, Any]:
        """The fitted steps."""
        return {"fitted": ["terms", "inverse document frequencies", "singular vectors"]}

    def is_slow(self, items: Items) -> bool:
        """It is."""
        return True


@plain("tfidf")
@dataclass(frozen=True, eq=False)
class LatentTerms:
    """Terms, the inverse document frequency of each, and `axes` as `[term, feature]`."""

    terms: tuple[str, ...]
    idf: Floats
    axes: Floats

    def __call__(self, items: Sentences | Texts, rows: Ints, /) -> Encoding:
        """The vectors; zeros for a row with no known term."""
        from sklearn.preprocessing import normalize

        texts = texts_of(items, rows)
        _require_room(texts, self.axes.shape[1])
        weights = self._weigher.transform(texts)
        unknown = rows[np.diff(weights.indptr) == 0].tolist()
        notices = {"{count} rows share no term with the training texts, and get zeros.": unknown}
        return Encoding(normalize(weights @ self.axes), notices)

    @cached_property
    def _weigher(self) -> Any:
        weigher = _weigher(vocabulary=self.terms)
        weigher.idf_ = self.idf
        return weigher


def _weigher(**terms: object) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=_terms, sublinear_tf=True, dtype=np.float32, **terms)


def _require_room(texts: list[str], width: int) -> None:
    require_memory(
        _BYTES_A_CHARACTER * sum(map(len, texts)) + 12 * width * len(texts),
        f"tfidf of {len(texts):,} texts",
        "Use fewer or shorter texts.",
    )


def _terms(text: str) -> list[str]:
    words = split_words(unicodedata.normalize("NFKC", text).casefold())
    return [term for word in words for term in _terms_of_word(word)]


@lru_cache(1 << 16)
def _terms_of_word(word: str) -> tuple[str, ...]:
    """The word and its n-grams: shorter ones where a character is a syllable or a whole word."""
    is_wide = any(unicodedata.east_asian_width(character) == "W" for character in word)
    marked, lengths = (word, (1, 2)) if is_wide else (f" {word} ", (3, 4))
    grams = (marked[i : i + n] for n in lengths for i in range(len(marked) - n + 1))
    return (f"<{word}>", *grams)
