"""Numbers as labels, through every command."""

import warnings

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression

import lindley
from lindley import InputError, LindleyWarning

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


@pytest.fixture
def flats(rng):
    area, age = rng.uniform(20, 120, 400), rng.uniform(0, 50, 400)
    price = 3 * area - 2 * age + 150 + 10 * rng.normal(size=400)
    return pl.DataFrame({"area": area, "age": age, "label": price.round(2)})


@pytest.mark.parametrize(
    ("labels", "options", "expected"),
    [
        (["1.5", "2.25", "", "-3", "1e3", "7", "NA"], {}, [1.5, 2.25, np.nan, -3, 1000, 7, np.nan]),
        (["1,5", "2,25", "3", "4,0", "1.000,5"], {}, [1.5, 2.25, 3, 4, 1000.5]),
        (["1", "01", "2.0", "$1,200.50"], {"label_type": "number"}, [1, 1, 2, 1200.5]),
        (["1", "2", "3", "4", "5", "6"], {}, None),
        (["0.5", "1.5"] * 3, {}, None),
        (["1.1", "1.2", "1.3", "2.1", "2.2"], {"label_type": "class"}, None),
    ],
)
def test_which_labels_are_numbers(labels, options, expected):
    table = pl.DataFrame({"x": np.sin(np.arange(len(labels))), "label": labels})
    numbers = lindley.load(table, **options).numbers
    assert (
        numbers is None if expected is None else np.array_equal(numbers, expected, equal_nan=True)
    )


def test_whole_numbers_stay_classes_with_a_warning_if_they_look_like_a_quantity(rng):
    inputs, ages = rng.normal(size=(300, 2)), 18 + np.arange(300) % 60
    with pytest.warns(LindleyWarning, match="looks like a quantity"):
        assert lindley.load((inputs, ages)).numbers is None
    with warnings.catch_warnings(action="error", category=LindleyWarning):
        lindley.load((inputs, ages - 18))
        lindley.load((inputs, ages), label_type="class")


def test_a_word_among_numbers_is_named():
    with pytest.raises(InputError, match=r"'cheap' of 'label'.* row 1.* no finite number"):
        lindley.load((np.eye(3), ["1", "cheap", "3"]), label_type="number")


def test_random_floats_yield_about_nothing(rng):
    result = lindley.probe((rng.normal(size=(300, 32)), rng.random(300)), sizes=[100, "all"])
    assert result.run.data["label_type"] == "number"
    assert result.table("bands").filter(measure="bayesian_mi")["value"].abs().max() < 0.05
    assert "does not clearly beat" in repr(result)


@pytest.mark.parametrize("digits", [2, -2])
def test_no_figure_in_bits_depends_on_the_unit(flats, digits):
    labels = flats["label"].to_numpy().round(digits)
    settings = {"sizes": [0, 1, 2, 4, 30, 150], "repeats": 2, "label_type": "number"}
    first, second = (
        lindley.probe(flats.with_columns(label=each), **settings).curves
        for each in (labels, 1000 * labels + 1e6)
    )
    figures = ["entropy", "conditional_entropy", "bayesian_mi", "r2"]
    assert_allclose(first[figures], second[figures], atol=1e-4)
    assert_allclose(1000 * first["rmse"], second["rmse"], rtol=1e-4)


def test_a_probe_has_controls_and_reports_and_merges_with_one_of_classes(flats, tmp_path):
    settings = {"sizes": [10, 100], "repeats": 2}
    result = lindley.probe(
        flats, rep=["raw", "pca:1"], control=True, out=tmp_path / "run", **settings
    )
    last = result.curves.filter(n=100, representation="raw").mean()
    assert last["r2"].item() > 0.95 > 0.05 > abs(last["control_bayesian_mi"].item())
    assert last["rmse"].item() == pytest.approx(11, abs=3)
    assert "with an R² of 0.9" in repr(result)
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "Errors and intervals" in page
    assert "ccuracy" not in page
    classes = lindley.probe(flats.with_columns(pl.col("label") > 300), **settings)
    latex = lindley.report([tmp_path / "run", classes]).latex()
    assert all(name in latex for name in (r"R\ensuremath{^2}", "Accuracy"))


def test_from_picks_to_a_saved_model_with_intervals(flats, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flats.drop("label").write_csv("pool.csv")
    assert cli("select", "pool.csv", "--budget", 60, "--out", "first.csv").code == 0
    picks = pl.read_csv("first.csv")
    typed = flats["label"].gather(picks["row"]).cast(pl.String).str.replace(".", ",", literal=True)
    picks.with_columns(label=typed).write_csv("first.csv")
    second = cli(
        "select", "pool.csv", "--budget", 5, "--labels", "first.csv", "--out", "second.csv"
    )
    assert "the 60 labels have an R² of 0.9" in second.out

    assert "the number" in cli("fit", "pool.csv", "--labels", "first.csv", "--out", "m.lindley").out
    assert cli("predict", "m.lindley", "pool.csv", "--out", "found.csv").code == 0
    found = pl.read_csv("found.csv")
    assert found.columns[:8] == ["row", "id", "predicted", "low", "high", "novelty", "area", "age"]
    assert (found["predicted"] - flats["label"]).std() < 14
    assert flats["label"].is_between(found["low"], found["high"]).mean() > 0.9
    model = lindley.load_model("m.lindley")
    assert_allclose(model.predict_interval(flats), found["low", "high"], rtol=1e-6)
    assert cli("predict", "m.lindley", "pool.csv", "--probabilities", "--out", "p.csv").code == 2


@pytest.mark.parametrize("exact_limit", [5000, 50])
@pytest.mark.parametrize("kind", [lindley.GP, lindley.Linear])
def test_a_saved_model_predicts_as_before(flats, kind, exact_limit, tmp_path):
    agent = kind(exact_limit=exact_limit, n_landmarks=32)
    model = lindley.fit(flats[:200], test=flats[200:], agent=agent, out=tmp_path / "m.lindley")
    assert_allclose(lindley.load_model(tmp_path / "m.lindley").predict(flats), model.predict(flats))
    assert model.summary["test_r2"] > 0.97
    assert model.summary["test_coverage"] > 0.9


def test_a_linear_probes_weights_are_in_the_units_of_the_data(flats):
    model = lindley.fit(flats, agent="linear")
    assert_allclose(model.weights, [[3, -2]], atol=0.1)
    by_weights = flats["area", "age"].to_numpy() @ model.weights.T + model.bias
    assert_allclose(by_weights[:, 0], model.predict(flats), rtol=1e-4)


def test_lift_beats_random_picks_and_passes_over_wrong_labels(flats):
    result = lindley.simulate(flats, budget=20, trials=2, batch_size=10, label_noise=0.2)
    final = {row["method"]: row for row in result.run.summary["at_budget"]}
    assert final["lift"]["r2"] > max(0.9, final["uniform"]["r2"])
    assert final["lift"]["wrong"] < 0.1
    assert "an R² of" in repr(result)
    assert "ccuracy" not in result._repr_html_()
    kept = lindley.coreset(flats, budget=10)
    assert_array_equal(kept.picks["label"].cast(float), flats["label"].gather(kept.rows))
    assert kept.picks["score"].sum() > 1


def test_a_session_takes_numbers_and_refuses_a_word(flats):
    session = lindley.Session(flats.drop("label"), label_type="number")
    for row in session.next(12).rows:
        session.record(row, flats["label"][int(row)])
    with pytest.raises(InputError, match="'dear'"):
        session.record(0, "dear")
    assert session.estimate()["r2"] > 0.7
    assert session.estimate()["n_labels"] == 12


def test_an_embedding_keeps_its_numbers(flats):
    assert_array_equal(lindley.load(lindley.embed(flats).arrays).numbers, flats["label"])


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("probe", {"agent": lindley.SklearnAgent(LogisticRegression())}),
        ("fit", {"agent": lindley.SklearnAgent(LogisticRegression())}),
        ("probe", {"epsilon": 1}),
        ("coreset", {"budget": 5, "method": "csd"}),
        ("coreset", {"budget": 5, "clean": True}),
        ("simulate", {"budget": 5, "method": "bald"}),
    ],
)
def test_what_needs_classes_says_so(flats, command, options):
    with pytest.raises(InputError, match="needs classes, and these labels are numbers"):
        getattr(lindley, command)(flats, **options)


def test_without_test_rows_fit_reports_the_left_out_r2(flats):
    flats[[5, 50], "label"] = None
    model = lindley.fit(flats, progress=False)
    truth = 1 - 10**2 / (9 * 100**2 / 12 + 4 * 50**2 / 12 + 10**2)
    assert model.summary["random_r2_low"] < truth < model.summary["random_r2_high"] < 0.995
    assert "398 rows, each left out in turn, gp has an R² of 0.99" in repr(model)


def test_labels_of_unknown_origin_in_a_larger_pool_give_no_r2(flats):
    flats = flats.sort("area").with_columns(label=pl.when(pl.col("area") < 40).then("label"))
    assert "R²" not in repr(lindley.fit(flats, progress=False))


def test_on_noise_the_interval_of_the_left_out_r2_holds_the_truth(rng):
    n_covered = 0
    for _ in range(20):
        inputs, labels = rng.normal(size=(2100, 10)), rng.normal(size=2100)
        model = lindley.fit((inputs[:100], labels[:100]), progress=False)
        truth = (
            1 - np.square(model.predict(inputs[100:]) - labels[100:]).mean() / labels[100:].var()
        )
        n_covered += model.summary["random_r2_low"] <= truth <= model.summary["random_r2_high"]
    assert n_covered >= 18
