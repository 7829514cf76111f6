"""Files that were written once, and never again, are still understood.

Runs and the first release's picks have samples in `tests/store` and `tests/labelling`.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from formats.write_samples import SAMPLES, filled, true_label
from pages import workspace_for
from polars.testing import assert_frame_equal

import lindley
from lindley import InputError
from lindley.labelling.live import LiveSession, open_answers

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUIET = {"progress": False}


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    for folder in ("data", "embed-1", "labelling-1", "page-1"):
        shutil.copytree(SAMPLES / folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read(name):
    return pl.read_csv(name, infer_schema=False)


def labels_from(source, data):
    """By row, those that `source` adds to the data's own."""
    own, both = (lindley.Session(data, each, **QUIET).labels for each in (None, source))
    return dict(set(both.select("row", "label").rows()) - set(own.select("row", "label").rows()))


def moved(name):
    """The data with their rows in reverse order."""
    if name.endswith(".csv"):
        return read(name).reverse().drop("note", strict=False)  # The release did not use it.
    with np.load(name) as arrays:
        return {key: each[::-1] for key, each in arrays.items()}


@pytest.mark.parametrize(
    ("vectors", "data", "options"),
    [("tickets.npz", "tickets.csv", {}), ("arcs.npz", "words.conllu", {"task": "deprel"})],
)
def test_the_first_releases_vectors_serve_as_data_and_as_a_representation(vectors, data, options):
    with np.load(vectors) as stored:
        expected = dict(stored)
    original, as_data = lindley.load(data, **options), lindley.load(vectors)
    assert as_data.classes == original.classes
    np.testing.assert_array_equal(as_data.labels, original.labels)
    np.testing.assert_array_equal(as_data.items.values, expected["x"])
    np.testing.assert_equal(dict(lindley.embed(data, rep=vectors, **options).arrays), expected)


@pytest.mark.parametrize(
    ("picks", "data"),
    [
        ("picks.csv", "tickets.csv"),
        ("picks-table.csv", "animals.csv"),
        ("picks-array.csv", "sizes.npz"),
    ],
)
def test_picks_find_their_rows_by_digest_and_are_known_to_be_untouched(picks, data):
    answers, last = filled(picks).select("row", "digest", "label"), len(lindley.load(data)) - 1
    assert labels_from(answers, moved(data)) == {
        last - int(row): label for row, _, label in answers.rows()
    }
    lindley.select(data, budget=1, method="uniform", out=picks, **QUIET)
    assert len(read(picks)) == 1


def test_answered_tasks_give_their_labels():
    expected = {int(row): true_label(int(row)) for row in read("picks.csv")["row"]}
    tasks = json.loads(Path("tasks.json").read_text())
    for task in tasks:
        value = {"choices": [true_label(task["data"]["row"])]}
        task["annotations"] = [{"result": [{"from_name": "label", "value": value}]}]
    Path("label-studio.json").write_text(json.dumps(tasks))
    lines = map(json.loads, Path("tasks.jsonl").read_text().splitlines())
    Path("doccano.jsonl").write_text(
        "\n".join(json.dumps(each | {"label": [true_label(each["row"])]}) for each in lines)
    )
    for export in ("label-studio.json", "doccano.jsonl"):
        assert labels_from(export, "tickets.csv") == expected


@pytest.mark.parametrize("tasks", ["tasks.json", "tasks.jsonl"])
def test_unanswered_tasks_may_be_replaced(tasks):
    lindley.select("tickets.csv", budget=1, method="uniform", tasks=tasks, **QUIET)
    assert Path(tasks).read_text().count('"digest"') == 1


def test_an_audits_corrections_count_as_checked():
    corrections = filled("audit.csv").head(4)
    result = lindley.audit("tickets.csv", labels=corrections, out="audit.csv", **QUIET)
    assert result.summary["n_confirmed"] == 4
    assert set(result.table["row"].tail(4)) == set(map(int, corrections["row"]))
    assert (
        result.table.filter(row=int(corrections["row"][0]))["given"].item()
        == (corrections["label"][0])
    )


def test_checks_are_verified_against_their_predictions_and_give_the_same_labels():
    """The sample is drawn again for this, so the draw must never change."""
    before, options = read("certified.csv").drop("seal"), {"max_error": 0.3, "out": "certified.csv"}
    lindley.certify("predictions.csv", labels=filled("checks.csv"), **options)
    assert_frame_equal(read("certified.csv").select(before.columns), before)
    assert {"person", "model"} <= set(before["source"])
    with pytest.raises(InputError, match="incomplete"):
        lindley.certify("predictions.csv", labels="checks.csv", **options)


def test_certified_labels_give_only_those_of_people():
    by_people = read("certified.csv").filter(source="person")
    found = labels_from("certified.csv", read("tickets.csv").drop("label"))
    assert found == {int(row): label for row, label in by_people.select("row", "label").rows()}


def test_the_page_goes_on_from_its_answers_and_its_check():
    assert labels_from("labels.csv", "tickets.csv") == {6: "bird", 30: "bird"}
    with open_answers("labels.csv", ()) as file:
        session = LiveSession(file, workspace_for("tickets.csv"))
    assert [session.answer_of(row) for row in (6, 30, 31, 32)] == ["bird", "bird", "", None]
    assert session.labels.confirmed[6]
    np.testing.assert_array_equal(session.check.positions, np.loadtxt("rows-to-check.txt"))


@pytest.mark.parametrize("name", ["empty-texts", "line-ends", "counter", "roles"])
def test_picks_find_their_rows_in_a_table_that_is_now_read_otherwise(name):
    folder = SAMPLES / "labelling-1-tables"
    picks = filled(folder / f"{name}.picks.csv")
    picks.write_csv("filled.csv")
    session = lindley.Session(folder / f"{name}.csv", "filled.csv", **QUIET)
    rows = picks["row"].cast(int)
    rows += rows // 5 + 1 if name == "empty-texts" else 0  # An empty text comes before each five.
    assert dict(session.labels.select("row", "label").rows()) == dict(
        zip(rows, picks["label"], strict=True)
    )
