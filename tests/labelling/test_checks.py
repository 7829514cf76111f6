"""A share of the rows is drawn at random, marked, and kept from steering the picks."""

import numpy as np
import polars as pl
import pytest
from pages import workspace_for
from scipy.stats import chisquare

import lindley
from lindley import InputError
from lindley.labelling._checks import draw_checks
from lindley.labelling.live import LiveSession, Request, open_answers

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

QUICK = {"agent": "linear", "progress": False}
TRUTH = np.arange(300) % 3
POOL = np.random.default_rng(0).normal(size=(300, 4)) + 1.5 * np.eye(3, 4)[TRUTH]


def answered(budget, labels=None, **options):
    picks = lindley.select(POOL, budget=budget, labels=labels, **QUICK, **options).picks
    return picks.with_columns(label=TRUTH[picks["row"]])


def with_other_random_labels(picks):
    is_random = pl.col("origin") == "random"
    return picks.with_columns(label=pl.when(is_random).then(9 - pl.col("label")).otherwise("label"))


@pytest.mark.parametrize(("checks", "n_random"), [(0, 0), (0.2, 20), (0.29, 29), (1, 100)])
def test_the_share_holds_after_the_first_picks_however_the_rounds_are_cut(checks, n_random):
    session = lindley.Session(POOL, checks=checks, **QUICK)
    picks = pl.concat([session.next(n).picks for n in (7, 24, 1, 1, 97)])
    assert picks["row"].n_unique() == 130
    assert picks["origin"].equals(answered(130, checks=checks)["origin"])
    assert set(picks["origin"][:30]) == {"picked"}
    assert picks.filter(origin="random")["score"].to_list() == [None] * n_random


def test_random_rows_are_uniform_over_the_open_rows():
    drawn = [draw_checks(np.arange(300) >= 290, 2, seed) for seed in range(100)]
    assert chisquare(np.bincount(np.ravel(drawn) - 290, minlength=10)).pvalue > 0.01


@pytest.mark.parametrize("method", ["variance", "entropy"])
def test_random_rows_do_not_steer_the_picks_and_are_learnt_from(method):
    first = answered(80)
    second = answered(40, first, method=method)
    assert second["row"].equals(answered(40, with_other_random_labels(first), method=method)["row"])
    assert not set(second["row"]) & set(first["row"])
    assert lindley.fit(POOL, labels=first, **QUICK).summary["n_labels"] == 80


def test_a_uniform_first_round_steers_the_picks_and_then_is_no_sample():
    first = answered(60, method="uniform")
    second = answered(20, first, method="entropy")
    unmarked = answered(20, first.drop("origin"), method="entropy")
    assert second["row"].equals(unmarked["row"])
    before, after = (lindley.Session(POOL, each, **QUICK) for each in (first, [first, second]))
    assert (before.estimate()["n_random"], after.estimate()["n_random"]) == (60, 4)
    assert lindley.Session(POOL, after.labels, **QUICK).estimate()["n_random"] == 4


def test_a_search_draws_no_random_rows():
    assert set(answered(20, answered(40), find=1)["origin"]) == {"picked"}


def test_the_page_draws_the_same_share_and_keeps_it_from_its_picks(tmp_path):
    def labelled(name, n, wrong):
        with open_answers(tmp_path / name, ()) as file:
            session = LiveSession(file, workspace_for(POOL, agent="linear"), 0.2)
            for _ in range(n):
                row, is_fifth = session.upcoming(), session.labels.asked.sum() in range(34, 300, 5)
                assert session.upcoming() == row
                label = str((TRUTH[row] + wrong * is_fifth) % 3)
                session.answer(Request("tab", str(row)), row, label, version="")
        return pl.read_csv(tmp_path / name)

    honest, other = labelled("a.csv", 50, wrong=0), labelled("b.csv", 50, wrong=1)
    assert honest["row"].equals(other["row"])
    assert honest.filter(origin="random")["rank"].to_list() == [35, 40, 45, 50]
    assert labelled("a.csv", 5, wrong=0)["origin"].to_list() == [
        *honest["origin"],
        *["picked"] * 4,
        "random",
    ]


def test_select_gives_the_estimate_without_picking(cli, tmp_path):
    np.save(pool := tmp_path / "pool.npy", POOL)
    answered(80).write_csv(labels := tmp_path / "labels.csv")
    result = lindley.select(pool, labels=labels, **QUICK)
    picked = lindley.select(pool, labels=labels, budget=1, **QUICK)
    assert result.picks.is_empty()
    assert result.summary["estimated_accuracy"] == picked.summary["estimated_accuracy"] > 0.5
    assert cli("select", pool, "--labels", labels, "--agent", "linear").out.strip() == repr(result)
    assert "--out" in cli("select", pool, "--budget", 3).err
    assert "--budget" in cli("select", pool, "--out", tmp_path / "picks.csv").err


@pytest.mark.parametrize("checks", [-0.1, 20, "0.2", float("nan")])
def test_checks_must_be_a_share(checks):
    with pytest.raises(InputError, match="--checks"):
        lindley.Session(POOL, checks=checks)
