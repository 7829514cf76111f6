"""A pretrained model on a text that has other columns beside it."""

import zipfile

import numpy as np
import polars as pl
import pytest

import lindley
from lindley.execution import Runtime
from lindley.representations import represent_one

pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")]

REVIEWS = pl.DataFrame(
    {"stars": [1, 5, None, 4], "text": ["bad", "good", "poor", "good"], "label": list("abab")}
)


def inputs(data, spec, **options):
    dataset = lindley.load(data, **options)
    found = represent_one(dataset, spec, fit_on=dataset.train, seed=0, runtime=Runtime())
    return found.inputs(dataset.train)


def test_the_texts_vector_is_joined_to_the_raw_features_of_the_rest(tiny):
    spec, *_ = tiny()
    expected = np.hstack([inputs(REVIEWS, spec), inputs(REVIEWS.drop("text"), "raw")])
    np.testing.assert_array_equal(inputs(REVIEWS, spec, types="stars=number"), expected)


def test_such_a_model_is_saved_and_predicts_new_rows(tiny, tmp_path):
    spec, *_ = tiny()
    model = lindley.fit(REVIEWS, rep=spec, types="stars=number")
    model.save(tmp_path / "a.lindley")
    with zipfile.ZipFile(tmp_path / "a.lindley") as archive:
        assert spec.removeprefix("hf:") not in archive.read("model.json").decode()
    again = lindley.load_model(tmp_path / "a.lindley", device="cpu")
    expected = model.predict_proba(REVIEWS)[::-1]
    np.testing.assert_allclose(again.predict_proba(REVIEWS[::-1]), expected, atol=1e-5)
    lindley.predict(tmp_path / "a.lindley", REVIEWS, out=tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv")["predicted"].to_list() == list(model.predict(REVIEWS))
