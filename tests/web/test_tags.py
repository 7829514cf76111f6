"""Tags through the page's server, against the commands that do the same from files."""

import io
import json

import polars as pl
import pytest
from pages import tagged_tickets

import lindley

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

DATA = tagged_tickets()
POOL, TRUTH = DATA.drop("label"), DATA["label"].to_list()


def counts(client):
    return dict(client.get("progress")["counts"])


def rows_with(client, name):
    return sorted(each["position"] for each in client.get("history", answer=name)["rows"])


def test_each_tag_takes_its_known_spelling_and_no_tag_is_not_a_skip(serve, out):
    with serve(POOL, label_type="tags", classes="card,refund") as client:
        assert client.answer(0, '["Refund ", "a, b", "refund"]') == '["a, b", "refund"]'
        assert [client.answer(1, "[]"), client.answer(2, "")] == ["[]", ""]
    with pytest.raises(lindley.InputError, match="--label-type tags"), serve(POOL):
        pass
    with serve(POOL, label_type="tags", classes="card,refund") as client:
        assert counts(client) == {"a, b": 1, "refund": 1, "card": 0}
        assert [rows_with(client, name) for name in ("refund", "[]", "")] == [[0], [1], [2]]
        assert client.get("progress")["n_labels"] == 2


def test_a_single_tag_is_renamed_or_merged_and_that_is_undone(serve):
    data = DATA.with_columns(label=pl.when(pl.int_range(len(DATA)) < 4).then("label"))
    with serve(data) as client:
        before = counts(client)
        assert before == {"card": 2, "refund": 1, "travel": 1}
        assert client.rename("refund", "Card")[1]["question"]
        assert client.rename("refund", "Card", merges=True)[0] == 200
        assert counts(client) == {"card": 2, "travel": 1}
        assert client.try_answer(5, '["refund", "card"]', known=["refund", "card"])[0] == 409
        assert client.undo()[0] == 200
        assert counts(client) == before
        assert list(map(client.session.answer_of, range(4))) == TRUTH[:4]


def test_suggestions_downloads_and_the_check_are_those_of_whole_sets(serve):
    def downloaded(name):
        version = client.session.check_version
        return pl.read_csv(io.BytesIO(client.get("download", file=name, version=version)))

    with serve(POOL, label_type="tags") as client:
        client.label_next(TRUTH, 28)
        card = next(each for row in range(1, 90, 4) if not (each := client.card(row))["answer"])
        assert {each["label"] for each in card["choices"][:2]} == {"card", "refund"}
        assert downloaded("predictions.csv")["predicted"].to_list() == TRUTH
        assert client.send("check", max_error=0.2, budget=20)[0] == 200
        first, *others = client.session.check.positions.tolist()
        client.answer(first, json.dumps([*json.loads(TRUTH[first]), "urgent"]))
        for position in others:
            client.answer(position, TRUTH[position])
        check = client.get("check")["check"]
        assert "failed 1 of 20" in check["finding"]
        assert {name for name, *_ in check["shares"]} == {"card", "refund", "travel", "urgent"}
        client.answer(first, TRUTH[first])
        assert downloaded("certified.csv")["label"].to_list() == TRUTH


def test_the_suspects_are_the_audits(serve, out):
    with serve(DATA) as client:
        for row, label in ((0, "[]"), (2, '["refund", "travel"]')):
            client.answer(row, label)
        found = {each["position"]: each["suggested"] for each in client.get("suspects")["suspects"]}
    flagged = lindley.audit(DATA, labels=out, progress=False).flagged
    assert found == dict(flagged.select("row", "suggested").rows()) == {0: TRUTH[0], 2: TRUTH[2]}
