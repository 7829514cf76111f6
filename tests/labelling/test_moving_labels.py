"""Whatever happens to a pool between rounds, each label is on its row or is reported."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pages import workspace_for
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

import lindley
from lindley import InputError, LindleyWarning
from lindley.core.errors import collect_notices
from lindley.labelling.live import LiveSession, open_answers

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUICK = {"agent": "linear", "progress": False}
N = 80
TRUTH = np.array(["ant", "bee", "cat"])[np.arange(N) % 3]
VALUES = np.random.default_rng(0).normal(size=(N, 3)) + 2 * np.eye(3)[np.arange(N) % 3]
TABLE = pl.DataFrame(VALUES, list("xyz")).with_columns(port=pl.Series(["Köln", "Oslo"] * (N // 2)))
TEXTS = pl.DataFrame({"text": [f"note {row} on the {name}" for row, name in enumerate(TRUTH)]})


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(kind, things, rng):
    """A pool of those things, saved in one of the ways that a program would."""
    if kind == "array":
        np.save("pool.npy", VALUES[things].astype(rng.choice(["f4", "f8"])))
        return "pool.npy"
    table = (TEXTS if kind == "texts" else TABLE)[things]
    if rng.random() < 0.3:
        table.write_parquet("pool.parquet")
        return "pool.parquet"
    european = {"separator": ";", "decimal_comma": True, "include_bom": True}
    table.write_csv("pool.csv", float_precision=12, **european if rng.random() < 0.5 else {})
    return "pool.csv"


def changed(things, rng):
    """Sorted anew, with three things gone and five added."""
    added = rng.choice(np.setdiff1d(range(N), things), 5, replace=False)
    return rng.permutation(np.r_[rng.permutation(things)[3:], added])


def on_the_page(pool, labels):
    with open_answers("page.csv", ()) as file:
        return LiveSession(file, workspace_for(pool, labels=labels)).labels.table()


def checked(pool, labels):
    model = lindley.fit(pool, labels=labels, **QUICK)
    predictions, common = lindley.predict(model, pool), {"max_error": 0.5}
    checks = lindley.certify(predictions, budget=9, labels=labels, **common).table
    checks = checks.with_columns(label=pl.lit("checked"))
    table = lindley.certify(predictions, labels=[*labels, checks], **common).table
    return table.filter(pl.col("source") == "person", pl.col("label") != "checked")


LABELS_SEEN_BY = {
    "select": lambda pool, labels: lindley.Session(pool, labels, **QUICK).labels,
    "label": on_the_page,
    "coreset": lambda pool, labels: (
        lindley.coreset(pool, labels=labels, budget=N, method="uniform", **QUICK).picks
    ),
    "audit": lambda pool, labels: lindley.audit(pool, labels=labels, **QUICK).table.with_columns(
        label="given"
    ),
    "certify": checked,
}
DATA_SEEN_BY = {
    "fit": lambda pool, labels: lindley.fit(pool, labels=labels, **QUICK).provenance["data"],
    "forecast": lambda pool, labels: lindley.forecast(pool, labels=labels, **QUICK).run.data[
        "digest"
    ],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ["texts", "table", "array"])
def test_every_command_finds_each_label_on_its_row_or_reports_it(kind, seed):
    rng = np.random.default_rng(seed)
    things, files, rounds = rng.permutation(N)[:50], [], []
    for number in range(2):
        pool = saved(kind, things, rng)
        picks = lindley.select(pool, labels=files, budget=10, **QUICK).picks
        picks.with_columns(label=TRUTH[things[picks["row"]]]).write_csv(name := f"{number}.csv")
        files, rounds = [*files, name], [*rounds, things[picks["row"]]]
        things = changed(things, rng)
    pool, row_of = saved(kind, things, rng), {thing: row for row, thing in enumerate(things)}
    right = [
        [(row_of[each], str(TRUTH[each])) for each in ones if each in row_of] for ones in rounds
    ]
    n_gone = [len(ones) - len(kept) for ones, kept in zip(rounds, right, strict=True)]

    for command, seen in {**LABELS_SEEN_BY, **DATA_SEEN_BY}.items():
        with collect_notices() as notices:
            found = seen(pool, files)
        if command in LABELS_SEEN_BY:
            assert set(found.select("row", "label").rows()) == {*right[0], *right[1]}, command
        else:
            by_row = [pl.DataFrame(each, ["row", "label"], orient="row") for each in right]
            assert found == seen(pool, by_row), command
        for name, n in zip(files, n_gone, strict=True):
            reports = [each for each in notices if f"of {name} fit no" in each]
            assert {each.split()[0] for each in reports} == ({str(n)} if n else set()), command


def test_certify_finds_picks_of_an_array_that_was_saved_in_another_order(rng):
    inputs, truth = (each[:400] for each in load_digits(return_X_y=True))
    picks = lindley.select(inputs, budget=60, checks=0, **QUICK).picks
    picks, order = picks.with_columns(label=truth[picks["row"]]), rng.permutation(400)
    model = lindley.fit(inputs[order], labels=picks, **QUICK)
    lindley.predict(model, inputs[order], out="p.csv")
    checks = lindley.certify("p.csv", max_error=0.05, budget=99, labels=picks).table
    checks = checks.with_columns(label=truth[order][checks["row"]])
    table = lindley.certify("p.csv", max_error=0.05, labels=[picks, checks]).table
    by_people = table.filter(source="person")
    assert by_people["label"].cast(int).to_list() == truth[order][by_people["row"]].tolist()
    assert dict(by_people["origin"].value_counts().rows()) == {"picked": 60, "random": 99}
    # The checks and the certified labels find their rows in the first order too.
    for labels in (checks, table):
        found = lindley.Session(inputs, labels, **QUICK).labels
        assert found["label"].cast(int).to_list() == truth[found["row"]].tolist()

    bare = pl.read_csv("p.csv").select("predicted", "confidence")
    with pytest.raises(InputError, match="nothing shows that its rows"):
        lindley.certify(bare, max_error=0.05, budget=99, labels=picks)


def test_labels_in_the_data_are_peoples_labels_to_certify():
    own = pl.Series([*TRUTH[:30], *[None] * (N - 30)], dtype=pl.String).scatter(4, "cat")
    data = TABLE.with_columns(label=own)
    lindley.predict(lindley.fit(data, **QUICK), data, out="p.csv")
    checks = lindley.certify("p.csv", max_error=0.2, budget=20).table
    assert checks["row"].min() >= 30
    checks = checks.with_columns(label=TRUTH[checks["row"]])
    table = lindley.certify("p.csv", max_error=0.2, labels=checks).table.head(30)
    assert table["label"].equals(own.head(30))
    assert set(table["source"]) == {"person"}


def test_numbers_that_are_written_differently_are_different_classes():
    session = lindley.Session(VALUES, **QUICK)
    session.record(0, "1.1")
    session.record(1, "1.10")
    for same in (session, lindley.Session(VALUES, session.labels, **QUICK)):
        assert same.estimate()["labels"] == {"1.1": 1, "1.10": 1}
    assert lindley.Session(VALUES, classes=["1.1", "1.10"]).dataset.classes == ("1.1", "1.10")


def test_a_number_that_a_spreadsheet_has_shortened_is_still_its_class():
    labels = pl.DataFrame({"row": [0, 1], "label": ["7", "1,5"]})
    found = lindley.Session(VALUES, labels, classes=["007", "1.50"], **QUICK).labels
    assert found["label"].to_list() == ["007", "1.50"]


@pytest.mark.parametrize("seed", range(2))
def test_picks_are_known_to_be_picks(seed):
    inputs, truth = load_wine(return_X_y=True)
    session = lindley.Session(inputs, seed=seed, progress=False)
    for _ in range(3):
        for row in session.next(5).rows:
            session.record(row, truth[row])
    assert set(session.labels["origin"]) == {"picked"}
    assert session.estimate()["labels_picked"]
    assert lindley.fit(inputs, labels=session.labels, progress=False).summary["labels_picked"]


def test_uniform_picks_are_known_to_be_random():
    picks = lindley.select(VALUES, budget=30, method="uniform", **QUICK).picks
    result = lindley.select(
        VALUES, budget=1, labels=picks.with_columns(label=TRUTH[picks["row"]]), **QUICK
    )
    assert set(picks["origin"]) == {"random"}
    assert result.summary["labels_picked"] is False
    assert "not a random sample" not in repr(result)


@pytest.mark.parametrize(
    ("columns", "origin"),
    [
        ({}, "unknown"),
        ({"rank": 1, "score": 0.5}, "picked"),
        ({"rank": 1, "score": None}, "unknown"),
        ({"rank": 1, "given": None}, "picked"),
        ({"rank": 1, "score": 0.5, "given": "bee"}, "review"),
        ({"rank": 1, "score": None, "sample": "s0/1of9/e0.1/p00000000"}, "random"),
        ({"rank": 1, "score": 0.5, "origin": "Japan"}, "picked"),
        ({"rank": 1, "score": 0.5, "origin": "Random"}, "random"),
    ],
)
def test_a_file_without_origins_has_those_that_its_columns_show(columns, origin):
    labels = pl.DataFrame({"row": [3], "label": "ant", **columns})
    assert lindley.Session(VALUES, labels, **QUICK).labels["origin"].item() == origin


def test_tasks_keep_their_origin():
    lindley.select(TEXTS, budget=2, method="uniform", tasks="tasks.jsonl", **QUICK)
    tasks = map(json.loads, Path("tasks.jsonl").read_text().splitlines())
    Path("export.jsonl").write_text("\n".join(json.dumps(t | {"label": ["ant"]}) for t in tasks))
    assert set(lindley.Session(TEXTS, "export.jsonl", **QUICK).labels["origin"]) == {"random"}


def test_classes_that_a_spreadsheet_made_into_dates_are_named():
    first = pl.DataFrame({"row": [0, 1], "label": ["1-2", "3-5"]})
    later = pl.DataFrame({"row": [2, 3], "label": ["02-Jan", "05-Mar"]})
    with pytest.warns(LindleyWarning, match="table 2 has 2 new class.*'02-Jan', '05-Mar'"):
        lindley.Session(VALUES, [first, later], **QUICK)


@pytest.mark.parametrize("as_type", [str, int])
def test_own_probabilities_may_be_in_scikit_learns_order(as_type, rng):
    codes = np.arange(360) % 12
    inputs, labels = rng.normal(size=(360, 12)) + 6 * np.eye(12)[codes], codes.astype(as_type)
    chances = cross_val_predict(LogisticRegression(), inputs, labels, method="predict_proba")
    assert lindley.audit((inputs, labels), own_probabilities=chances).flagged.is_empty()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("classes.txt", "\ufeffcard, lost\r\n\r\nrefund \r\n"),
        ("classes.csv", 'Label;Description\n"card, lost";A card is gone\nrefund;Money back\n'),
        ("classes", "card, lost\nrefund"),
    ],
)
def test_classes_may_come_from_a_file(name, content):
    Path(name).write_bytes(content.encode())
    assert lindley.Session(VALUES, classes=name).dataset.classes == ("card, lost", "refund")
    with pytest.raises(InputError, match=r"no file clases\.txt"):
        lindley.Session(VALUES, classes="clases.txt")


@pytest.mark.parametrize("method", ["variance", "entropy"])
def test_a_round_fits_its_labels_once(method, monkeypatch):
    labels, sizes = pl.DataFrame({"row": range(20), "label": TRUTH[:20]}), []
    adapted = type(workspace_for(VALUES).learner.agent)
    observe = adapted.observe

    def counted(agent, examples, rng):
        sizes.append(len(examples))
        return observe(agent, examples, rng)

    monkeypatch.setattr(adapted, "observe", counted)
    lindley.select(VALUES, labels=labels, budget=3, method=method, progress=False)
    assert sizes.count(20) == 1
