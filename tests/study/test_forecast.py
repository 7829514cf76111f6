import numpy as np
import polars as pl
import pytest

import lindley
from lindley.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(8, size=2600)
INPUTS = (RNG.normal(size=(8, 40))[TRUTH] + RNG.normal(0, 2.6, (2600, 40))).astype(np.float32)
POOL = INPUTS[:600]


def labels(rows):
    return pl.DataFrame({"row": rows, "label": TRUTH[rows]})


def forecast(n=80, **options):
    return lindley.forecast(POOL, **{"labels": labels(np.arange(n)), "progress": False} | options)


def accuracy_after(rows):
    model = lindley.fit(POOL, labels=labels(rows), progress=False)
    return np.mean(model.predict(POOL[len(rows) :]) == TRUTH[len(rows) : 600])


@pytest.fixture(scope="module")
def result():
    return forecast(target=[0.2, 0.6, 0.999])


@pytest.fixture(scope="module")
def compared():
    reps = {"<b>noise": RNG.normal(size=POOL.shape), "signal": "raw"}
    return forecast(rep=reps, sizes=[30, 400, 5000], unit="nats")


def test_the_band_holds_the_accuracy_that_more_labels_give(result):
    assert result.curves.columns[:6] == ["n", "accuracy", "low", "high", "bayesian_mi", "measured"]
    assert result.curves["measured"].equals(result.curves["n"] <= 80)
    assert result.curves["n"].max() == 570
    now, later = (result.curves.filter(n=n).to_dicts()[0] for n in (80, 320))
    assert now["low"] < accuracy_after(np.arange(80)) < now["high"]
    assert later["low"] < accuracy_after(np.arange(320)) < later["high"]
    assert later["accuracy"] > now["accuracy"] + 0.03
    assert now["bayesian_mi"] < later["bayesian_mi"] < 3


def test_a_target_is_reached_or_has_a_range_or_is_out_of_reach(result):
    reached, ahead, beyond = result.table("targets").select("low", "labels", "high").rows()
    assert (reached, beyond) == ((80, 80, 80), (None, None, None))
    assert 80 <= ahead[0] < ahead[1] <= 570
    curve = result.curves.filter(measured=False)
    assert curve["accuracy"].ge(0.6).equals(curve["n"] >= ahead[1])
    assert "20% is reached" in repr(result)
    assert "99.9% will probably not be reached" in repr(result)


def test_the_better_representation_is_named_and_noise_promises_nothing(compared):
    assert compared.table("choices")["representation"].to_list() == ["signal"] * 3
    assert "With 80 to 570 labels, use signal." in repr(compared)
    noise = compared.curves.filter(representation="<b>noise", n=570).to_dicts()[0]
    assert noise["accuracy"] < 0.22
    assert noise["bayesian_mi"] < 0.05
    assert "<b>noise" not in compared._repr_html_()


def test_sizes_are_measured_or_forecast_and_end_while_rows_are_left(compared):
    curve = compared.curves.filter(representation="signal")
    assert 30 in curve.filter("measured")["n"]
    assert curve.filter(measured=False)["n"].to_list() == [400, 570]
    assert any("ends at 570" in each for each in compared.run.warnings)


def test_a_pool_that_is_all_labelled_is_forecast_for_new_rows_up_to_ten_times():
    found = lindley.forecast((POOL[:80], TRUTH[:80]), sizes=[5000], target=0.999, progress=False)
    model = lindley.fit((INPUTS[:800], TRUTH[:800]), progress=False)
    n, _, low, high = found.curves.row(-1)[:4]
    assert n == 800
    assert low < np.mean(model.predict(INPUTS[800:]) == TRUTH[800:]) < high
    assert "on new rows" in repr(found)
    assert "out of reach" in repr(found)


def test_picks_to_come_promise_more_than_random_labels(result):
    picking = forecast(method="variance")
    assert (result.run.summary["will_pick"], picking.run.summary["will_pick"]) == (False, True)
    assert picking.curves.filter("measured").equals(result.curves.filter("measured"))
    assert (picking.curves["accuracy"] > result.curves["accuracy"]).equals(
        ~result.curves["measured"]
    )


def test_the_command_writes_a_run_that_report_draws_again(cli, tmp_path, result):
    np.save(tmp_path / "pool.npy", POOL)
    labels(np.arange(40)).write_csv(tmp_path / "labels.csv")
    run, arguments = tmp_path / "run", ("--labels", tmp_path / "labels.csv", "--sizes", "100,400")
    outcome = cli("forecast", tmp_path / "pool.npy", *arguments, "--out", run)
    assert "With 40 random labels" in outcome.out
    assert pl.read_csv(run / "curves.csv")["n"].to_list()[-3:] == [40, 100, 400]
    assert cli("report", run, "--out", tmp_path / "again").code == 0
    for name in ("report.html", "table.tex"):
        assert (run / name).read_bytes() == (tmp_path / "again" / name).read_bytes()
    assert "95\\%" in (run / "table.tex").read_text()
    assert lindley.report([run, result])._repr_html_().count("<img") == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n": 9}, "needs 10 labels and two classes"),
        ({"labels": pl.DataFrame({"row": range(30), "label": "ham"})}, "of 1 class"),
        ({"labels": pl.DataFrame({"row": range(60), "label": INPUTS[:60, 0]})}, "are numbers"),
        ({"target": 90}, "A target is 90"),
        ({"sizes": [100.5]}, "whole numbers"),
        ({"method": "lift"}, "reads the label"),
    ],
)
def test_what_cannot_be_forecast_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        forecast(**options)
