"""What each screen asks of the server, against the commands that do the same from files."""

import io
import time
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from pages import tickets
from sklearn.linear_model import LogisticRegression

import lindley
from lindley import InputError
from lindley.web._progress import _outlook

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def settled_progress(client, **query):
    while (progress := client.get("progress", **query))["is_busy"]:
        time.sleep(0.05)
    return progress


def downloaded(client, name):
    version = client.session.check_version
    return pl.read_csv(io.BytesIO(client.get("download", file=name, version=version)))


def test_the_page_gives_what_select_fit_and_predict_give(client, pool, out, truth, tmp_path):
    assert settled_progress(client)["value"] == "–"
    assert client.raw("GET", client.address.path + "download?file=model.lindley")[0] == 400
    asked = client.label_next(truth, 15)
    upcoming = client.get("next")["example"]
    assert upcoming["position"] not in asked
    assert upcoming["choices"][0]["label"] == truth[upcoming["position"]]

    progress = settled_progress(client, target=0.5)
    summary = lindley.Session(pool, out, progress=False).estimate()
    assert dict(progress["counts"]) == summary["labels"]
    assert int(progress["value"][:-1]) == pytest.approx(100 * summary["estimated_accuracy"], abs=3)
    assert progress["curve"]["measured"][-1][0] == 15
    assert 15 < progress["curve"]["ahead"][-1][0] < len(truth)
    assert progress["outlook"] == "No: 50% is reached."

    assert sorted(downloaded(client, "labels.csv")["row"]) == sorted(asked)
    (file := tmp_path / "model.lindley").write_bytes(client.get("download", file="model.lindley"))
    expected, found = lindley.predict(file, pool), downloaded(client, "predictions.csv")
    assert found.drop("given").columns == expected.columns
    assert found["predicted"].to_list() == expected["predicted"].to_list() == truth
    assert found["confidence"].to_numpy() == pytest.approx(expected["confidence"], abs=1e-3)


def test_the_panel_points_to_review_while_the_suspects_matter(serve):
    truth = tickets()["label"].to_list()
    given = [truth[row + 1] if row % 8 == 0 else truth[row] for row in range(60)]
    data = tickets().with_columns(label=pl.Series(given + [None] * 30, dtype=pl.String))
    with serve(data) as client:
        progress, suspects = settled_progress(client), client.get("suspects")["suspects"]
        assert progress["points_to_review"]
        assert f"{len(suspects)} of your labels" in progress["outlook"]
        for each in suspects:
            client.answer(each["position"], each["suggested"], is_review=True)
        assert "points_to_review" not in settled_progress(client)


def test_undo_removes_a_mistyped_class_and_a_skipped_row_is_not_asked_again(client):
    first = client.get("next")["example"]["position"]
    client.answer(first, "crad")
    client.answer(first, None)
    assert client.get("progress")["counts"] == []
    client.answer(first, "")
    assert client.get("next")["example"]["position"] != first
    assert [each["position"] for each in client.get("history", answer="")["rows"]] == [first]


def test_a_search_finds_the_open_rows_with_every_word(client):
    texts = tickets()["text"].to_list()
    expected = [row for row, text in enumerate(texts) if "pin" in text and "chip" in text]
    for n_answered, row in enumerate(expected[:3]):
        found = client.get("next", search="CHIP  pin")
        assert (found["example"]["position"], found["n_found"]) == (row, len(expected) - n_answered)
        client.answer(row, "card")
    assert client.get("next", search="(.*") == {"example": None, "n_found": 0}


def test_a_class_is_renamed_or_merged_also_in_the_datas_own_labels(serve, tmp_path, out):
    data = tickets().with_columns(label=pl.when(pl.int_range(90) < 3).then("label"))
    with serve(data, classes="card,other") as client:
        assert client.answer(3, " CARD ") == "card"
        assert client.send("answer", position=0, label=None)[0] == 400
        assert client.rename("card", "plastic") == (200, {"answer": "plastic"})
        assert client.rename("travel", "Refund")[1]["question"]
        assert client.rename("travel", "Refund", merges=True) == (200, {"answer": "refund"})
        assert client.rename("travel", "trips")[0] == 409
        counts = dict(client.get("progress")["counts"])
    assert counts == {"plastic": 2, "refund": 2, "other": 0}
    with serve(data, classes="other") as client:
        assert dict(client.get("progress")["counts"]) == counts


def test_a_class_of_the_test_rows_keeps_its_name(serve):
    with serve(tickets().drop("label"), test=tickets(9)) as client:
        client.answer(0, "card")
        status, reply = client.rename("card", "plastic")
    assert (status, "test rows" in reply["error"]) == (400, True)


def test_a_reviewed_label_is_raised_neither_here_nor_by_audit(serve, out, truth):
    truth[0], truth[1] = "travel", "card"
    data = tickets().with_columns(label=pl.Series(truth))
    with serve(data) as client:
        assert client.get("next") == {"example": None}
        suspects = client.get("suspects")["suspects"]
        found = {(each["position"], each["suggested"]) for each in suspects}
        assert found == {(0, "card"), (1, "refund")}
        client.answer(0, "travel", is_review=True)
        client.answer(1, "refund", is_review=True)
        assert client.get("suspects")["suspects"] == []
    summary = lindley.audit(data, labels=out, progress=False).summary
    assert (summary["n_confirmed"], summary["n_flagged"]) == (2, 0)


def test_a_check_hides_the_models_view_survives_a_restart_and_certifies(serve, pool, truth):
    with serve(pool) as client:
        taught = client.label_next(truth, 12)
        status, reply = client.send("check", max_error=0.05, budget=3)
        assert (status, "will do" in reply["error"]) == (400, True)
        _, drawn = client.send("check", max_error=0.2, budget=30)
        sample, frozen = client.session.check.positions.tolist(), client.session.check.predicted
        assert (drawn["check"]["n_checks"], drawn["check"]["n_left"]) == (30, 30)
        assert not {*sample} & {*taught, *client.label_next(truth, 10)}
        assert client.rename("card", "plastic")[0] == 400
        assert (
            client.raw(
                "GET",
                client.address.path
                + "download?file=certified.csv&version="
                + drawn["check"]["version"],
            )[0]
            == 400
        )

    with serve(pool) as client:
        assert np.array_equal(client.session.check.predicted, frozen)
        for position in sample:
            example = client.get("check")["example"]
            assert example["position"] == position
            assert [each["label"] for each in example["choices"]] == ["card", "refund", "travel"]
            client.answer(position, truth[position])
        assert "failed 0 of 30" in client.get("check")["check"]["finding"]
        table = downloaded(client, "certified.csv")
    assert table["label"].to_list() == truth
    assert dict(table["source"].value_counts().rows()) == {"person": 52, "model": 38}

    tickets(91).drop("label").write_csv(pool)
    with pytest.raises(InputError, match="before a change"), serve(pool):
        pass


def test_a_model_that_fails_its_checks_labels_nothing(client, truth):
    client.label_next(truth, 12)
    client.send("check", max_error=0.1, budget=60)
    for position in client.session.check.positions.tolist():
        client.answer(position, "something else")
    assert (downloaded(client, "certified.csv")["source"] == "model").sum() <= 9
    assert client.send("check", "DELETE", version=client.session.check_version)[0] == 200
    assert client.session.check is None
    assert client.get("progress")["n_labels"] == 72


def test_numbers_are_typed(serve, rng):
    table = pl.DataFrame({"size": rng.normal(size=60), "age": rng.normal(size=60)})
    prices = [f"{100 + 20 * size:.3f}" for size in table["size"]]
    with serve(table, label_type="number") as client:
        for typed in ("1,5", "cheap", "inf"):
            assert "not a number" in client.send("answer", position=0, label=typed)[1]["error"]
        assert client.answer(0, "1e2") == "100"
        client.answer(0, prices[0])
        client.label_next(prices, 20)
        assert float(settled_progress(client)["value"]) > 0.8
        assert {"predicted", "low", "high"} <= {*downloaded(client, "predictions.csv").columns}
        assert client.send("check", max_error=0.1, budget=30)[0] == 400
        client.answer(0, "900")
        assert client.get("suspects")["suspects"][0]["position"] == 0


def test_a_word_is_marked_in_its_sentence(serve, tmp_path):
    lines = ["1\tDogs\t_\tNOUN\t_\t_\t2\tnsubj\t_\t_", "2\tbark\t_\tVERB\t_\t_\t0\troot\t_\t_"]
    lines += ["3\tloudly\t_\tADV\t_\t_\t2\tadvmod\t_\t_", "", ""]
    (file := tmp_path / "two.conllu").write_text("\n".join(lines) * 2)
    with serve(file, task="deprel", rep="random:4") as client:
        pieces = client.get("example", position=3)["example"]["text"]
    assert pieces[::2] == [["Dogs", None], ["bark", "head"], ["loudly", "word"]]


def test_a_network_is_refused_before_any_work(pool, out):
    with pytest.raises(InputError, match="Use gp or linear"):
        lindley.label(pool, out=out, agent=lindley.SklearnAgent(LogisticRegression()))


@pytest.mark.parametrize(
    ("needed", "in_doubt", "sentence"),
    [
        ((345, 200, None), False, "Yes: 90% needs about 240 (100 to over 900) of the 9,900 rows"),
        ((None, 600, None), False, "90% probably needs over 900 of"),
        ((100, 100, 150), False, "may be reached already, but could need 50 of"),
        ((100, 100, 100), True, "Yes"),
    ],
)
def test_the_outlook_counts_the_labels_that_remain(needed, in_doubt, sentence):
    forecast = SimpleNamespace(
        reach=1000, n_left=9900, ends_with_pool=False, labels_needed=lambda _: needed
    )
    assert sentence in _outlook(forecast, 0.9, 100, 9900, in_doubt)


@pytest.mark.parametrize(
    ("needed", "sentence"),
    [((345, 200, None), "(100 to all) of the 300"), ((None, 300, None), "before the 300 rows")],
)
def test_the_outlook_asks_for_no_more_rows_than_there_are(needed, sentence):
    forecast = SimpleNamespace(
        reach=380, n_left=300, ends_with_pool=True, labels_needed=lambda _: needed
    )
    assert sentence in _outlook(forecast, 0.9, 100, 300, False)
