"""TF-IDF of words and their character n-grams, made dense."""

import unicodedata

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.items import Sentences, Texts
from lindley.encoders._encoding import Encoding
from lindley.encoders._words import split_words

_WIDTH = 256


def tfidf(items: Sentences | Texts, fit_rows: Ints) -> Encoding:
    """Latent semantic vectors of norm 1 for every row, with all steps fitted on `fit_rows`."""
    # Slow to import, and most runs do without.
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    texts = items.words if isinstance(items, Sentences) else items.texts
    fitted = [texts[row] for row in fit_rows]
    if not any(map(split_words, fitted)):
        raise InputError("Every training text is blank. Name the column of texts with --text.")
    weights = TfidfVectorizer(analyzer=_terms, sublinear_tf=True, dtype=np.float32)
    terms = weights.fit_transform(fitted)
    axes = randomized_svd(terms, min(_WIDTH, *terms.shape), n_iter=3, random_state=0)[2]
    return Encoding(normalize(weights.transform(texts) @ axes.T))


def _terms(text: str) -> list[str]:
    words = [f" {word} " for word in split_words(unicodedata.normalize("NFKC", text).casefold())]
    return [w[i : i + n] for w in words for n in (2, 3, 4) for i in range(len(w) - n + 1)]
