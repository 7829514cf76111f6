"""Inputs and labels in the containers of other libraries."""

import numpy as np
import polars as pl
import pytest
from scipy import sparse

from lindley import InputError, LindleyWarning
from lindley.datasets import load

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

X = np.arange(6, dtype=np.float32).reshape(3, 2)


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.coo_array])
def test_a_sparse_matrix_is_an_array(kind):
    assert load((kind(X), [0, 1, 0])).digest == load((X, [0, 1, 0])).digest


def test_a_sparse_matrix_too_large_to_be_dense_is_refused():
    with pytest.raises(InputError, match="made dense"):
        load(sparse.coo_array((10**7, 10**7)))


def test_records_and_rows_of_mixed_cells_are_tables():
    frame = pl.DataFrame({"size": [1.5, None, 4], "colour": ["red", "red", "blue"]})
    expected = load((frame, [0, 1, 0])).digest
    for rows in (frame.to_dicts(), frame.to_numpy(), list(map(list, frame.rows()))):
        assert load((rows, [0, 1, 0])).digest == expected


def test_a_frame_as_x_takes_the_options_of_a_table():
    frame = pl.DataFrame({"size": [1, 2, 4], "shop": ["p", "q", "p"], "note": ["a", "b", "c"]})
    dataset = load((frame, [0, 1, 0]), types="size=category", group="shop", ignore="note")
    assert (dataset.items.columns[0].words, dataset.groups.tolist()) == (("1", "2", "4"), [0, 1, 0])


def test_lists_of_one_label_as_y():
    assert load((X, [["b"], [], ["a"]])).labels.tolist() == [1, -1, 0]
    assert load((X, [[7], [], [5]])).classes == load((X, [[7], [5], [5]])).classes == ("5", "7")


@pytest.mark.extra
def test_pandas_arrays_are_lists(pd):
    texts, labels = ["a b", "c", None], [5, None, 2]
    expected = load((texts, labels)).digest
    for x in (pd.Series(texts).values, pd.Categorical(texts), pd.Index(texts), pd.array(texts)):
        for y in (pd.Categorical(labels), pd.array(labels, "Int64"), pd.Series(labels)):
            assert load((x, y)).digest == expected
    for x in (pd.array([3, 1], "Int64"), pd.Categorical([3, 1]), pd.Series([3, 1.0], dtype=object)):
        assert load(x).items.values.tolist() == [[3], [1]]


@pytest.mark.extra
def test_pandas_types_are_kept(pd):
    frame = pd.DataFrame(
        {
            "deck": pd.Categorical([3, 1, None]),
            "when": pd.to_datetime(["2024-01-02 03:00", None, "1970-01-02 00:00"]).tz_localize(
                "UTC"
            ),
            "wait": pd.to_timedelta([60, 1, None], "s"),
            "alone": pd.array([True, None, False], "boolean"),
        }
    )
    deck, when, wait, alone = load(frame).items.columns
    assert (deck.type, deck.words) == ("category", ("", "1", "3"))
    np.testing.assert_array_equal(
        [when.values[1:], wait.values[1:], alone.values[1:]],
        [[np.nan, 86_400], [1, np.nan], [np.nan, 0]],
    )


@pytest.mark.extra
def test_an_index_gives_the_ids(pd):
    frame = pd.DataFrame({"x": [1.5, 2, 7], "text": ["a", "b", "c"]}, index=[7, 3, 5])
    y = pd.Series([0, 1, 0], index=frame.index)
    for source in (frame["text"], (frame["text"], y), (frame[["x"]], y), (frame["x"], [0, 1, 0])):
        assert load(source).ids == ("7", "3", "5")
    with pytest.warns(LindleyWarning, match="paired by position"):
        load((frame[["x"]], y.sort_index()))


@pytest.mark.extra
def test_tensors_are_arrays(pd):
    torch = pytest.importorskip("torch")
    x, y = torch.tensor(X, requires_grad=True), torch.tensor([0, 1, 0])
    expected = load((X, [0, 1, 0])).digest
    for inputs in (x, x.bfloat16(), list(x), x.to_sparse()):
        for labels in (y, list(y), y.float().requires_grad_(), y.bfloat16()):
            assert load((inputs, labels)).digest == expected
    dataset = load(pd.DataFrame({"vector": list(x.detach()), "label": list(y)}))
    assert (dataset.items.values.tolist(), dataset.classes) == (X.tolist(), ("0", "1"))
