import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from lindley import InputError, LindleyWarning
from lindley.encoders._words import split_words


def test_a_word_type_has_one_random_vector_whatever_else_is_there(encode):
    first = encode([["mice", "chase", "mice"]], "random:8")
    second = encode([["Mice"], ["owls", "chase"]], "random:8")
    assert_array_equal(first[0], first[2])
    assert_array_equal(first[1], second[2])
    assert not np.allclose(first[0], second[0])
    assert not np.allclose(first, encode([["mice", "chase", "mice"]], "random:8", seed=1))


def test_random_vectors_are_independent_and_standard_normal(encode):
    vectors = encode([[f"w{index}" for index in range(20)]], "random")
    assert vectors.shape == (20, 768)
    assert stats.kstest(vectors.ravel(), "norm").pvalue > 0.01
    assert np.abs(np.corrcoef(vectors) - np.eye(20)).max() < 0.15


def test_a_text_is_the_mean_of_its_random_words(encode):
    owls, hunt, mark = encode([["owls", "hunt", "!"]], "random:8")
    expected = [(2 * owls + hunt + mark) / 4, np.zeros(8)]
    assert_allclose(encode(["owls hunt owls!", ""], "random:8"), expected, atol=1e-6)


def test_equal_rows_of_numbers_share_a_random_vector(encode):
    vectors = encode(np.array([[1, 2], [1, 3], [1, 2]]), "random:8")
    assert_array_equal(vectors[0], vectors[2])
    assert not np.allclose(vectors[0], vectors[1])


def test_words_keep_their_vowel_signs_and_lose_their_punctuation():
    assert split_words("मी घरी आहे। Hi,you🦉") == ["मी", "घरी", "आहे", "।", "Hi", ",", "you", "🦉"]


@given(st.text())
def test_splitting_loses_only_spaces(text):
    assert "".join(split_words(text)) == "".join(text.split())


@pytest.mark.parametrize(
    "texts",
    [
        ["my card was declined", "where is the parcel", "CARD declines!"],
        ["карта заблокирована", "где моя посылка", "заблокировали карту"],
        ["我的银行卡丢了", "包裹什么时候到", "银行卡不能用"],
        ["माझे पुस्तक हरवले", "आज पाऊस आहे", "पुस्तके कुठे"],
        ["บัตรเครดิตหาย", "พัสดุอยู่ที่ไหน", "ลืมบัตรเครดิต"],
    ],
)
def test_tfidf_finds_the_related_text_in_any_script(encode, texts):
    related, other, new = encode(texts, None, fit_on=[0, 1])
    assert new @ related > 0.9 > 0.3 > new @ other


def test_tfidf_of_training_texts_owes_nothing_to_the_others(encode):
    train = ["owls hunt mice", "mice eat seeds", "owls sleep"]
    assert_array_equal(
        encode([*train, "owls owls"], "tfidf", fit_on=range(3))[:3], encode(train, "tfidf")
    )


@pytest.mark.parametrize(("n_texts", "width"), [(100, 25), (1200, 256)])
def test_tfidf_has_far_fewer_axes_than_texts(encode, rng, n_texts, width):
    texts = [" ".join(map(str, rng.integers(1000, size=4))) for _ in range(n_texts)]
    vectors = encode(texts, "tfidf")
    assert (vectors.shape, vectors.dtype) == ((n_texts, width), np.float32)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)


def test_tfidf_counts_texts_that_it_knows_nothing_of_also_from_the_cache(encode):
    for _ in range(2):
        with pytest.warns(LindleyWarning, match="tfidf: 2 of 4 rows share no term"):
            vectors = encode(["owls", "mice", "", "xyz"], "tfidf", fit_on=[0, 1])
        assert_array_equal(vectors[2:], 0)


def test_tfidf_refuses_blank_texts(encode):
    with pytest.raises(InputError, match="blank"):
        encode(["", " "], "tfidf")
