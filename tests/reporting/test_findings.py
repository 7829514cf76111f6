from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lindley.reporting import findings
from lindley.reporting._looks import short_names
from lindley.reporting._table import landmarks
from lindley.reporting._wording import gap, number


def finding(run):
    ((_, text),) = findings([run])
    return text


def with_tables(run, **tables):
    return replace(run, tables={**run.tables, **tables})


def test_a_clear_leader_is_named_with_its_interval_and_margin(probe_run):
    last = probe_run.tables["bands"].filter(n=120, measure="bayesian_mi")
    rows = last.rows_by_key("representation", named=True, unique=True)
    best, margin = rows["signal"], rows["signal"]["value"] - rows["half"]["value"]
    assert finding(probe_run).startswith(
        f"With 120 labels, signal yields the most: {best['value']:.2f} bits (95% interval "
        f"{best['low']:.2f} to {best['high']:.2f}) out of a possible "
        f"{probe_run.data['label_entropy']:.2f}. It is {margin:.2f} bits ahead of half, and leads"
    )


def test_a_tie_is_not_called_a_lead(sweep_run):
    text = finding(sweep_run)
    assert text.startswith("With 120 labels, layer 2 of model has the highest mean")
    assert text.endswith("no clear difference from layer 3, but it is ahead of layers 0–1, 4–5.")


def test_noise_is_not_said_to_yield_anything(probe_blobs):
    text = finding(probe_blobs({"a": [3], "b": [4]}, sizes=[100]))
    assert "even the best" in text
    assert "yields" not in text


def test_another_curves_early_lead_is_told_unless_it_may_be_one_orderings_luck(probe_run):
    rows = [(0, 0, "noise", "linear", False), (4, 30, "half", "linear", True)]
    rows.append((120, 120, "signal", "linear", True))
    leads = pl.DataFrame(rows, probe_run.tables["leads"].schema, orient="row")
    run = with_tables(probe_run, leads=leads)
    assert finding(run).endswith("ahead of half. With 4 to 30 labels, half leads instead.")
    assert "instead" not in finding(replace(run, settings={**run.settings, "order": "file"}))


def test_nothing_is_claimed_without_an_interval(probe_run):
    bands = probe_run.tables["bands"].with_columns(pl.col("low", "high") * None)
    assert finding(with_tables(probe_run, bands=bands)).endswith("bits, with no interval.")


def test_a_label_aware_winner_comes_with_its_caveat(simulate_run):
    accuracy = pl.col("method").replace_strict({"lift": 0.9, "variance": 0.8, "uniform": 0.7})
    median = pl.col("method").replace_strict({"lift": 8.0}, default=None)
    run = with_tables(
        simulate_run,
        curves=simulate_run.tables["curves"].with_columns(accuracy=accuracy),
        targets=simulate_run.tables["targets"].filter(target=0.3).with_columns(median=median),
    )
    assert finding(run) == (
        "With 24 labels from a pool in which 30% are wrong, lift reaches 90.0% accuracy, against "
        "70.0% for uniform picks (mean of 2 trials). It first touches 30% with a median of 8 "
        "labels; uniform does not. But lift reads every label in the pool; "
        "variance, which does not, reaches 80.0%."
    )


@pytest.mark.parametrize(
    ("value", "text"),
    [(-0.001, "0.00"), (-1234.5, "−1,234.50"), (None, "–"), (float("-inf"), "−∞")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_small_difference_does_not_read_as_none():
    assert [gap(value, signed=True) for value in (0.003, -0.25, 0)] == ["+0.003", "−0.25", "0.00"]


def test_names_lose_their_owner_only_while_they_stay_distinct():
    names = ["hf:a/bert", "hf:b/bert", "hf:a/gpt@3", "vectors:/data/cc.bin", "pca:4", "</b>", "a/b"]
    assert list(short_names(names).values()) == [*names[:2], "gpt@3", "cc.bin", *names[4:]]


@given(st.sets(st.from_regex(r"(hf:|vectors:)?[ab/@]{0,4}(\.npy)?", fullmatch=True), max_size=6))
def test_short_names_are_distinct(names):
    assert len(set(short_names(names).values())) == len(names)


@given(st.sets(st.integers(0, 10**6), min_size=1).map(sorted))
def test_a_tables_sizes_are_measured_ones_and_end_with_the_largest(sizes):
    shown = landmarks(sizes, (10, 100, 1000, 10_000))
    assert shown == sorted(set(shown) & set(sizes))
    assert len(shown) <= 4
    assert shown[-1] == sizes[-1]


def test_a_gap_within_the_spread_of_the_trials_is_said_to_be_in_doubt(simulate_run):
    accuracy = 0.5 + 0.2 * pl.col("trial") + 0.01 * (pl.col("method") == "variance")
    curves = simulate_run.tables["curves"].with_columns(accuracy=accuracy)
    assert "the gap may be chance" in finding(with_tables(simulate_run, curves=curves))
