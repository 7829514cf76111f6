import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from lindley import InputError


def test_raw_is_the_default_and_flattens_into_a_new_array(encode, rng):
    images = rng.normal(size=(5, 3, 4)).astype(np.float32)
    vectors = encode(images, None)
    assert_array_equal(vectors, images.reshape(5, 12))
    assert vectors.dtype == np.float32
    assert not np.shares_memory(vectors, images)


def test_columns_are_standardised_on_the_fitted_rows_alone(encode):
    table = pl.DataFrame({"metres": [1.5, 3.5, 100.5], "stamp": [1e12 + 2, 1e12, 1e12 + 1.5]})
    assert_allclose(encode(table, "raw", fit_on=[0, 1]), [[-1, 1], [1, -1], [98, 0.5]])


def test_a_column_that_is_constant_in_training_says_nothing(encode):
    table = pl.DataFrame({"a": [0.1, 0.1, 0.1, 7.0], "b": [1.5, 2.5, 0.5, 0.5]})
    assert_array_equal(encode(table, "raw", fit_on=[0, 1, 2])[:, 0], 0)


def test_numbers_beyond_float32_are_refused_with_their_row(encode):
    with pytest.raises(InputError, match=r"row 1 .* not finite"):
        encode(np.array([[1.0], [1e60]]), "raw")


@pytest.mark.parametrize("offset", [0, 1e4])
def test_pca_matches_a_singular_value_decomposition_of_the_fitted_rows(encode, rng, offset):
    inputs = (rng.normal(size=(300, 6)) * [6, 5, 4, 1, 1, 1] + offset).astype(np.float32)
    centred = inputs - inputs[:200].mean(axis=0, dtype=np.float64)
    expected = centred @ np.linalg.svd(centred[:200])[2][:3].T
    found = encode(inputs, "pca:3", fit_on=range(200))
    assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-3)


def test_pca_refuses_more_components_than_there_are(encode, rng):
    with pytest.raises(InputError, match="10 rows of 4 features"):
        encode(rng.normal(size=(10, 4)), "pca:5")
