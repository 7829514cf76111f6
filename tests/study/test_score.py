import json
import math
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from rich.progress import Progress

import lindley

pytestmark = pytest.mark.filterwarnings("ignore:Scores saturate")

ORACLE = json.loads((Path(__file__).parents[1] / "oracle.json").read_text(encoding="utf-8"))
TRUTH = ORACLE["acquisition"]
PROBS = np.array(TRUTH["probs"])


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("probs.npy", PROBS)
    np.save("y.npy", TRUTH["labels"])


def test_every_row_is_ranked_in_bits(cli):
    outcome = cli("score", "probs.npy", "--method", "bald", "--out", "picks.csv")
    assert "6 of 6 examples, from 4 draw(s) over 3 labels" in outcome.out
    picks = pl.read_csv("picks.csv")
    assert picks.columns == ["rank", "row", "id", "score", "origin", "label"]
    assert picks["row"].to_list() == picks["id"].to_list() == [0, 1, 2, 4, 5, 3]
    assert_allclose(picks.sort("row")["score"] * math.log(2), TRUTH["uniform"]["bald"], atol=1e-9)


def test_a_batch_scores_what_each_pick_adds_and_can_be_run_again(cli):
    flags = "--method batchcsd --labels y.npy --budget 3 --unit nats --out picks.csv"
    assert [cli("score", "probs.npy", *flags.split()).code for _ in range(2)] == [0, 0]
    picks, truth = pl.read_csv("picks.csv"), TRUTH["uniform"]["batchcsd"]
    assert picks.select("row", "label").rows() == [(0, 0), (4, 1), (5, 0)]
    assert_allclose(picks["score"].cum_sum(), truth["joint_scores"], atol=1e-9)


def test_weighted_csd_has_the_information_gain_beside_it():
    ranking = lindley.score(
        PROBS, method="csd", labels="y.npy", weights=[0.4, 0.3, 0.2, 0.1], unit="nats"
    )
    picks = ranking.picks.sort("row")
    assert_allclose(picks["score"], TRUTH["weighted"]["csd"], atol=1e-9)
    assert_allclose(picks["information_gain"], TRUTH["weighted"]["information_gain"], atol=1e-9)
    assert "<table" in ranking._repr_html_()


@pytest.mark.parametrize(
    ("values", "flags"),
    [
        (np.log(PROBS + 1e-300) + 7, ["--logits"]),
        (np.log(PROBS + 1e-300), ["--log-probs"]),
        (PROBS.transpose(2, 0, 1), ["--axes", "label,example,draw"]),
    ],
)
def test_other_forms_are_refused_until_they_are_named(cli, values, flags):
    np.save("other.npy", values)
    command = ("score", "other.npy", "--method", "bald", "--unit", "nats", "--out", "picks.csv")
    refused = cli(*command)
    assert (refused.code, flags[0] in refused.err, Path("picks.csv").exists()) == (2, True, False)
    assert cli(*command, *flags).code == 0
    assert_allclose(pl.read_csv("picks.csv").sort("row")["score"], TRUTH["uniform"]["bald"])


def test_one_model_is_ranked_by_entropy():
    ranking = lindley.score(PROBS.mean(axis=1), method="entropy", axes="example,label", unit="nats")
    assert_allclose(ranking.picks.sort("row")["score"], TRUTH["uniform"]["predictive_entropy"])


@pytest.mark.extra
def test_a_tensor_with_gradients_in_bfloat16():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(PROBS, requires_grad=True).to(torch.bfloat16).transpose(0, 1)
    ranking = lindley.score(tensor, method="bald", axes="draw,example,label", budget=3)
    assert ranking.rows.tolist() == [0, 1, 2]


@pytest.mark.parametrize("n_draws", [1, 5])
@pytest.mark.parametrize("method", ["bald", "batchbald", "csd"])
def test_draws_that_agree_are_not_ranked(cli, method, n_draws):
    np.save("same.npy", np.repeat(PROBS.mean(axis=1, keepdims=True), n_draws, axis=1))
    outcome = cli("score", "same.npy", "--method", method, "--labels", "y.npy", "--out", "p.csv")
    assert (outcome.code, Path("p.csv").exists()) == (2, False)
    assert "no disagreement" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.npy --method bald", "No such file"),
        ("notes.txt --method bald", "cannot be read as an array"),
        ("objects.npy --method bald", "cannot be read as an array"),
        ("y.npy --method bald", "shape (6,)"),
        ("probs.npy --method blad", "Did you mean 'bald'"),
        ("probs.npy --method csd", "--labels"),
        ("probs.npy --method variance", "`select`"),
        ("probs.npy --method bald --axes n,k,c", "draw,example,label"),
        ("probs.npy --method bald --logits --log-probs", "Both"),
        ("probs.npy --method csd --labels probs.npy", "one label for each"),
    ],
)
def test_bad_input(cli, arguments, message):
    Path("notes.txt").write_text("0.5,0.5\n")
    np.save("objects.npy", np.array([{}]))
    outcome = cli("score", *arguments.split(), "--out", "picks.csv")
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_labels_that_were_filled_in_are_never_overwritten(cli):
    filled = "rank,row,id,score,label\n1,0,0,0.6,cat\n"
    Path("picks.csv").write_text(filled)
    assert cli("score", "probs.npy", "--method", "bald", "--out", "picks.csv").code == 2
    assert Path("picks.csv").read_text() == filled


@pytest.mark.parametrize(
    ("method", "steps"), [("batchbald", [1 / 3] * 3), ("batchcsd", [1 / 3] * 3), ("bald", [1])]
)
def test_the_bar_follows_the_picks_or_the_examples(method, steps, monkeypatch):
    advances = []
    monkeypatch.setattr(Progress, "advance", lambda _, task, amount: advances.append(amount))
    lindley.score(PROBS, method=method, labels="y.npy", budget=3)
    assert advances[:-1] == steps


@pytest.mark.parametrize("progress", [True, False])
def test_the_bar_goes_to_standard_error_if_it_is_wanted(progress, capsys):
    lindley.score(PROBS, method="bald", progress=progress)
    printed = capsys.readouterr()
    assert (printed.out, "100%" in printed.err) == ("", progress)
