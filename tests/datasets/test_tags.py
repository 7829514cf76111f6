"""Several tags a row, however they are written."""

import json

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import lindley
from lindley import InputError, LindleyWarning
from lindley.datasets import (
    describe_data,
    for_evaluation,
    label_set,
    label_text,
    labels_of,
    load,
    load_like,
)

pytestmark = pytest.mark.filterwarnings("error::lindley.LindleyWarning")

TEXTS = ["late and charged twice", "came late again", "all was well", "not yet looked at"]
TAGS = [["bill", "delay"], ["delay"], [], None]
MATRIX = np.array([[1, 1, 0], [0, 1, 0], [0, 0, 0], [np.nan] * 3])


def tags_of(dataset):
    assert dataset.label_type == "tags"
    return [json.loads([*dataset.classes, "null"][at]) for at in dataset.labels]


@pytest.mark.parametrize(
    "cells",
    [
        [["delay", "bill"], ["delay"], [], None],
        [("delay", "bill"), {"delay"}, (), np.nan],
        [np.array(["delay", "bill", "bill"]), np.array(["delay"]), np.array([]), None],
        ['["delay","bill"]', '["delay"]', "[ ]", " "],
        ["['delay', 'bill']", "delay", "[]", ""],
        ["['delay' 'bill']", "['delay']", "[]", None],
        ['{"choices": ["delay", "bill"]}', "delay", "[]", None],
    ],
)
def test_lists_of_several_entries_are_tags(cells):
    dataset = load((TEXTS, cells))
    assert tags_of(dataset) == TAGS
    assert labels_of(dataset, np.arange(3)).tolist() == [[1, 1], [0, 1], [0, 0]]
    assert "2 tags" in repr(dataset)


@pytest.mark.parametrize("cell", ["delay;bill", "bill#delay", "delay, bill", "delay | bill;"])
def test_separated_cells_are_tags_on_request(cell):
    cells = [cell, "delay", "[]", None]
    assert tags_of(load((TEXTS, cells), label_type="tags")) == TAGS
    with pytest.warns(LindleyWarning, match="--label-type tags"):
        assert len(load((TEXTS, cells)).classes) == 2


def test_combinations_are_classes_on_request():
    dataset = load((TEXTS, [["b", "a"], ["a", "b"], [], ["a"]]), label_type="class")
    assert (dataset.classes, dataset.labels.tolist()) == (('["a", "b"]', "a"), [0, 0, -1, 1])


@pytest.mark.parametrize("cells", [["[0,10]", "(10,20]"], ["[0.3, 0.7]", "[0.6, 0.4]"]])
def test_intervals_and_probabilities_are_no_tags(cells):
    assert load((TEXTS[:2], cells)).label_type == "class"


def test_a_tag_keeps_its_characters():
    cells = pl.Series(['["a, b", "C#"]', "a, b", "c, d", '["cafe\\u0301", "\\ud83d\\ude00"]', "C#"])
    found = map(json.loads, label_text(cells, "tags", known=["c, d"]))
    assert list(found) == [["C#", "a, b"], ["a, b"], ["c, d"], ["café", "😀"], ["C#"]]


@pytest.mark.parametrize("write", ["write_parquet", "write_ndjson", "write_json"])
@pytest.mark.parametrize("cells", [TAGS, [[3, 12], [12], [], None], [["07", "1"], ["1"], [], None]])
def test_columns_of_lists(tmp_path, write, cells):
    frame = pl.DataFrame({"text": TEXTS, "label": cells})
    getattr(frame, write)(path := tmp_path / f"a.{write.removeprefix('write_')}")
    expected = [each and sorted(map(str, each)) for each in cells]
    assert tags_of(load(path)) == tags_of(load(frame)) == tags_of(load((TEXTS, cells))) == expected


def test_fasttext_lines_have_several_labels(tmp_path):
    lines = [
        " ".join([*(f"__label__{tag}" for tag in tags or []), text])
        for tags, text in zip(TAGS, TEXTS, strict=True)
    ]
    (path := tmp_path / "cooking.train").write_text("\n".join(lines))
    assert (tags_of(load(path)), load(path).items.texts) == ([*TAGS[:2], None, None], tuple(TEXTS))


def test_label_studio_s_multiple_choices(tmp_path):
    def annotations(choices):
        result = [{"from_name": "topic", "value": {"choices": choices}}] if choices else []
        return [] if choices is None else [{"completed_by": 1, "result": result}]

    given = [["late", "bill"], ["cards, lost"], [], None]
    tasks = [
        {"data": {"text": text}, "annotations": annotations(each)}
        for text, each in zip(TEXTS, given, strict=True)
    ]
    (path := tmp_path / "a.json").write_text(json.dumps(tasks))
    assert tags_of(load(path)) == [["bill", "late"], *given[1:]]
    flat = [{"choices": given[0]}, "cards, lost"]
    path.write_text(json.dumps([{"text": "hi", "topic": each} for each in flat]))
    assert tags_of(load(path, label="topic")) == [["bill", "late"], given[1]]


@pytest.mark.parametrize("container", [np.asarray, csr_array])
def test_a_matrix_has_a_tag_for_each_column(tmp_path, container):
    dataset = load((TEXTS, container(MATRIX)))
    assert tags_of(dataset) == [["0", "1"], ["1"], [], None]
    np.testing.assert_array_equal(labels_of(dataset, np.arange(3)), MATRIX[:3])
    np.savez(tmp_path / "a.npz", x=TEXTS, y=MATRIX)
    assert load(tmp_path / "a.npz").digest == dataset.digest


def test_other_forms_of_a_matrix():
    frame = pl.DataFrame(MATRIX, ["bill", "delay", "theft"])
    assert tags_of(load((TEXTS, frame))) == TAGS
    assert label_set(load((TEXTS, frame))) == ("bill", "delay", "theft")
    assert tags_of(load((TEXTS[:3], MATRIX[:3].tolist()))) == [["0", "1"], ["1"], []]
    assert tags_of(load((TEXTS, frame[:, :1]), label_type="tags")) == [["bill"], [], [], None]
    one_hot = load((TEXTS, np.eye(4)[::-1]))
    assert (one_hot.label_type, one_hot.labels.tolist()) == ("class", [3, 2, 1, 0])
    with pytest.raises(InputError, match="row 1"):
        load((TEXTS[:2], np.array([[1, 1], [1, np.nan]])))


def test_test_rows_and_new_rows_are_read_like_the_data(rng):
    train = pl.DataFrame({"text": ["a", "b", "c"], "kind": ["x", "y", "[]"]})
    test = pl.DataFrame({"text": ["d", "e", "f"], "kind": ["y;x", "[]", "x"]})
    dataset = for_evaluation(load(train, label="kind", label_type="tags", test=test), rng)
    assert tags_of(dataset)[3:] == [["x", "y"], [], ["x"]]
    assert tags_of(load_like(test, dataset.schema, label_type="tags")) == tags_of(dataset)[3:]


def test_a_dev_row_keeps_a_new_combination_but_brings_no_new_tag():
    labels, split = [["x"], ["y"], ["x", "y"], ["x", "z"]], ["train", "train", "dev", "dev"]
    dataset = load(pl.DataFrame({"text": TEXTS, "label": labels, "split": split}))
    assert (tags_of(dataset), label_set(dataset)) == ([*labels[:3], None], ("x", "y"))


def test_an_embedding_loads_back_as_tags(tmp_path, rng):
    x = rng.normal(size=(4, 2))
    lindley.embed((x, TAGS), out=tmp_path / "a.npz", progress=False)
    assert tags_of(load(tmp_path / "a.npz")) == TAGS


def test_limits_and_splits_count_tags_and_not_their_combinations(rng):
    matrix = rng.random((3000, 40)) < np.geomspace(0.5, 0.01, 40)
    dataset = for_evaluation(load((rng.normal(size=(3000, 8)), matrix)), rng)
    assert len(dataset.classes) > 2000
    assert len(dataset.test) == pytest.approx(600, abs=10)
    assert matrix[dataset.test, -1].sum() == pytest.approx(matrix[:, -1].sum() / 5, abs=3)
    assert len(describe_data(dataset, "bits")["classes"]) == 40
    with pytest.raises(InputError, match="6,000 different tags"):
        load((np.ones(3000), [[f"a{n}", f"b{n}"] for n in range(3000)]))


def test_a_shift_of_tags_is_told_and_chance_is_not(rng):
    def part(n, shares):
        return rng.normal(size=(n, 4)), rng.random((n, len(shares))) < shares

    for _ in range(10):
        dataset = load(part(100, [0.05] * 50), test=part(300, [0.05] * 50))
        assert not describe_data(dataset, "bits")["label_shift"]
    with pytest.warns(LindleyWarning, match="frequencies differ.*'1' is"):
        for_evaluation(load(part(300, [0.3, 0.1]), test=part(300, [0.3, 0.8])), rng)
