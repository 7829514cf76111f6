"""Tags in files of labels, in a session, and in the checks of `certify` and `estimate`."""

import json
import warnings

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import lindley
from lindley import InputError, LindleyWarning, Session
from lindley.labelling import workspace_of

NAMES = np.array(["a", "b", "c", "d"])


@pytest.fixture
def pool(rng):
    inputs = rng.normal(size=(400, 4))
    return inputs, inputs + rng.normal(0, 0.5, inputs.shape) > 0.6


def lists(tags):
    return [json.dumps(NAMES[row].tolist()) for row in tags]


def file_of(*labels, start=0):
    return pl.DataFrame({"row": range(start, start + len(labels)), "label": labels})


def labels_in(session):
    return dict(session.labels.select("row", "label").rows())


def test_a_set_is_the_same_however_it_is_written(pool):
    written = file_of("b;a", "a#b", '["b", "a"]', "['a', 'b', 'a']", "[]", None, "a")
    session = Session(pool[0], written, label_type="tags")
    assert labels_in(session) == dict.fromkeys(range(4), '["a", "b"]') | {4: "[]", 6: '["a"]'}
    assert session.estimate()["labels"] == {"a": 5, "b": 4}


def test_a_list_of_several_in_any_file_makes_all_labels_tags(pool):
    session = Session(pool[0], [file_of("[]", "a;b"), file_of('["a", "b"]', start=2)])
    assert labels_in(session) == {0: "[]", 1: '["a", "b"]', 2: '["a", "b"]'}


def test_single_tags_are_respelled_and_named_as_new_but_no_combination(pool):
    first = file_of("cat", "dog")
    Session(pool[0], [first, file_of("cat;dog", start=2)], label_type="tags")
    with pytest.warns(LindleyWarning) as notices:
        session = Session(pool[0], [first, file_of("Cat;owl", start=2)], label_type="tags")
    assert labels_in(session)[2] == '["cat", "owl"]'
    assert ["'Cat'" in str(each.message) for each in notices] == [True, False]
    assert "'owl'" in str(notices[1].message)


def test_a_new_class_is_named_in_one_round_only(pool):
    rounds = [
        file_of(*labels, start=2 * number).with_columns(origin=pl.lit("picked"))
        for number, labels in enumerate(["ab", "ac", "bb"])
    ]
    with pytest.warns(LindleyWarning, match="'c'"):
        Session(pool[0], rounds[:2])
    with warnings.catch_warnings(action="error"):
        Session(pool[0], rounds)


def test_a_session_takes_lists_and_sets_and_keeps_declared_tags(pool):
    session = Session(pool[0], classes=["a", "b", "x, y"], label_type="tags")
    answers = [{"b", "A"}, [], "b;a", np.array(["a"]), "x, y", ["slip", "a"]]
    for row, label in enumerate(answers):
        session.record(row, label)
    session.record(5, None)
    session.record(4, ("x, y", "b"))
    assert [*labels_in(session).values()] == [
        *('["a", "b"]', "[]", '["a", "b"]', '["a"]', '["b", "x, y"]')
    ]
    assert session.estimate()["labels"] == {"a": 3, "b": 3, "x, y": 1}
    assert Session(pool[0], session.labels).labels.equals(session.labels)
    with pytest.raises(InputError, match="label_type"):
        Session(pool[0]).record(0, ["a", "b"])


def test_the_running_figure_rests_on_random_rows_and_covers_the_truth(pool):
    (inputs, tags), session = pool, Session(pool[0], label_type="tags", checks=0.5, progress=False)
    for _ in range(3):
        for row in session.next(50).rows:
            session.record(row, NAMES[tags[row]])
    figures, left = session.estimate(), np.setdiff1d(range(400), session.labels["row"])
    truth = f1_score(tags[left], workspace_of(session).predicted()[left] > 0.5, average="micro")
    assert figures["n_checked"] == 60
    assert figures["random_micro_f1_low"] < truth < figures["random_micro_f1_high"]
    assert f"{figures['random_micro_f1']:.1%}" in repr(
        lindley.select(inputs, labels=session.labels)
    )
    assert tags[session.next(10, find="b").rows, 1].mean() > 0.7
    with pytest.raises(InputError, match="needs classes"):
        lindley.forecast(inputs, labels=session.labels)


def test_a_check_passes_only_if_the_whole_set_is_right(pool):
    inputs, tags = pool
    said = inputs > 0.6
    predictions = pl.DataFrame({"predicted": lists(said), "confidence": abs(inputs - 0.6).min(1)})
    checks = lindley.certify(predictions, max_error=0.2, budget=400).table
    rows = checks["row"].to_numpy()
    typed = [";".join(NAMES[row][::-1]) or "[]" for row in tags[rows]]
    checks = checks.with_columns(label=pl.Series(typed))
    certified = lindley.certify(predictions, max_error=0.2, labels=checks)
    assert certified.summary["n_failed"] == (said != tags).any(axis=1).sum()
    assert certified.table["label"].to_list() == lists(tags)
    table = lindley.estimate(predictions, labels=checks).table
    assert table.filter(quantity="share")["class"].to_list() == NAMES.tolist()
    np.testing.assert_allclose(table.filter(quantity="share")["estimate"], tags.mean(axis=0))
    np.testing.assert_allclose(
        table.filter(quantity="f1")["estimate"], f1_score(tags, said, average=None)
    )


def test_predictions_are_tags_even_if_no_row_has_several():
    predictions = pl.DataFrame({"predicted": ['["a"]', "[]"] * 10})
    checks = lindley.estimate(predictions, budget=20).table.with_columns(label=pl.lit("[]"))
    assert lindley.estimate(predictions, labels=checks).summary["accuracy"] == 0.5


@pytest.mark.filterwarnings("ignore:.*new class")
def test_a_set_that_the_model_never_gives_fails_only_its_own_check():
    predictions = pl.DataFrame({"predicted": ['["b"]', '["c"]'] * 200, "confidence": 1})
    checks = lindley.certify(predictions, max_error=0.2, budget=50).table
    truth = predictions["predicted"].clone().scatter(checks["row"][0], '["a", "b"]')
    checks = checks.with_columns(label=truth.gather(checks["row"]))
    certified = lindley.certify(predictions, max_error=0.2, labels=checks)
    assert certified.table["label"].equals(truth)
    assert certified.summary["n_failed"] == 1
    assert lindley.estimate(predictions, labels=checks).summary["n_failed"] == 1


def test_select_reports_the_micro_f1_on_a_test_split(pool):
    inputs, tags = pool
    labels = pl.DataFrame({"row": range(100), "label": [list(NAMES[each]) for each in tags[:100]]})
    test = inputs[300:], [list(NAMES[each]) for each in tags[300:]]
    result = lindley.select(inputs[:300], labels=labels, test=test, label_type="tags")
    shown = f"On 100 test examples, gp has a micro-F1 of {result.summary['test_micro_f1']:.1%} (95%"
    assert shown in " ".join(repr(result).split())
