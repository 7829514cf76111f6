"""`raw` and its relatives on mixed tables, and on arrays with large offsets."""

import datetime as dt
import tracemalloc
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import MissingIndicator
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from lindley import InputError, LindleyWarning
from lindley.core.items import Numbers
from lindley.core.privacy import hashed
from lindley.core.values import flatten, restore
from lindley.datasets import load, load_like
from lindley.encoders import UserFunction, text_and_rest
from lindley.execution import Runtime
from lindley.representations import represent_one

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

TABLE = pl.DataFrame(
    {
        "age": [20.0, None, 50.0, 35.0, 900.0],
        "port": ["S", "C", "S", "Q", "new"],
        "day": [dt.datetime(2024, 1, 1) + dt.timedelta(days=40 * each) for each in range(5)],
        "place": [[0, 1], [2, 5], None, [4, 3], [1, 1]],
        "note": [f"a note about {each} and more" for each in ("cats", "dogs", "us", "it", "cats!")],
    }
)


def fitted(items, spec="raw", n=None):
    """The transform, as it comes back from a saved model."""
    rows = np.arange(n or len(items))
    dataset = replace(load(np.ones((len(items), 1))), items=items)
    found = represent_one(dataset, spec, fit_on=rows, seed=0, runtime=Runtime())
    return restore(*flatten(found.source.transform))


def vectors(items, spec="raw", n=None):
    return fitted(items, spec, n)(items, np.arange(len(items))).vectors


def test_raw_equals_scikit_learns_pipeline_fitted_on_the_training_rows():
    frame = TABLE.select("age", "port")
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    peer = make_column_transformer(
        (StandardScaler(), [0]), (MissingIndicator(), [0]), (one_hot, [1])
    )
    cells = frame.to_numpy()
    expected = np.nan_to_num(peer.fit(cells[:4]).transform(cells).astype(float))
    items = load(frame).items
    np.testing.assert_allclose(vectors(items, n=4), expected, rtol=1e-6)
    ports = (f"port={hashed(each)}" for each in "CQS")
    assert fitted(items, n=4).feature_names == ("age", "age is blank", *ports)


def test_only_a_category_of_five_rows_is_named():
    items = load(
        pl.DataFrame({"port": ["S"] * 5 + ["C"] * 4 + [None]}), types="port=category"
    ).items
    assert fitted(items).feature_names == ("port is blank", f"port={hashed('C')}", "port=S")
    assert vectors(items).sum(axis=0).tolist() == [1, 4, 5]


def test_centre_and_scale_lead_back_to_the_columns_own_units():
    items = load(TABLE).items
    transform = fitted(items)
    row = vectors(items)[3] * transform.scale + transform.centre
    features = dict(zip(transform.feature_names, row, strict=True))
    days = (TABLE["day"][3] - dt.datetime(1970, 1, 1)).days
    assert [features[each] for each in ("age", "day", "place[0]")] == pytest.approx([35, days, 4])


def test_a_date_has_a_place_in_the_cycles_that_vary():
    days = pl.datetime_range(dt.date(2024, 1, 1), dt.date(2024, 2, 1), "1d", eager=True)
    items = load(pl.DataFrame({"day": days}), types="day=date").items
    assert fitted(items).feature_names == ("day", "day: sin of week", "day: cos of week")
    week = vectors(items)[:, 1:]
    np.testing.assert_allclose(week[7:], week[:-7], atol=1e-6)
    assert len(np.unique(week.round(3), axis=0)) == 7


@pytest.mark.parametrize("spec", ["raw", "pca:2", "random:4"])
def test_a_new_row_gets_the_vector_of_the_equal_training_row(spec):
    dataset = load(TABLE)
    new = load_like(TABLE[2:3, ::-1], dataset.schema).items
    alone = fitted(dataset.items, spec)(new, np.arange(1)).vectors
    np.testing.assert_allclose(alone[0], vectors(dataset.items, spec)[2], atol=1e-6)


@pytest.mark.parametrize("other", [[1, 2], ["p", "q"]])
def test_a_blank_that_training_lacked_gets_the_mean_and_is_counted(other):
    dataset = load(pl.DataFrame({"a{0}": [1.0, 3.0], "b": other}))
    new = load_like(pl.DataFrame({"a{0}": [None, 3.0], "b": other}), dataset.schema).items
    encoding = fitted(dataset.items)(new, np.arange(2))
    assert encoding.vectors[:, 0].tolist() == [0, 1]
    ((message, rows),) = encoding.notices.items()
    assert "blank 'a{0}'" in message.format(count=1)
    assert rows == [0]


def test_a_new_category_is_counted(encode):
    with pytest.warns(LindleyWarning, match="1 of 5 rows have a category of 'port'"):
        encode(TABLE.select("age", "port"), "raw", fit_on=range(4))


def test_a_hundred_thousand_words_give_few_features():
    words = [f"w{each}" for each in range(100_000)] + ["common"] * 500
    items = load(pl.DataFrame({"word": words}), types="word=category").items
    tracemalloc.start()
    transform = fitted(items)
    encoded = transform(items, np.arange(len(items))).vectors
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert transform.feature_names == ("word=common", "word is rare")
    assert encoded.sum(axis=0).tolist() == [500, 100_000]
    assert peak < 10**8


def test_a_function_gets_a_frame_and_a_model_needs_a_text():
    items, seen = load(TABLE).items, []
    UserFunction(lambda frame: seen.append(frame) or np.ones(5), "mine").of_all(items)
    assert seen[0].drop("place").rows() == TABLE.drop("place").rows()
    with pytest.raises(InputError, match=r"no column holds text.*--text"):
        text_and_rest(load(TABLE.drop("note")).items)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e9), (np.int64, 1_700_000_000)])
def test_a_large_offset_costs_no_precision(rng, dtype, offset):
    small = rng.integers(60, size=(200, 3)).astype(dtype)
    shifted = small + np.array([offset, 0, -offset], dtype)
    shifted[7, 0] = 0  # a time that is missing
    encoded = np.delete(vectors(Numbers(shifted)) - small, 7, axis=0)
    assert np.ptp(encoded, axis=0).max() < 1e-5
    assert not encoded[:, 1].any()


def test_ordinary_arrays_keep_their_values(rng):
    values = np.c_[rng.normal([0, 100], size=(50, 2)), rng.integers(1990, 2020, 50), np.ones(50)]
    np.testing.assert_array_equal(vectors(Numbers(values)), values.astype(np.float32))
