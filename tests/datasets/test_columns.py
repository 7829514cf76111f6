"""What each column of a table is taken for."""

import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.datasets import load

pytestmark = pytest.mark.filterwarnings("error::lindley.LindleyWarning")


def table(**columns):
    return pl.DataFrame(columns)


def test_na_is_a_label_a_blank_is_none_and_an_id_stays_text():
    dataset = load(table(id=["007", "7", "a", "b"], x=[1, 5, 3, 4], label=["2", "10", "NA", " "]))
    assert dataset.classes == ("10", "2", "NA")
    assert dataset.labels.tolist() == [1, 0, 2, -1]
    assert dataset.ids == ("007", "7", "a", "b")


@pytest.mark.parametrize("labels", [["10.0", "2.0", None], [10.0, 2.0, np.nan], [10, 2, None]])
def test_whole_numbers_are_the_same_labels_however_written(labels):
    dataset = load(table(x=[1, 5, 3], label=labels))
    assert (dataset.classes, dataset.labels.tolist()) == (("2", "10"), [1, 0, -1])


@pytest.mark.parametrize(
    "labels",
    [
        [["bill"], [], ["ship"]],
        ['["bill"]', "[]", "ship"],
        ["['bill']", None, "['ship']"],
        ["('bill',)", None, "{'ship'}"],
    ],
)
def test_a_list_of_one_label_is_that_label_and_an_empty_list_is_none(labels):
    dataset = load(table(x=[1, 5, 3], label=labels))
    assert (dataset.classes, dataset.labels.tolist()) == (("bill", "ship"), [0, -1, 1])


@pytest.mark.parametrize("labels", [["[MASK]", "[0, 10)"], ["C", "C#"], ["1", "1,5"], ["-1", "1"]])
def test_labels_that_only_look_special_are_classes(labels):
    assert sorted(load(table(x=[1, 5], label=labels)).classes) == sorted(labels)


def test_a_nested_text_is_found_unless_there_are_two():
    records = [{"data": {"text": "hi"}, "label": "a"}, {"data": {"text": "ho"}, "label": "b"}]
    assert load(pl.DataFrame(records)).items.texts == ("hi", "ho")
    with pytest.warns(LindleyWarning, match="'data.text', 'reply.text' as categories"):
        load(pl.DataFrame([{**each, "reply": {"text": "no"}} for each in records]))


def test_columns_can_be_named_by_number():
    dataset = load(table(a=[1, 5], b=["p", "q"], c=[2, 3]), label=2, ignore="3")
    assert (dataset.task, dataset.items.columns) == ("b", ("a",))


@pytest.mark.parametrize(
    ("lines", "classes"),
    [
        (["yes\tsee you at six", "no\tnot in this rain", "yes\tfine by me then"], ("no", "yes")),
        (["1\tsee you at six", "0\tnot in this rain", "1\tfine by me then"], ("0", "1")),
        (["a\tsee you at six\t", "b\tnot in this rain\t", "a\tfine by me\t"], ("a", "b")),
        (["5.1,3.5,daisy", "4.9,3.2,rose", "6.3,2.5,rose"], ("daisy", "rose")),
    ],
)
def test_without_a_header_the_only_column_of_classes_is_the_label(tmp_path, lines, classes):
    (tmp_path / "a.txt").write_text("\n".join(lines * 2))
    with pytest.warns(LindleyWarning, match="as labels"):
        dataset = load(tmp_path / "a.txt", no_header=True)
    assert dataset.schema.kind != "table"
    assert (len(dataset), dataset.classes) == (6, classes)


def test_an_accent_is_the_same_composed_or_not():
    assert load(table(x=[1, 5], label=["caf\u00e9", "cafe\u0301"])).classes == ("café",)


def test_options_name_columns_in_any_case():
    frame = table(
        Key=["a", "b", "c", "d"],
        Body=["w", "x", "y", "z"],
        Kind=[1, 2, 3, 1],
        Author=["q", None, "q", None],
        Part=["Train", "train", "valid", "TEST"],
        Note=["", "", "", "?"],
    )
    dataset = load(
        frame, id="key", text="body", label="kind", group="author", split="part", ignore="note"
    )
    assert (dataset.task, dataset.classes) == ("Kind", ("1", "2"))
    assert (dataset.train.tolist(), dataset.test.tolist()) == ([0, 1], [3])
    assert dataset.groups.tolist() == [0, 1, 0, 2]


def test_a_lone_column_of_words_is_the_text_and_a_split_column_is_found():
    dataset = load(table(review=["good", "bad"], label=[1, 0], split=["train", "test"]))
    assert (dataset.items.texts, dataset.test.tolist()) == (("good", "bad"), [1])


@pytest.mark.parametrize(
    "name", ["Unnamed: 0", "index", "__index_level_0__", "user_id", "PassengerId"]
)
def test_an_id_or_index_is_no_feature(name):
    with pytest.warns(LindleyWarning, match=name):
        dataset = load(table(**{name: [3, 1, 2]}, acid=[0.5, 0.1, 0.2], label=[0, 1, 0]))
    assert dataset.items.columns == ("acid",)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"No.": range(50, 70), "x": [1.5] * 20}, "Not used: 'No.'"),
        ({"x": [1.5, 2], "target": [0, 1]}, "'target' is used as a feature"),
        ({"text": ["a", "b"], "stars": [4, 5]}, "Not used: 'stars'"),
        ({"x": [1.5, 2], "note": [None, ""]}, "Not used: 'note'"),
        ({"text": ["a", None]}, "1 row.* blank 'text'"),
        ({"x": [1, 5, 2, 8], "z": [2, 2, 3, 7]}, "is the sum of the others"),
        ({"x": [1, 5], "label": ["cat", "Cat"]}, "'Cat' and 'cat'"),
        ({"x": [1, 5], "label": ["cat", "cat "]}, "differ only in spaces"),
        ({"x": [1, 5, 3], "label": ["-1", "cat", "-1"]}, "-1 is a class, with 67%"),
        ({"x": [1, 5], "label": ["a", "a#b"]}, "several labels, such as 'a#b'"),
        ({"zip": [10115, 80331]}, "give --types 'zip=category'"),
        (
            {"x": np.ones(60), "label": [f"id{n}" for n in range(60)]},
            "60 different labels in 60 rows",
        ),
    ],
)
def test_nothing_doubtful_passes_silently(columns, message):
    with pytest.warns(LindleyWarning, match=message):
        load(table(**columns))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"types": "colour"}, "as in zip=category"),
        ({"types": "colour=categry"}, "Did you mean 'category'"),
        ({"types": {"color": "text"}}, "Did you mean 'colour'"),
        ({"types": "colour=text", "label": "colour"}, "leave it out of --types"),
        ({"ignore": "colour", "label": "colour"}, "leave it out of --ignore"),
        ({"label": "color"}, "Did you mean 'colour'"),
        ({"label": "colour", "text": "colour"}, "both the text and the label"),
        ({"split": "colour"}, "holds 'red'; a split is"),
        ({"ignore": "x,colour"}, "no column of inputs"),
        ({"task": "upos"}, "--task does not apply"),
        ({"lable": "colour"}, "Did you mean 'label'"),
    ],
)
def test_options_that_do_not_fit_are_explained(options, message):
    with pytest.raises(InputError, match=message):
        load(table(x=[1, 5], colour=["red", "blue"]), **options)


def test_thousands_of_different_labels_are_refused():
    with pytest.raises(InputError, match="50,000 different labels"):
        load(table(x=np.ones(50_000), label=np.arange(50_000)))


def test_a_test_table_is_aligned_by_name_and_shares_labels_and_groups():
    train = table(a=[1, 5], b=[3, 4], label=["x", "y"], site=["p", "q"])
    test = table(site=["q"], label=["z"], B=[30], a=[10])
    dataset = load(train, test=test, group="site")
    assert dataset.items.values[dataset.test].tolist() == [[10, 30]]
    assert (dataset.classes, dataset.groups.tolist()) == (("x", "y", "z"), [0, 1, 1])
    with pytest.raises(InputError, match=r"lacks the column\(s\) 'b'"):
        load(train, test=test.drop("B"), group="site")


@pytest.mark.extra
def test_pandas_frames_with_their_missing_values_and_index():
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {0: [1.5, 2.5, 0.5], 1: pd.array([4, 1, 7], "Int64")}, index=["p", "q", "r"]
    )
    for labels in (["b", None, "a"], pd.Categorical(["b", None, "a"]), pd.array([5, None, 2])):
        dataset = load(frame.assign(label=labels))
        assert (dataset.labels.tolist(), dataset.ids) == ([1, -1, 0], ("p", "q", "r"))
        assert dataset.items.values.tolist() == [[1.5, 4], [2.5, 1], [0.5, 7]]
        assert load((frame, pd.Series(labels))).digest == dataset.digest
    assert load(pd.Series(["a", "b"])).items.texts == ("a", "b")
