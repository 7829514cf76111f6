"""TF-IDF of words and their character n-grams, made dense."""

import unicodedata
from functools import lru_cache

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.items import Sentences, Texts
from lindley.core.limits import require_memory
from lindley.encoders._encoding import Encoding
from lindley.encoders._words import split_words

_MOST_TERMS = 1 << 17
_WIDEST = 256
_NARROWEST = 8
# With about as many axes as texts, the fitted texts get an axis each and look unlike all new
# ones, so that a learner is confident on them and wrong on the test split.
_TEXTS_FOR_AN_AXIS = 4
_BYTES_A_CHARACTER = 24


def tfidf(items: Sentences | Texts, fit_rows: Ints) -> Encoding:
    """Latent semantic vectors of norm 1 for every row, with all steps fitted on `fit_rows`."""
    # Slow to import, and most runs do without.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    texts = items.words if isinstance(items, Sentences) else items.texts
    fitted = [texts[row] for row in fit_rows]
    if not any(map(_terms, fitted)):
        raise InputError("Every training text is blank. Name the column of texts with --text.")
    weigher = TfidfVectorizer(
        analyzer=_terms, max_features=_MOST_TERMS, sublinear_tf=True, dtype=np.float32
    )
    width = min(_WIDEST, max(_NARROWEST, len(set(fitted)) // _TEXTS_FOR_AN_AXIS))
    require_memory(
        _BYTES_A_CHARACTER * sum(map(len, texts)) + 12 * width * len(texts),
        f"tfidf of {len(texts):,} texts",
        "Use fewer or shorter texts.",
    )
    _, spreads, axes = randomized_svd(
        weigher.fit_transform(fitted), width, n_iter=4, random_state=0
    )
    axes = axes[spreads > 1e-4 * spreads[0]]
    weights = weigher.transform(texts)
    unknown = np.flatnonzero(np.diff(weights.indptr) == 0).tolist()
    notices = {"{count} rows share no term with the training texts, and get zeros.": unknown}
    return Encoding(normalize(weights @ axes.T), notices)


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
