import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import lindley
from lindley import InputError


@pytest.mark.parametrize("task", ["upos", "deprel"])
def test_the_file_is_the_same_data_and_the_same_representation(
    cli, encode, treebank, tmp_path, task
):
    out = tmp_path / "new" / "vectors.npz"
    outcome = cli("embed", treebank, "--task", task, "--rep", "random:3", "--out", out)
    assert (outcome.code, outcome.err) == (0, "")
    assert "x_test" in outcome.out
    original, stored = lindley.load(treebank, task=task), lindley.load(out)
    kept = np.concatenate([original.train, original.test])
    expected = encode(original, "random:3")[kept]
    assert_array_equal(stored.items.values, expected)
    assert stored.classes == original.classes
    assert_array_equal(stored.labels, original.labels[kept])
    assert stored.ids == tuple(original.ids[example] for example in kept)
    assert_array_equal(np.diff(stored.groups) > 0, np.diff(original.groups[kept]) > 0)
    assert len(stored.test) == len(original.test)
    again = lindley.embed(treebank, task=task, rep=out).arrays
    assert_array_equal(np.concatenate([again["x_train"], again["x_test"]]), expected)


def test_numpy_reads_the_file_without_pickles(tmp_path):
    table = pl.DataFrame({"id": ["007", "b"], "text": ["owls", "mice"], "label": ["NA", None]})
    result = lindley.embed(table, out=tmp_path / "v.npz")
    with np.load(tmp_path / "v.npz") as stored:
        assert stored.files == list(result.arrays) == ["x", "y", "ids"]
        assert stored["x"].dtype == np.float32
        assert (stored["y"].tolist(), stored["ids"].tolist()) == (["NA", ""], ["007", "b"])
    assert repr(result).startswith("tfidf of data\n  x    2 × 2")


def test_whole_numbers_stay_numbers_and_no_labels_are_made_up():
    assert lindley.embed((np.eye(3), [10, 2, 10])).arrays["y"].tolist() == [10, 2, 10]
    assert lindley.embed((np.eye(2), ["07", "7"])).arrays["y"].tolist() == ["07", "7"]
    assert list(lindley.embed(np.eye(3)).arrays) == ["x", "ids"]


def test_vectors_of_interleaved_splits_return_to_their_rows(encode, tmp_path):
    splits = ["test", "train", "test", "train"]
    table = pl.DataFrame({"text": list("abcd"), "label": list("xxyy"), "part": splits})
    dataset = lindley.load(table, split="part")
    lindley.embed(dataset, rep="random:2", out=tmp_path / "v.npz")
    assert_array_equal(encode(dataset, tmp_path / "v.npz"), encode(dataset, "random:2"))


def test_a_file_of_other_examples_is_refused(treebank, tmp_path):
    out = tmp_path / "v.npz"
    lindley.embed(treebank, rep="random:2", out=out)
    assert lindley.embed(treebank, task="xpos", rep=out).arrays["x_train"].shape == (8, 2)
    with pytest.raises(InputError, match="other examples: Tiny, upos"):
        lindley.embed(treebank, task="deprel", rep=out)
    with pytest.raises(InputError, match="no vector for 'dev0#1'"):
        lindley.embed(treebank, test=treebank / "xx-ud-dev.conllu", rep=out)
    np.savez(out, x=np.ones((16, 2)))
    with pytest.raises(InputError, match="not written by lindley embed"):
        lindley.embed(treebank, rep=out)


def test_nothing_is_overwritten_unasked(cli, tmp_path):
    data, out = tmp_path / "data.npz", tmp_path / "out.npz"
    np.savez(data, x=np.eye(3))
    before = data.read_bytes()
    assert "is an input" in cli("embed", data, "--out", data, "--force").err
    assert data.read_bytes() == before
    assert [cli("embed", data, "--out", out).code for _ in range(2)] == [0, 0]
    assert "--force" in cli("embed", data, "--rep", "pca:2", "--out", out).err
    assert cli("embed", data, "--rep", "pca:2", "--out", out, "--force").code == 0
    assert cli("embed", data, "--out", tmp_path / "out.csv").code == 2


def test_the_file_keeps_tags_and_tells_none_from_unlabelled(tmp_path):
    cells = ["b;a", "[]", None, "a"]
    table = pl.DataFrame({"text": ["owls", "mice", "corn", "rain"], "label": cells})
    original = lindley.load(table, label_type="tags")
    written = lindley.embed(original, out=tmp_path / "v.npz").arrays["y"]
    assert written.tolist() == ['["a", "b"]', "[]", "", '["a"]']
    stored = lindley.load(tmp_path / "v.npz")
    assert (stored.label_type, stored.classes) == ("tags", original.classes)
    assert_array_equal(stored.labels, original.labels)
