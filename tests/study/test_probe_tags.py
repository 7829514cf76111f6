"""`probe` with several tags a row, on data whose information is known."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

import lindley
from lindley import InputError
from lindley.core.tags import tag_list
from lindley.reporting import render_latex, render_page

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUICK = {"agent": "linear", "sizes": [20, "all"], "repeats": 2, "progress": False}
TAGS = np.array(["plain", "twin", "unread"])


def draw(n, seed):
    """The inputs show `plain`, which `twin` repeats, and say nothing of `unread`."""
    rng = np.random.default_rng(seed)
    plain, unread = rng.random((2, n)) < 0.5
    applies = np.c_[plain, plain, unread]
    inputs = rng.normal(size=(n, 3)) + np.outer(plain, [12, 0, 0])
    return inputs, [tag_list(TAGS[row]) for row in applies], applies


@pytest.fixture(scope="module")
def data():
    return draw(300, 0)[:2], draw(400, 1)[:2]


def last(result, measure):
    return result.table("bands").filter(measure=measure).row(-1, named=True)


def test_the_bits_of_the_tags_are_their_own_and_add_up(data):
    result = lindley.probe(data[0], test=data[1], **QUICK)
    by_tag = result.table("by_label").filter(n=300)
    assert by_tag["label"].to_list() == list(TAGS)
    assert by_tag["count"].to_list() == draw(400, 1)[2].sum(axis=0).tolist()
    assert by_tag["bayesian_mi"].to_list() == pytest.approx([1, 1, 0], abs=0.05)
    assert by_tag["bayesian_mi"].sum() == pytest.approx(last(result, "bayesian_mi")["value"])
    assert "twice" in repr(result)
    for text in (render_page([result.run]), render_latex([result.run])):
        assert all(part in text for part in ("twice", "Micro-F1", "Macro-F1"))


def test_the_saved_probe_has_the_f1s_of_the_curve(data, tmp_path):
    result = lindley.probe(data[0], test=data[1], **QUICK)
    result.model().save(tmp_path / "probe.lindley")
    guessed = lindley.load_model(tmp_path / "probe.lindley").predict(data[1][0])
    guesses = np.array([np.isin(TAGS, each) for each in guessed])
    for average in ("micro", "macro"):
        band, expected = (
            last(result, f"{average}_f1"),
            f1_score(draw(400, 1)[2], guesses, average=average),
        )
        assert band["low"] < band["value"] < band["high"]
        assert band["value"] == pytest.approx(expected, abs=0.005)


def test_a_control_and_a_given_representation(data):
    result = lindley.probe(data[0], test=data[1], control=True, given="raw", **QUICK)
    assert last(result, "control_bayesian_mi")["value"] == pytest.approx(0, abs=0.1)
    assert last(result, "selectivity_micro_f1")["value"] > 0.1
    assert last(result, "added_information")["value"] == pytest.approx(0, abs=0.05)


def test_each_test_set_has_its_own_bits_by_tag(data):
    inputs, labels = data[1]
    tests = {"same": data[1], "shuffled": (inputs[::-1], labels)}
    result = lindley.probe(data[0], test=tests, **QUICK)
    sums = (
        result.table("by_label")
        .group_by("test", "n", maintain_order=True)
        .agg(pl.sum("bayesian_mi"))
    )
    whole = result.table("bands").filter(measure="bayesian_mi")["value"]
    np.testing.assert_allclose(sums["bayesian_mi"], whole, atol=1e-4)
    assert whole[1] > 1.9 > 0 > whole[3]


def test_the_papers_preset_does_not_apply(data):
    with pytest.raises(InputError, match="preset"):
        lindley.probe(data[0], preset="pimentel2021", **QUICK)
