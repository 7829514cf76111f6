"""TF-IDF of words and their character n-grams, made dense."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.errors import InputError
from lindley.core.items import Sentences, Texts
from lindley.core.limits import require_memory
from lindley.core.values import plain
from lindley.encoders._encoding import Encoding, Unfitted
from lindley.encoders._terms import TermCounts, Weights
from lindley.encoders._words import texts_of

_MOST_TERMS = 1 << 17
_WIDEST = 256
_NARROWEST = 8
# With about as many axes as texts, the fitted texts get an axis each and look unlike all new
# ones, so that a learner is confident on them and wrong on the test split.
_TEXTS_FOR_AN_AXIS = 4
_SPARE_AXES, _ITERATIONS = 10, 4
# A text that shares no term has made its axis alone. It keeps this much, so as to have a direction.
_LEAST_KEPT = 0.01
_BYTES_A_CHARACTER = 24


@plain("tfidf")
@dataclass(frozen=True, eq=False)
class LatentTerms:
    """Latent semantic vectors of norm 1.

    Attributes:
        terms: The words and n-grams that are counted.
        idf: The inverse document frequency of each.
        axes: `[term, feature]`.
        strengths: The squared singular values of the axes. Models of format 1 lack them.
    """

    terms: tuple[str, ...]
    idf: Floats
    axes: Floats
    strengths: Floats | None = None

    @classmethod
    def fit(cls, items: Sentences | Texts, rows: Ints) -> Self:
        texts = texts_of(items, rows)
        width = min(_WIDEST, max(_NARROWEST, len(set(texts)) // _TEXTS_FOR_AN_AXIS))
        _require_room(texts, width)
        counts, terms = TermCounts.with_commonest(texts, _MOST_TERMS)
        if not terms:
            raise InputError("Every training text is blank. Name the column of texts with --text.")
        weights = Weights(counts)
        axes = _principal_axes(weights, width)
        return cls(terms, weights.idf, axes, np.square(weights.times(axes)).sum(axis=0))

    def __call__(self, items: Sentences | Texts, rows: Ints, /) -> Encoding:
        texts = texts_of(items, rows)
        _require_room(texts, self.axes.shape[1])
        weights = Weights(TermCounts.with_known(texts, self._positions), self.idf)
        vectors = _at_norm_1(weights.times(self.axes))
        message = "{count} rows share no term with the training texts, and get zeros."
        return Encoding(vectors, {message: rows[weights.is_empty].tolist()})

    def as_if_new(self, vectors: Floats) -> Floats:
        """The vectors that training texts would get if each were left out of the SVD.

        To first order, a text owes a share 1 / σ² of its coordinate to its own pull on that axis.
        """
        assert self.strengths is not None
        return _at_norm_1(vectors * np.maximum(1 - 1 / self.strengths, _LEAST_KEPT))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {term: position for position, term in enumerate(self.terms)}


TFIDF = Unfitted(
    LatentTerms.fit, ("terms", "inverse document frequencies", "singular vectors"), is_slow=True
)


def _at_norm_1(vectors: Floats) -> Floats:
    """In place. Zeros stay as they are."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    vectors /= np.where(norms > 0, norms, 1)[:, None]
    return vectors


def _principal_axes(weights: Weights, width: int) -> Floats:
    """The leading right singular vectors, by the randomised SVD of Halko et al. (2011).

    scikit-learn's takes only a whole matrix, and spends most of its time on products with that.
    """
    shape = (weights.shape[1], width + _SPARE_AXES)
    by_term = np.random.default_rng(0).random(shape, np.float32) - 0.5
    for _ in range(_ITERATIONS):
        by_term = weights.transposed_times(weights.times(by_term))
        by_term = linalg.lu(by_term, permute_l=True, overwrite_a=True, check_finite=False)[0]
    by_text = _left_singular_vectors(weights.times(by_term), least=1e-6)
    axes = _left_singular_vectors(weights.transposed_times(by_text), least=1e-4)[:, :width]
    return np.ascontiguousarray(axes)


def _left_singular_vectors(tall: Floats, least: float) -> Floats:
    """The vectors with a singular value above `least` times the largest, in falling order."""
    blocks = (tall[rows].astype(np.float64) for rows in row_chunks(*tall.shape))
    squares, right = np.linalg.eigh(sum(block.T @ block for block in blocks))
    kept = np.flatnonzero(squares > least**2 * squares[-1])[::-1]
    return np.asarray(tall @ (right[:, kept] / np.sqrt(squares[kept])).astype(np.float32))


def _require_room(texts: list[str], width: int) -> None:
    require_memory(
        _BYTES_A_CHARACTER * sum(map(len, texts)) + 12 * width * len(texts),
        f"tfidf of {len(texts):,} texts",
        "Use fewer or shorter texts.",
    )
