"""New rows are compared with what training saw."""

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import InputError, LindleyWarning
from lindley.core.errors import collect_notices, muted_notices
from lindley.core.values import flatten, restore
from lindley.datasets import load, load_like

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def customers(rng, n):
    return pl.DataFrame(
        {
            "rate": [f"{each}%" for each in rng.integers(1, 99, n)],
            "share": rng.uniform(0, 100, n).round(1),
            "income": rng.uniform(0, 3000, n).round(2),
            "wealth": rng.lognormal(8, 2, n) * (rng.random(n) < 0.7),
            "tier": rng.choice(["Gold", "Silver", "Bronze"], n),
            "town": [f"Town{each}" for each in rng.zipf(1.3, n)],
            "joined": pl.Series(rng.integers(18_000, 19_000, n)).cast(pl.Date),
            "label": rng.choice(["stay", "leave"], n),
        }
    )


@pytest.fixture
def training(rng):
    frame = customers(rng, 2000)
    frame[0, "tier"] = "Glod"
    return frame


@pytest.fixture
def layout(training):
    with muted_notices():
        return restore(*flatten(load(training).schema))


SHIFTS = {
    "rate": pl.col("rate").str.strip_suffix("%"),
    "share": pl.format("{}%", "share"),
    "income": pl.col("income") / 1000,
    "wealth": pl.col("wealth") * 1000,
    "tier": pl.col("tier").str.head(1),
    "joined": pl.col("joined").cast(pl.Int32) + 25_569,  # as a spreadsheet counts days
}


@pytest.mark.parametrize("column", SHIFTS)
def test_a_column_that_is_mostly_unlike_training_s_stops_predictions_and_is_named_in_tests(
    training, layout, rng, column
):
    new = customers(rng, 40).with_columns(SHIFTS[column].alias(column))
    with pytest.raises(InputError, match=f"cells of '{column}'.*--allow-shift"):
        load_like(new, layout)
    with pytest.warns(LindleyWarning, match=f"cells of '{column}'"):
        assert len(load_like(new, layout, allow_shift=True)) == 40
    with pytest.warns(LindleyWarning, match=f"cells of '{column}'"):
        assert len(load(training, test=new).test) == 40


@pytest.mark.parametrize("n_training", [12, 300])
def test_rows_like_the_training_rows_are_never_stopped(rng, n_training):
    for n in (1, 2, 3, 5, 10, 200) * 3:
        layout = load(customers(rng, n_training)).schema
        assert len(load_like(customers(rng, n), layout)) == n


def test_a_few_cells_are_counted(layout, rng):
    new = customers(rng, 40)
    new[[3, 8], "income"] = 1e6
    new[[1, 2, 5, 9], "tier"] = "Tin"
    with collect_notices() as notices:
        load_like(new, layout)
    income, tier = notices
    assert "2 of the 40 cells of 'income'" in income
    assert "4 of the 40 cells of 'tier'" in tier


def test_a_category_takes_its_training_spelling(layout, rng):
    new = customers(rng, 40)
    lower = new.with_columns(pl.col("tier").str.to_lowercase())
    assert load_like(lower, layout).items.digest == load_like(new, layout).items.digest


def test_bare_rows_and_loaded_data_are_compared_too(training):
    numbers = training.select("share", "income")
    layout = load(numbers).schema
    for new in (numbers.to_numpy()[:20, ::-1], load(numbers[:20] * 1000)):
        with pytest.raises(InputError, match="'share'"):
            load_like(new, layout)


def test_a_layout_holds_no_number_and_no_rare_word_of_a_cell(training, layout):
    income, tier = layout.fields[2], layout.fields[4]
    assert not np.isin([*income.bounds, *income.sizes], training["income"]).any()
    assert set(tier.categories) == {"Gold", "Silver", "Bronze"}


def test_a_saved_model_stops_until_the_shift_is_allowed(training, tmp_path, cli):
    model, new = tmp_path / "a.lindley", tmp_path / "new.csv"
    lindley.fit(training[:200], agent="linear", out=model, progress=False)
    training[-50:].with_columns(SHIFTS["rate"]).write_csv(new)
    command = ("predict", model, new, "--out", tmp_path / "predictions.csv")
    stopped = cli(*command)
    assert (stopped.code, "'rate'" in stopped.err) == (2, True)
    assert not (tmp_path / "predictions.csv").exists()
    assert cli(*command, "--allow-shift").code == 0
    assert len(lindley.load_model(model).predict(new, allow_shift=True)) == 50


@pytest.mark.parametrize("n_training", [12, 30, 60, 120])
def test_categories_that_are_rare_by_chance_in_a_small_training_set_stop_nothing(rng, n_training):
    def table(n):
        return pl.DataFrame(
            {"job": [f"job {each}" for each in rng.integers(n_training // 4, size=n)]}
        )

    for _ in range(10):
        layout = load(table(n_training), types="job=category").schema
        assert len(load_like(table(1000), layout)) == 1000
