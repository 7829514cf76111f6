"""Picks go to Label Studio and doccano as tasks, and their exports come back as labels."""

import json
import zipfile
from contextlib import nullcontext
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*(have no label yet|Read from)")

SAMPLES = Path(__file__).parent / "samples" / "label-studio"
TEXTS = [
    "my card was declined",
    "=1+1 is on my bill",
    "où est mon colis ?",
    'the parcel, "fragile", is late',
    "refund the fee\nplease",
    "hello",
    "where is my order",
    "charged twice",
]
TICKETS = pl.DataFrame({"id": [f"{number:03}" for number in range(7, 15)], "text": TEXTS})
ANSWERS = {0: "billing", 1: "billing", 2: "delivery", 3: "delivery", 4: "billing", 7: "billing"}


def labels_from(source, data=TICKETS, **options):
    session = lindley.Session(data, source, progress=False, **options)
    return dict(session.labels.select("row", "label").rows())


def write_tasks(path, data=TICKETS, **options):
    options = {"classes": ["billing", "delivery"], "method": "uniform", "budget": 8} | options
    lindley.select(data, tasks=path, progress=False, **options)
    text = path.read_text(encoding="utf-8")
    return json.loads(text) if path.suffix == ".json" else list(map(json.loads, text.splitlines()))


def annotation(value, who=1, field="topic", **more):
    result = [{"from_name": field, "to_name": "text", "value": value}]
    return {"id": 1, "completed_by": who, "created_at": "2026-01-01", "result": result, **more}


def exported(tasks, path, annotations):
    """Label Studio's full export, with the annotations that a function gives for each row."""
    tasks = [
        {"id": number, "data": task["data"], "annotations": annotations(task["data"]["row"])}
        for number, task in enumerate(tasks, start=1)
    ]
    path.write_text(json.dumps(tasks))
    return path


@pytest.mark.parametrize("name", ["export.json", "export.min.json", "export.csv", "export.tsv"])
def test_the_exports_of_a_real_label_studio_are_read(name):
    """Row 3 has two annotators. Row 5 was skipped, row 7 by one of two, and row 6 never opened."""
    assert labels_from(SAMPLES / name) == ANSWERS
    with pytest.warns(LindleyWarning, match="now in other rows"):
        moved = labels_from(SAMPLES / name, TICKETS.reverse())
    assert moved == {7 - row: label for row, label in ANSWERS.items()}


@pytest.mark.extra
@pytest.mark.parametrize("form", ["JSON", "JSON_MIN", "CSV", "TSV"])
@pytest.mark.parametrize("field", ["label", "score"])
@pytest.mark.parametrize("kind", ["choices", "number", "text"])
def test_picks_pass_through_label_studio_s_converter_and_back(form, field, kind, tmp_path):
    converter = pytest.importorskip("label_studio_sdk.converter.converter")
    options = {"choices": {}, "number": {"label_type": "number"}, "text": {}}[kind]
    tasks = write_tasks(
        tmp_path / "t.json", **options, **({} if kind == "choices" else {"classes": None})
    )
    answers = {row: str(row + 0.5) for row in ANSWERS} if kind == "number" else ANSWERS

    def annotations(row):
        if row not in answers:
            return [annotation({kind: ["billing"]}, field=field, was_cancelled=True)] * (row == 5)
        value = float(answers[row]) if kind == "number" else [answers[row]]
        return [annotation({kind: value}, field=field)]

    interface = (tmp_path / "t.xml").read_text().replace('name="label"', f'name="{field}"')
    full = exported(tasks, tmp_path / "full.json", annotations)
    converter.Converter(interface, None).convert(
        str(full), str(tmp_path / "out"), form, is_dir=False
    )
    (result,) = (tmp_path / "out").iterdir()
    assert labels_from(result, **options) == answers


TAG_NAMES = ["billing", "delivery", "late, damaged"]
TAGGED = {0: ["delivery", "billing"], 1: ["billing"], 2: [], 3: ["late, damaged"], 4: TAG_NAMES}
TAG_OPTIONS = {"classes": TAG_NAMES, "label_type": "tags"}
TAG_LISTS = {row: json.dumps(sorted(tags)) for row, tags in TAGGED.items()}


@pytest.mark.extra
@pytest.mark.parametrize("form", ["JSON", "JSON_MIN", "CSV", "TSV"])
def test_tags_pass_through_label_studio_s_converter_and_back(form, tmp_path):
    """Row 2 was submitted without a choice, row 5 was skipped, and the rest were never opened."""
    converter = pytest.importorskip("label_studio_sdk.converter.converter")
    tasks = write_tasks(tmp_path / "t.json", **TAG_OPTIONS)
    assert ElementTree.parse(tmp_path / "t.xml").find("Choices").get("choice") == "multiple"

    def annotations(row):
        if TAGGED.get(row):
            return [annotation({"choices": TAGGED[row]}, field="label")]
        return [annotation({}, was_cancelled=row == 5) | {"result": []}] * (row in (2, 5))

    full = exported(tasks, tmp_path / "full.json", annotations)
    converter.Converter((tmp_path / "t.xml").read_text(), None).convert(
        str(full), str(tmp_path / "out"), form, is_dir=False
    )
    (result,) = (tmp_path / "out").iterdir()
    assert labels_from(result, **TAG_OPTIONS) == TAG_LISTS
    assert labels_from(result, classes=TAG_NAMES) == TAG_LISTS


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_doccano_s_export_keeps_several_tags(suffix, tmp_path):
    """Its CSV files join the tags by `#`, and cannot tell a row without any from a blank."""
    rows = [0, 1, 3] + [2] * (suffix == "jsonl")
    lines = pl.DataFrame(
        {"id": 1, **task, "label": TAGGED[task["row"]], "Comments": ""}
        for task in write_tasks(tmp_path / "t.jsonl", **TAG_OPTIONS)
        if task["row"] in rows
    )
    as_csv = lines.with_columns(pl.col("label").list.join("#")).write_csv()
    path = tmp_path / f"all.{suffix}"
    path.write_text(as_csv if suffix == "csv" else lines.write_ndjson(), encoding="utf-8")
    with pytest.warns(LindleyWarning, match="no tag") if 2 in rows else nullcontext():
        assert labels_from(path, **TAG_OPTIONS) == {row: TAG_LISTS[row] for row in rows}
    with pytest.raises(InputError, match="tasks without answers"):
        labels_from(tmp_path / "t.jsonl", **TAG_OPTIONS)


def test_named_annotators_vote_and_a_comment_is_not_taken_for_the_label(tmp_path):
    def annotations(row):
        found = [
            annotation({"choices": [label]}, {"id": 9, "email": who})
            for who, label in [("a@x", "billing"), ("b@x", "billing"), ("c@x", "delivery")]
        ]
        found[0]["result"].append({"from_name": "note", "value": {"text": ["unsure"]}})
        return found * (row == 2)

    export = exported(write_tasks(tmp_path / "t.json"), tmp_path / "full.json", annotations)
    with pytest.warns(LindleyWarning, match="from 'topic', and not from 'note'"):
        assert labels_from(export) == {2: "billing"}


def test_data_that_were_uploaded_directly_are_found_by_their_text(tmp_path):
    """The task's number is no row, and the labels that were uploaded with it are no answers."""
    data = pl.DataFrame({"text": TEXTS, "label": ["billing", "delivery"] * 4})
    line = {"id": 1, "annotator": 1, "annotation_id": 1, "text": TEXTS[6], "label": "billing"}
    pl.DataFrame([line | {"topic": "delivery"}]).write_csv(tmp_path / "flat.csv")
    pl.DataFrame([{"id": 1, "text": TEXTS[6], "label": "delivery", "Comments": ""}]).write_csv(
        tmp_path / "doccano.csv"
    )
    for name in ("flat.csv", "doccano.csv"):
        with pytest.warns(LindleyWarning):
            found = labels_from(tmp_path / name, data)
        assert found == dict(enumerate(data["label"])) | {6: "delivery"}


def test_an_id_of_the_data_counts_and_a_tool_s_own_number_never_does(tmp_path):
    data = pl.DataFrame({"ticket": range(8, 0, -1), "text": TEXTS})
    line = {"id": 1, "ticket": 3, "annotator": 1, "annotation_id": 1, "topic": "billing"}
    assert labels_from(pl.DataFrame([line]), data, id="ticket") == {5: "billing"}
    with pytest.raises(InputError, match="does not belong"):
        labels_from(pl.DataFrame([line]).drop("ticket"), data, id="ticket")


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv"])
def test_doccano_s_archive_has_a_file_for_each_annotator(suffix, tmp_path):
    tasks = write_tasks(tmp_path / "t.jsonl")
    assert sorted(task["text"] for task in tasks) == sorted(TEXTS)
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for who, answers in {"admin": {}, "ann": ANSWERS, "bob": ANSWERS, "eve": {0: "x"}}.items():
            lines = pl.DataFrame(
                {"id": number, **task, "label": [answers.get(task["row"])], "Comments": ""}
                for number, task in enumerate(tasks, start=1)
            ).with_columns(pl.col("label").cast(pl.List(pl.String)).list.drop_nulls())
            if suffix == "csv":
                text = lines.with_columns(pl.col("label").list.join("#")).write_csv()
            else:
                text = lines.write_json() if suffix == "json" else lines.write_ndjson()
            archive.writestr(f"{who}.{suffix}", text)
    assert labels_from(tmp_path / "export.zip") == ANSWERS


def test_images_travel_inside_their_tasks_and_tables_as_text(tmp_path, rng):
    images = rng.integers(256, size=(8, 6, 6), dtype=np.uint8)
    assert write_tasks(tmp_path / "a.json", images)[0]["data"]["image"].startswith("data:image/")
    table = pl.DataFrame({"age": [0, 9, 4, 4, 7, 2, 9, 1], "town": ["Ulm", "Ayr"] * 4})
    tasks = write_tasks(tmp_path / "b.json", table, classes=['<a & "b">', "c"])
    assert "age: 0\ntown: Ulm" in [task["data"]["text"] for task in tasks]
    assert ElementTree.parse(tmp_path / "b.xml").find(".//Choice").get("value") == '<a & "b">'
    for name, data, cause in [
        ("c.jsonl", images, "doccano imports no"),
        ("c.json", images.reshape(8, -1), "only vectors"),
        ("c.txt", table, "FILE.json for"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_tasks(tmp_path / name, data)


def test_a_class_with_a_dollar_sign_is_not_taken_for_a_field_of_the_task(tmp_path):
    write_tasks(tmp_path / "t.json", classes=["$50k", "under $50k", "none"])
    choices = ElementTree.parse(tmp_path / "t.xml").findall(".//Choice")
    assert not any("$" in each.get("value") for each in choices)
    exported = {each.get("alias", each.get("value")) for each in choices}
    assert exported == {"$50k", "under $50k", "none"}


def test_tasks_are_replaced_but_never_answers_or_an_edited_interface(cli, tmp_path):
    TICKETS.write_csv(data := tmp_path / "tickets.csv")
    tasks = tmp_path / "t.json"
    arguments = ["select", data, "--budget", 3, "--out", tmp_path / "p.csv", "--tasks", tasks]
    assert "t.xml" in cli(*arguments).out
    (tmp_path / "t.xml").write_text("mine")
    assert cli(*arguments).code == 0
    assert (tmp_path / "t.xml").read_text() == "mine"
    with pytest.raises(InputError, match="tasks without answers"):
        labels_from(tasks)
    tasks.write_bytes((SAMPLES / "export.json").read_bytes())
    assert "never overwritten" in cli(*arguments, "--force").err
