import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import lindley
from lindley import InputError, LindleyWarning, Session


@pytest.fixture
def pool(rng):
    labels = np.arange(120) % 3
    return rng.normal(size=(120, 3)) + 2 * np.eye(3)[labels], labels


def test_rounds_of_a_session_are_those_of_select(pool):
    (inputs, truth), files = pool, []
    session = Session(inputs, classes="0,1,2", progress=False)
    for _ in range(3):
        selected = lindley.select(inputs, budget=6, labels=files, classes="0,1,2", progress=False)
        estimate = {**session.estimate(), "latest": selected.summary["latest"]}
        assert estimate == {name: selected.summary[name] for name in estimate}
        assert_array_equal(session.next(6).rows, selected.rows)
        for row in selected.rows:
            session.record(row, truth[row])
        files.append(selected.picks.with_columns(label=truth[selected.rows]))
    assert estimate["n_latest"] == 6


def test_no_row_is_offered_twice(pool):
    session = Session(pool[0][:10], progress=False)
    rows = [*session.next(4).rows, *session.next(6).rows]
    assert sorted(rows) == list(range(10))


def test_a_label_can_be_changed_and_taken_away(pool):
    session = Session(pool[0], progress=False)
    for row, label in [(0, "Cat"), (1, " cat"), (2, "dog"), (3, "dog"), (3, "bird"), (2, None)]:
        session.record(row, label)
    assert session.estimate()["labels"] == {"Cat": 2, "bird": 1}
    with pytest.raises(InputError, match="no training row 120"):
        session.record(120, "cat")


def test_blank_texts_are_never_picked(rng):
    texts = [" ".join(rng.choice(list("abcdefgh"), 3)) + f" {n}" for n in range(51)] + [
        "",
        " ",
        None,
    ] * 3
    table = pl.DataFrame({"text": texts, "label": ["x", "y"] * 30})
    for command, data in ((lindley.select, table.drop("label")), (lindley.coreset, table)):
        with pytest.warns(LindleyWarning) as notices:
            rows = command(data, budget=55, progress=False).rows
        assert sorted(rows) == list(range(51))
        assert any("9 row(s) have a blank text" in str(each.message) for each in notices)


def test_a_sessions_labels_resume_it_and_fit_a_model(pool):
    (inputs, truth), session = pool, Session(pool[0], progress=False)
    assert session.labels.is_empty()
    for row in session.next(15).rows:
        session.record(row, truth[row])
    assert Session(inputs, session.labels).labels.equals(session.labels)
    assert (lindley.fit(inputs, labels=session.labels).predict(inputs) == truth).mean() > 0.6
