"""A column's role and type depend on what it holds, and not on the file's format or size."""

import datetime as dt

import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.core.errors import collect_notices
from lindley.datasets import load

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")


def types_of(frame):
    return {field.name: field.type for field in load(frame).schema.fields}


@pytest.mark.parametrize(
    "cells",
    [
        ["0 days 20:19:22.5", "-1 days +23:00:00", "2 days"],
        ["0 days, 20:19:22.5", "-1 day, 23:00:00", "2 days, 0:00:00"],
        ["P0DT20H19M22.500S", "P-1DT23H0M0S", "P2DT0H0M0S"],
        ["PT73162.5S", "-PT3600S", "P2D"],
        [dt.timedelta(seconds=each) for each in (73162.5, -3600, 172800)],
    ],
)
def test_a_duration_is_its_seconds_however_it_is_written(cells):
    assert load(pl.DataFrame({"wait": cells})).items.values.T.tolist() == [[73162.5, -3600, 172800]]


def test_a_stray_word_among_numeric_labels_is_named(rng):
    labels = [f"{each:.4f}" for each in rng.random(200)]
    labels[57] = "<0.5"
    frame = pl.DataFrame({"x": rng.random(200), "label": labels})
    with pytest.raises(InputError, match=r"'<0\.5'.* row 57"):
        load(frame)
    assert "<0.5" in load(frame, label_type="class").classes


@pytest.mark.extra
def test_tiny_numbers_of_a_workbook_stay_exact_beside_a_word(tmp_path, rng):
    doses = [float(f"{each:.12e}") for each in rng.random(30) * 1e-11]
    with pytest.importorskip("xlsxwriter").Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["dose", *doses, "n.d."])
        sheet.write_column("B1", ["id", "007", *range(30)])
    dataset = load(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(dataset.items.columns[0].values, [*doses, np.nan])
    assert dataset.ids[:2] == ("007", "0")


def sorted_noise(rng, n=300):
    return pl.DataFrame({"a": rng.normal(size=n), "label": np.arange(n) * 3 // n})


@pytest.mark.parametrize("name", ["RowNumber", "n"])
def test_a_counter_among_numbers_is_left_out_unless_it_is_asked_for(rng, name):
    frame = sorted_noise(rng).with_row_index(name, 1)
    with pytest.warns(LindleyWarning, match=f"Not used: '{name}'"):
        assert load(frame).items.columns == ("a",)
    assert load(frame, types={name: "number"}).items.columns == (name, "a")


def test_a_column_that_follows_a_file_sorted_by_label_is_named_as_a_leak(rng):
    hours = 24 * np.arange(300) + rng.integers(60, size=300)
    created = [dt.datetime(2024, 1, 1) + dt.timedelta(hours=int(each)) for each in hours]
    frame = sorted_noise(rng).with_columns(
        created=pl.Series(created), telling=9 * pl.col("label") + rng.normal(size=300)
    )
    for table, n_named in ((frame, 1), (frame.with_columns(pl.col("label").shuffle(0)), 0)):
        with collect_notices() as notices:
            load(table)
        leaks = [each for each in notices if "leak" in each]
        assert len(leaks) == n_named
        assert all("'created'" in each and "'telling'" not in each for each in leaks)


def test_a_column_has_the_same_role_at_each_size(rng):
    n = 10_000
    frame = pl.DataFrame(
        {
            "RowNumber": rng.permutation(n) + 1,
            "Surname": [f"Name{each}" for each in rng.integers(1200, size=n)],
            "Town": [f"Town{each}" for each in rng.integers(120, size=n)],
            "Age": rng.integers(18, 80, n),
        }
    )
    for size in (100, 300, 3000, n):
        assert types_of(frame[:size]) == {"Town": "category", "Age": "number"}


def test_many_words_that_each_recur_often_are_categories(rng):
    shops = [f"Shop{each}" for each in rng.integers(400, size=20_000)]
    assert types_of(pl.DataFrame({"shop": shops, "x": 1.5}))["shop"] == "category"


@pytest.mark.parametrize(("first", "is_used"), [(892, False), (10_001, False), (1950, True)])
def test_a_counter_may_start_anywhere_but_years_are_a_feature(rng, first, is_used):
    assert ("n" in types_of(sorted_noise(rng, 60).with_row_index("n", first))) == is_used


def test_a_duration_among_plain_numbers_is_a_stray():
    with pytest.warns(LindleyWarning, match="'2 days', which is no number"):
        items = load(pl.DataFrame({"wait": ["2 days", *"3141592653"]})).items
    assert np.nanmax(items.columns[0].values) == 9
