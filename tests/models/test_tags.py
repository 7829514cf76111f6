"""Models of tags, on data whose true probabilities are known."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import cross_val_score

import lindley

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

TAGS = ("delay", "refund", "thanks")


def tagged(rng, n):
    """Inputs, the probabilities of their tags, and a draw from those. The last column is noise."""
    inputs = rng.normal(size=(n, 4))
    chances = expit(3 * inputs[:, :3] - 1)
    return inputs, chances, rng.random(chances.shape) < chances


def as_lists(applies):
    return [np.extract(row, TAGS).tolist() for row in applies]


def as_table(inputs, applies):
    cells = [";".join(reversed(tags)) or "[]" for tags in as_lists(applies)]
    return pl.DataFrame(inputs, list("abcd"), orient="row").with_columns(label=pl.Series(cells))


@pytest.mark.parametrize("agent", ["gp", "linear"])
def test_probabilities_are_near_the_truth_and_the_figures_are_theirs(agent, rng, tmp_path):
    (x, _, y), (new, chances, truth) = tagged(rng, 400), tagged(rng, 500)
    data = {"x_train": x, "y_train": as_lists(y), "x_test": new, "y_test": as_lists(truth)}
    lindley.fit(data, agent=agent, out=tmp_path / "tags.lindley")
    model = lindley.load_model(tmp_path / "tags.lindley")
    guesses = (probabilities := model.predict_proba(new)) > 0.5
    assert model.classes == TAGS
    assert np.abs(probabilities - chances).mean() < 0.06
    assert model.predict(new).tolist() == as_lists(guesses)
    assert model.summary["test_micro_f1"] == pytest.approx(
        f1_score(truth, guesses, average="micro")
    )
    assert model.score(new, as_lists(truth)) == pytest.approx(accuracy_score(truth, guesses))
    assert f"{model.summary['test_micro_f1']:.1%}" in repr(model)
    if agent == "linear":
        assert_allclose(expit(new @ model.weights.T + model.bias), probabilities, atol=0.05)


def test_the_commands_write_lists_that_can_be_checked(cli, rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    as_table(*tagged(rng, 200)[::2]).write_csv("train.csv")
    new, _, truth = tagged(rng, 300)
    as_table(new, truth).write_csv("new.csv")
    assert "3 tags" in cli("fit", "train.csv", "--label-type", "tags", "--out", "m.lindley").out
    assert cli("predict", "m.lindley", "new.csv", "--probabilities", "--out", "p.csv").code == 0
    found = pl.read_csv("p.csv")
    guesses = found.select(f"p_{tag}" for tag in TAGS).to_numpy() > 0.5
    assert list(map(json.loads, found["predicted"])) == as_lists(guesses)
    assert list(map(json.loads, found["given"])) == as_lists(truth)
    is_right = found["predicted"] == found["given"]
    assert found["confidence"].mean() == pytest.approx(is_right.mean(), abs=0.08)
    assert found["novelty"].mean() == pytest.approx(0.5, abs=0.1)


def test_importances_match_tags_by_name(rng):
    model = lindley.fit(as_table(*tagged(rng, 200)[::2]), label_type="tags")
    test = as_table(*tagged(rng, 200)[::2])
    found = model.importances(test)
    assert found["column"][-1] == "d"
    assert abs(found["importance"][-1]) < 0.1 < found["low"][-2]
    with_another = test.with_columns(pl.col("label").str.replace("delay", "delay;ant"))
    assert model.importances(with_another).equals(found)


def test_a_matrix_keeps_the_order_of_its_columns(rng):
    inputs = rng.normal(size=(300, 12))
    matrix = (inputs > 0.5).astype(int)
    model = lindley.fit((inputs, matrix), agent="linear", label_type="tags")
    guesses = model.predict_proba(inputs) > 0.5
    assert f1_score(matrix, guesses, average="macro") > 0.85
    assert model.score(inputs, matrix) == pytest.approx(accuracy_score(matrix, guesses))
    classifier = lindley.AgentClassifier("linear")
    assert cross_val_score(classifier, inputs, matrix, scoring="f1_macro", cv=2).min() > 0.8


def test_tags_start_from_their_descriptions(rng):
    words = {"delay": "late waiting", "refund": "money back", "thanks": "grateful cheers"}
    applies = rng.random((200, 3)) < 0.3
    texts = [" ".join(["hello", *map(words.get, tags)]) for tags in as_lists(applies)]
    model = lindley.fit(texts, classes=words, label_type="tags", rep="tfidf")
    assert model.predict(["hello money back", "still late, waiting"]).tolist() == [
        ["refund"],
        ["delay"],
    ]


def test_the_confidence_allows_for_rows_that_always_have_one_tag(rng, tmp_path):
    inputs = rng.normal(size=(1300, 8))
    truth = np.eye(8, dtype=int)[(inputs + 1.5 * rng.gumbel(size=inputs.shape)).argmax(axis=1)]
    lindley.fit(
        (inputs[:300], truth[:300]), label_type="tags", out=tmp_path / "m.lindley", progress=False
    )
    found = lindley.predict(tmp_path / "m.lindley", inputs[300:], progress=False)
    is_right = found["predicted"] == pl.Series(f'["{each}"]' for each in truth[300:].argmax(axis=1))
    assert found["confidence"].mean() == pytest.approx(is_right.mean(), abs=0.04)
    assert found.filter(predicted="[]")["confidence"].max() < 0.03
