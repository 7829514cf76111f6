"""The exports of annotation tools: their answers are labels, and never features."""

import json

import polars as pl
import pytest

import lindley
from lindley import LindleyWarning
from lindley.datasets import load, read_table

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

REVIEWS = ["came late again", "charged me twice", "all was well", "still not here"]
VERDICTS = [
    {"text": text, "label": "delay", "answer": answer, "_input_hash": -7 * row}
    for row, (text, answer) in enumerate(
        zip(REVIEWS, ["accept", "reject", "ignore", "accept"], strict=True)
    )
]


def annotation(who, cancelled=False, **answers):
    result = [{"from_name": name, "value": {"choices": [each]}} for name, each in answers.items()]
    return {"completed_by": who, "was_cancelled": cancelled, "result": result}


def export(path, annotations, **uploaded):
    tasks = [
        {"id": 50 + row, "data": {"review": text, **uploaded}, "annotations": each, "project": 3}
        for row, (text, each) in enumerate(zip(REVIEWS, annotations, strict=True))
    ]
    path.write_text(json.dumps(tasks))
    return path


ANNOTATIONS = [
    [annotation(1, topic="delay"), annotation(2, topic="delay"), annotation(3, topic="bill")],
    [annotation(1, topic="bill")],
    [annotation(1, cancelled=True, topic="bill")],
    [],
]


def labels(dataset):
    return [[*dataset.classes, None][at] for at in dataset.labels]


def test_label_studio_s_export_is_a_row_for_each_task(tmp_path):
    with pytest.warns(LindleyWarning, match="disagree on 1 task"):
        dataset = load(export(tmp_path / "a.json", ANNOTATIONS, label="guessed"))
    assert dataset.items.texts == tuple(REVIEWS)
    assert labels(dataset) == ["delay", "bill", None, None]


def test_of_two_controls_the_user_names_one(tmp_path):
    path = export(tmp_path / "a.json", [[annotation(1, topic="bill", mood="sad")]] * 4)
    with pytest.warns(LindleyWarning, match="'topic'.*--label"):
        assert load(path).classes == ("bill",)
    dataset = load(path, label="mood")
    assert (dataset.classes, dataset.items.texts) == (("sad",), tuple(REVIEWS))


def test_an_export_finds_its_rows_by_a_text_of_any_name(tmp_path):
    pool = pl.DataFrame({"review": REVIEWS[::-1]})
    session = lindley.Session(pool, export(tmp_path / "a.json", ANNOTATIONS), progress=False)
    assert dict(session.labels.select("row", "label").rows()) == {3: "delay", 2: "bill"}


def test_only_a_label_that_prodigy_s_user_accepted_counts(tmp_path):
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, VERDICTS)))
    expected = ["delay", None, None, "delay"]
    assert labels(load(path)) == read_table(path)["label"].to_list() == expected
    assert labels(load(path, label="answer")) == ["accept", "reject", "ignore", "accept"]
    session = lindley.Session(pl.DataFrame({"text": REVIEWS}), path, progress=False)
    assert dict(session.labels.select("row", "label").rows()) == {0: "delay", 3: "delay"}
