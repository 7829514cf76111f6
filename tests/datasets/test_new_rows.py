"""New rows, and test data, are read as the training data were."""

import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.core.errors import muted_notices
from lindley.core.items import Texts
from lindley.core.values import flatten, restore
from lindley.datasets import Dataset, describe, load, load_like

pytestmark = pytest.mark.filterwarnings("error::lindley.LindleyWarning")

MIXED = pl.DataFrame(
    {
        "key": ["p", "q", "r"],
        "price": ["1,5", "2.000,25", None],
        "grade": ["A", "2", "B"],
        "day": ["31/01/2024", "01/02/2024", "02/02/2024"],
        "kind": ["x", "y", "x"],
    }
)
NUMERIC = pl.DataFrame({"a": [1.0, 5.0], "b": [2.0, 7.0], "label": ["x", "y"]})
TEXTS = pl.DataFrame({"body": ["so good", "so bad"], "label": ["x", "y"]})


def schema_of(source, **options):
    """As it comes back from a saved model."""
    with muted_notices():
        return restore(*flatten(load(source, **options).schema))


def test_one_row_is_read_in_the_training_types_and_notations():
    new = pl.DataFrame({"DAY": "03/04/2024", "note": "hi", "grade": 2.0, "Price ": "1.250"})
    dataset = load_like(new, schema_of(MIXED, label="kind", id="key"))
    price, grade, day = dataset.items.columns
    assert (price.values.tolist(), grade.words) == ([1250], ("2",))
    assert day.values.astype("datetime64[s]") == np.datetime64("2024-04-03")
    assert (dataset.labels.tolist(), dataset.ids) == ([-1], None)


def test_what_the_new_cells_show_beats_the_training_notation():
    new = MIXED[:2].with_columns(
        price=pl.Series(["1.5", "1.250"]), day=pl.Series(["1/31/2024", "3/4/2024"])
    )
    dataset = load_like(new, schema_of(MIXED, label="kind", id="key"))
    price, _, day = dataset.items.columns
    assert price.values.tolist() == [1.5, 1.25]
    assert day.values[1:].astype("datetime64[s]") == np.datetime64("2024-03-04")
    assert (dataset.classes, dataset.ids) == (("x", "y"), ("p", "q"))


def test_columns_that_are_blank_throughout_keep_their_places():
    new = pl.DataFrame({name: [None, None] for name in ("price", "grade", "day")})
    price, grade, day = load_like(new, schema_of(MIXED, label="kind", id="key")).items.columns
    assert np.isnan([price.values, day.values]).all()
    assert grade.words == ("",)


def test_labels_and_splits_are_never_a_reason_to_refuse():
    new = pl.DataFrame({"b": np.ones(5000), "a": None, "label": np.arange(5000), "split": "test"})
    dataset = load_like(new, schema_of(NUMERIC))
    assert (len(dataset.train), len(dataset.test)) == (0, 5000)
    np.testing.assert_array_equal(dataset.items.values[0], [np.nan, 1])


@pytest.mark.parametrize("rows", [[[3, 4]], np.array([[3, np.nan]]), [{"b": 4, "a": 3}]])
def test_a_numeric_table_takes_bare_rows_of_its_width(rows):
    items = load_like(rows, schema_of(NUMERIC)).items
    assert (items.columns, items.values[0, 0]) == (("a", "b"), 3)
    with_blanks = schema_of(NUMERIC.with_columns(b=pl.Series([None, 1.0])))
    assert load_like(rows, with_blanks).items.columns[0].values.tolist() == [3]


@pytest.mark.parametrize("training", [TEXTS, ["so good", "so bad"]])
@pytest.mark.parametrize(
    "new", [["42"], pl.DataFrame({"label": [42]}), pl.DataFrame({"id": "k", "Text": "42", "n": 1})]
)
def test_a_text_model_takes_a_list_or_any_one_column(training, new):
    assert load_like(new, schema_of(training)).items.texts == ("42",)


def test_another_column_stands_in_for_the_text_only_with_a_warning():
    with pytest.warns(LindleyWarning, match="no column 'body', so its texts are 'subject'"):
        load_like(pl.DataFrame({"id": [1], "subject": ["hi"]}), schema_of(TEXTS))


@pytest.mark.parametrize("line", ["x,3,4", "3,4"])
def test_without_a_header_columns_are_known_by_position_with_or_without_labels(tmp_path, line):
    (tmp_path / "train.csv").write_text("x,1,2\ny,5,7\n")
    (tmp_path / "new.csv").write_text(line)
    schema = schema_of(tmp_path / "train.csv", label=1, no_header=True)
    assert load_like(tmp_path / "new.csv", schema).items.values.tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (NUMERIC, NUMERIC.drop("b"), r"lacks the column\(s\) 'b'"),
        (NUMERIC, np.ones((2, 3)), r"\(2,\) and \(3,\)"),
        (NUMERIC, ["a text"], "holds texts, but the training data are rows of numbers"),
        (np.eye(3), NUMERIC, r"\(3,\) and \(2,\)"),
        (MIXED, np.ones((2, 2)), "2 columns without names, but needs 5"),
        (TEXTS, NUMERIC, "no column 'body'. Name its texts with --text"),
        (pl.DataFrame({"v": [[1, 2]]}), pl.DataFrame({"v": [[1]]}), "1 numbers, and others have 2"),
        (pl.DataFrame({"v": [[1, 2]]}), pl.DataFrame({"v": [None]}), "blank, but needs a vector"),
    ],
)
def test_what_does_not_fit_is_named(training, new, message):
    with pytest.raises(InputError, match=message):
        load_like(new, schema_of(training))


def test_a_treebank_is_read_for_the_training_task(tmp_path):
    path = tmp_path / "a-test.conllu"
    path.write_text("1\tHi\t_\tX\t_\t_\t0\troot\t_\t_\n2\tyou\t_\tY\t_\t_\t1\tobj\t_\t_\n\n")
    assert load_like(path, schema_of(path, task="deprel")).item_rows.tolist() == [[1, 0]]
    with pytest.raises(InputError, match=r"holds words in sentences, but .* are texts"):
        load_like(path, schema_of(TEXTS))


def test_a_data_set_built_by_hand_has_the_schema_of_its_items():
    rows = np.arange(1)
    dataset = Dataset("d", "t", Texts(("a",)), rows[:, None], rows, ("x",), None, None, rows, rows)
    assert load_like(["b"], dataset.schema).items.texts == ("b",)


def test_test_data_join_the_training_table_in_its_types():
    test = pl.DataFrame({"kind": "y", "day": "05/06/2024", "grade": 3, "price": "7", "more": 1})
    with muted_notices():
        dataset = load(MIXED, label="kind", id="key", test=test)
    grade = dataset.items.columns[1]
    assert [grade.words[each] for each in grade.values] == ["A", "2", "B", "3"]
    assert describe(dataset, dataset.test).rows() == [(3, None, "7", "3", "05/06/2024", "y")]


def test_blanks_that_only_the_test_data_have_are_counted():
    with pytest.warns(LindleyWarning, match="test data have 2 blank cell"):
        load(NUMERIC, test=NUMERIC.with_columns(a=None))
