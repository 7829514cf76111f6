"""`tfidf` against scikit-learn's weights and an exact SVD."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from lindley.core.items import Texts
from lindley.core.privacy import hashed
from lindley.encoders._terms import TermCounts, _terms, _words
from lindley.encoders._tfidf import LatentTerms


@pytest.fixture
def texts(rng):
    words = ["".join(rng.choice(list("abcde"), rng.integers(1, 8))) for _ in range(60)]
    return ("", "猫が好き!", *(" ".join(rng.choice(words, rng.integers(1, 30))) for _ in range(98)))


def test_the_vectors_are_those_of_scikit_learns_weights(texts):
    fitted = LatentTerms.fit(Texts(texts), np.arange(80))
    peer = TfidfVectorizer(
        analyzer=lambda text: [term for word in _words(text) for term in _terms(word)],
        sublinear_tf=True,
    ).fit(texts[:80])
    weights = peer.transform(texts).toarray()
    is_common = np.count_nonzero(weights[:80], axis=0) >= 5
    places = {t if is_common[at] else hashed(t): at for t, at in peer.vocabulary_.items()}
    assert sorted(fitted.terms) == sorted(places)
    weights = weights[:, [places[term] for term in fitted.terms]]
    found = fitted(Texts(texts), np.arange(100)).vectors
    assert_allclose(found, normalize(weights @ fitted.axes), atol=1e-5)
    assert_allclose(fitted.axes.T @ fitted.axes, np.eye(20), atol=1e-4)
    exact = np.linalg.svd(weights[:80], compute_uv=False)[:20]
    assert_allclose(np.linalg.norm(weights[:80] @ fitted.axes, axis=0), exact, rtol=0.02)


def test_a_vector_does_not_depend_on_its_batch(texts):
    fitted = LatentTerms.fit(Texts(texts), np.arange(80))
    alone = [fitted(Texts(texts), np.array([row])).vectors[0] for row in range(90, 100)]
    assert_array_equal(fitted(Texts(texts), np.arange(100)).vectors[90:], alone)


def test_copies_add_no_axis():
    texts = Texts(("owls hunt", "mice") * 500 + ("a rare one",))
    assert LatentTerms.fit(texts, np.arange(1001)).axes.shape[1] == 3


def test_the_commonest_terms_are_kept():
    texts = ["a b", "b c", "c b"] * 5
    assert TermCounts.with_commonest(texts, 4)[1] == ("<b>", " b ", "<c>", " c ")


def test_a_large_pool_keeps_no_trace_of_a_rare_word(rng):
    texts = [" ".join(map(str, row)) for row in rng.integers(10**6, size=(2000, 10))]
    terms = TermCounts.with_commonest([*texts, "swordfish"], 10**6)[1]
    assert not {*_terms("swordfish"), *map(hashed, _terms("swordfish"))} & set(terms)
