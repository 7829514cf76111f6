import json
import math

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.datasets import load_digits

import lindley
from lindley.agents import Linear
from lindley.core.examples import Examples
from lindley.core.marginal import log_marginal
from lindley.store import read_run
from lindley.study.simulate import _plan
from lindley.study.simulate._tables import targets_table

IMAGES, DIGITS = load_digits().images, load_digits().target
DATA = {
    "x_train": IMAGES[:300],
    "y_train": DIGITS[:300],
    "x_test": IMAGES[300:500],
    "y_test": DIGITS[300:500],
}


def simulate(data=DATA, **options):
    defaults = {"agent": "linear", "budget": 12, "trials": 2, "progress": False}
    return lindley.simulate(data, **defaults | options)


class Recorder:
    """The add-one agent, keeping what it was shown."""

    def __init__(self):
        self.shown = []

    def observe(self, examples, rng):
        self.shown.append(examples)
        return self

    def log_predictive(self, inputs):
        return np.tile(log_marginal(self.shown[-1].labels, 10), (len(inputs), 1))


def test_the_command_writes_every_file(cli, tmp_path):
    np.savez(tmp_path / "digits.npz", **DATA)
    flags = "--method lift --budget 30 --trials 2 --batch-size 10 --label-noise 0.2 --target 0.7"
    command = ("simulate", tmp_path / "digits.npz", "--out", tmp_path / "run")
    outcome = cli(*command, *flags.split())
    assert outcome.code == 0, outcome.err
    assert "lift reads every label" in outcome.out
    curves = pl.read_csv(tmp_path / "run/curves.csv")
    assert curves.columns == [
        "method",
        "trial",
        "n",
        "accuracy",
        "bayesian_mi",
        "balanced_accuracy",
        "macro_f1",
    ]
    assert curves.select("method", "trial", "n").rows() == [
        (method, trial, n)
        for method in ("lift", "uniform")
        for trial in (0, 1)
        for n in (10, 20, 30)
    ]
    lift, uniform = json.loads((tmp_path / "run/results.json").read_text())["summary"]["at_budget"]
    assert lift["accuracy"] > uniform["accuracy"] + 0.15
    assert lift["wrong"] < 0.1 < uniform["wrong"]
    assert "data:image/png" in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    run = read_run(tmp_path / "run")
    first = IMAGES[run.tables["picks"]["row"][0]]
    np.testing.assert_allclose(run.arrays["thumbnails"][0, 0, :, :, 0], first * 255 / 16, atol=0.5)
    assert "another study" in cli(*command, "--budget", "5").err


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({"budget": 3}, [1, 2, 3]),
        ({"initial": 4, "batch_size": 3}, [4, 7, 10, 12]),
        ({"batch_size": 2, "every": 4}, [8, 12]),
    ],
)
def test_the_budget_counts_the_initial_set(options, sizes):
    result = simulate(method="uniform", trials=1, **options)
    assert result.curves["n"].to_list() == sizes
    assert len(result.table("picks")) == sizes[-1] - options.get("initial", 0)


def test_a_point_equals_a_fresh_fit_on_the_picks(rng):
    result = simulate(method="lift", trials=1, unit="nats")
    rows, random = (result.table("picks").filter(method=m)["row"] for m in ("lift", "uniform"))
    inputs, truth = IMAGES.reshape(-1, 64), DATA["y_test"]
    examples = Examples(inputs[rows], DIGITS[rows], tuple("0123456789"))
    belief = Linear().adapt(inputs[:300], rng).observe(examples, rng)
    predicted = belief.log_predictive(inputs[300:500])
    gain = predicted[np.arange(200), truth] - log_marginal(DIGITS[random], 10)[truth]
    point = result.curves.filter(method="lift", n=12).row(0, named=True)
    assert point["accuracy"] == (predicted.argmax(axis=1) == truth).mean()
    assert point["bayesian_mi"] == pytest.approx(gain.mean(), abs=1e-4)
    in_bits = simulate(method="lift", trials=1).curves["bayesian_mi"]
    np.testing.assert_allclose(in_bits * math.log(2), result.curves["bayesian_mi"])


def test_trials_are_paired_and_differ_from_each_other():
    start = simulate(initial=10, label_noise=0.3).curves.filter(n=10)
    assert start.group_by("trial").agg(pl.n_unique("bayesian_mi"))["bayesian_mi"].max() == 1
    assert start["bayesian_mi"].n_unique() == 2


def test_noise_changes_exactly_its_share_of_the_training_labels_and_no_test_label():
    agent = Recorder()
    result = simulate(method="uniform", agent=agent, budget=300, every=300, label_noise=0.2)
    picks = result.table("picks").filter(trial=1)
    given = picks["label"].cast(int).to_numpy()
    assert picks["wrong"].sum() == (given != DIGITS[picks["row"]]).sum() == 60
    np.testing.assert_array_equal(agent.shown[-1].labels, given)
    commonest = np.bincount(given).argmax()
    assert result.curves["accuracy"][-1] == (DATA["y_test"] == commonest).mean()
    assert result.curves["bayesian_mi"].abs().max() < 1e-12


def test_lift_picks_the_same_in_batches():
    single, batched = (simulate(method="lift", batch_size=size) for size in (1, 5))
    assert_frame_equal(single.table("picks"), batched.table("picks"))


def test_targets_by_first_touch_and_for_good():
    accuracies = [[0.9, 0.5, 0.9, 0.9], [0.1, 0.9, 0.9, 0.5], [0.1, 0.1, 0.9, 0.9], [0.1] * 4]
    rows = [
        ("m", trial, n, accuracy)
        for trial, curve in enumerate(accuracies)
        for n, accuracy in zip((10, 20, 30, 40), curve, strict=True)
    ]
    curves = pl.DataFrame(rows, ["method", "trial", "n", "accuracy"], orient="row")
    assert targets_table(curves, "accuracy", [0.9]).rows() == [
        ("m", 0.9, "first", 3, 17.5, 25.0, None),
        ("m", 0.9, "for_good", 2, 30.0, None, None),
    ]


def test_an_interrupted_run_goes_on_where_it_stopped(monkeypatch, tmp_path):
    pick, calls = _plan.pick, []

    def interrupted_once(*arguments, method, **options):
        calls.append(method)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return pick(*arguments, method=method, **options)

    monkeypatch.setattr(_plan, "pick", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        simulate()
    resumed = simulate()
    assert len(calls) == 4 + 3
    simulate(label_noise=0.1)
    assert len(calls) == 7 + 6
    monkeypatch.setenv("LINDLEY_CACHE", str(tmp_path))
    assert_frame_equal(resumed.curves, simulate().curves)


def test_notices_come_back_from_the_cache():
    for _ in range(2):
        with pytest.warns(lindley.LindleyWarning, match="saturate"):
            result = simulate(method="batchbald", budget=5, batch_size=5, draws=2, trials=1)
        assert any("saturate" in notice for notice in result.run.warnings)


def test_a_table_without_a_test_split_keeps_its_ids_and_the_budget_is_capped(rng):
    table = pl.DataFrame(
        {
            "id": [f"00{row}" for row in range(40)],
            "size": rng.normal(size=40) + np.arange(40) % 2,
            "label": ["small", "large"] * 20,
        }
    )
    with pytest.warns(lindley.LindleyWarning, match="only 32 training examples"):
        result = simulate(table, budget=100, batch_size=16)
    picks = result.table("picks")
    assert result.run.settings["budget"] == 32
    assert picks.select("id", "label").equals(table[picks["row"]].select("id", "label"))
    assert not result.run.arrays


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": ["lift", "varience"]}, "Did you mean 'variance'"),
        ({"budget": 0}, "--budget is 0"),
        ({"batch_size": 0}, "--batch-size is 0"),
        ({"trials": 0}, "trials is 0"),
        ({"initial": 12}, "counts it"),
        ({"label_noise": 20}, "such as 0.2"),
        ({"target": 90}, "such as 0.9"),
        ({"agent": Recorder()}, "agent gp or linear"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(lindley.InputError, match=message):
        simulate(**options)
