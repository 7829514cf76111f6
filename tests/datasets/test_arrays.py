import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.datasets import _arrays, _rows, load

X = np.arange(8, dtype=np.float32).reshape(4, 2)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 2, np.nan, 2]),
        np.array([10, 2, np.nan, 2], dtype=np.float16),
        np.array(["10", "2", "", "2"]),
        np.array([b"10", b"2", b"", b"2"]),
        np.ma.masked_equal([10, 2, 0, 2], 0),
        np.array([[10], [2], [np.nan], [2]]),
        [10, 2, None, 2],
        ["10", 2, np.nan, 2.0],
        pl.Series([10, 2, None, 2]),
    ],
)
def test_labels_of_any_type_with_gaps(labels):
    dataset = load((X, labels))
    assert (dataset.classes, dataset.labels.tolist()) == (("2", "10"), [1, 0, -1, 0])


def test_every_spelling_of_the_same_data_is_equal(tmp_path):
    arrays = {"x": X, "y": np.array([0, 1, 0, 1]), "groups": np.array(["b", "b", "a", "c"])}
    np.savez_compressed(tmp_path / "data.npz", **arrays)
    dataset = load(tmp_path / "data.npz")
    assert dataset.groups.tolist() == [0, 0, 1, 2]
    assert dataset.digest == load(arrays).digest == load(tuple(arrays.values())).digest
    assert load(dataset) is dataset


def test_train_comes_before_test_and_other_test_data_replace_it():
    arrays = {"X_test": X[:1], "y_test": [2], "X_train": X[1:], "y_train": [0, 1, 0]}
    dataset = load(arrays)
    assert dataset.items.values[dataset.train].tolist() == X[1:].tolist()
    assert (dataset.test.tolist(), dataset.classes) == ([3], ("0", "1", "2"))
    tuning = load(arrays, test=(X[:2] + 100, [1, 1]))
    assert tuning.items.values[tuning.test].tolist() == (X[:2] + 100).tolist()
    assert (tuning.train.tolist(), tuning.classes) == ([0, 1, 2], ("0", "1"))


def test_inputs_alone_are_a_pool():
    assert load(X).labels.tolist() == [-1] * 4
    assert load([1.0, 2.0]).items.values.shape == (2, 1)
    assert (
        load(["a", "b c"]).items.texts == load(np.array(["a", "b c"])).items.texts == ("a", "b c")
    )


def test_mapped_arrays_are_not_copied(tmp_path):
    np.save(tmp_path / "x.npy", X)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert np.shares_memory(load((mapped, [0, 1, 0, 1])).items.values, mapped)
    assert isinstance(load(tmp_path / "x.npy").items.values, np.memmap)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_large_npz_stays_on_disk(tmp_path, monkeypatch, order):
    monkeypatch.setattr(_arrays, "_BYTES_READ_INTO_MEMORY", 0)
    monkeypatch.setattr(_rows, "_BYTES_JOINED_IN_MEMORY", 0)
    np.savez(tmp_path / "a.npz", y_train=list("abab"), x_train=X.copy(order), x_test=X + 1)
    values = load(tmp_path / "a.npz").items.values
    assert isinstance(values, np.memmap)
    np.testing.assert_array_equal(values, np.concatenate([X, X + 1]))


@pytest.mark.parametrize("threshold", [0, 10**9])
def test_nothing_is_unpickled(tmp_path, monkeypatch, threshold):
    monkeypatch.setattr(_arrays, "_BYTES_READ_INTO_MEMORY", threshold)
    np.savez(tmp_path / "a.npz", x=X, y=np.array([0, 1, None, 1]))
    with pytest.raises(InputError, match="never loaded"):
        load(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["a.npz", "a.npy"])
def test_a_damaged_file_is_explained(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\3\4 and no more")
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((X, [0, 1]), r"shape \(2,\), but needs a value for each of 4 rows"),
        ((X, X / 8), "argmax"),
        (np.where(X == 5, np.inf, X), "Row 2, column 1 of x .* is inf"),
        ([[1, 2], [3]], "rows of one length"),
        (X[:0], r"shape \(0, 2\)"),
        (X + 1j, "real numbers"),
        (None, "needs x_train"),
        ({"data": X}, "holds data, but needs"),
        ({"x_train": X, "x_test": X[:, :1]}, r"\(2,\) and \(1,\)"),
        ("missing.npz", "no file or folder"),
    ],
)
def test_arrays_that_do_not_fit_are_explained(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [({"x": X, "labels": [0, 1, 0, 1]}, "Not used.*labels"), ((X, [-1, 0, 1, 1]), "-1 is a class")],
)
def test_likely_misunderstandings_get_a_warning(source, message):
    with pytest.warns(LindleyWarning, match=message):
        load(source)
