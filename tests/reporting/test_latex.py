import re
from dataclasses import replace

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lindley.reporting import render_latex
from lindley.reporting._latex import escape


def lines_of(latex, name):
    return [line for line in latex.splitlines() if line.startswith(f"{name} &")]


def test_values_come_with_intervals_and_only_clear_leads_are_bold(probe_run, sweep_run):
    saved = probe_run.tables["bands"].filter(representation="signal", measure="bayesian_mi", n=120)
    value, low, high = (f"{each:.2f}" for each in saved.select("value", "low", "high").row(0))
    summary, _ = lines_of(render_latex([probe_run]), "signal")
    assert re.search(rf"\\textbf{{{value}}}\S+tiny {low}\S+tiny {high}", summary)
    assert r"\textbf" not in render_latex([sweep_run])


def test_layers_keep_their_models_name_and_bounds_their_mark(sweep_run):
    _, lengths = lines_of(render_latex([sweep_run]), "model@0")
    assert r"\ensuremath{\geq} 120" in lengths


def test_an_interval_without_an_upper_end_gives_its_lower_end_or_nothing(probe_run):
    lows = pl.when(pl.col("representation") == "signal").then(31.0).otherwise(1.0)
    lengths = probe_run.tables["lengths"].filter(measure="sample_complexity")
    lengths = lengths.with_columns(low=lows, high=None)
    latex = render_latex([replace(probe_run, tables={**probe_run.tables, "lengths": lengths})])
    assert lines_of(latex, "signal")[1] == r"signal & \ensuremath{\geq} 31 \\"
    assert lines_of(latex, "noise")[1] == r"noise & -- \\"


def test_every_row_fills_its_table(probe_run, awkward_run, words_run, simulate_run):
    latex = render_latex([probe_run, awkward_run, words_run, simulate_run])
    tables = re.findall(r"\\begin{tabular}{(\w+)}(.*?)\\end{tabular}", latex, re.DOTALL)
    assert len(set(re.findall(r"\\label{.*}", latex))) == len(tables) > 3
    assert latex.isascii()
    for columns, body in tables:
        rows = [row for row in body.splitlines() if row.endswith(r"\\") and "multicol" not in row]
        assert {row.count(" & ") + 1 for row in rows} == {len(columns)}


def test_many_runs_are_split_into_floats_that_fit_a_page(probe_run):
    latex = render_latex([replace(probe_run) for _ in range(12)])
    assert len(lines_of(latex, "signal")) == 2 * 12
    assert latex.count(r"\begin{table*}") == 2 * 2


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a_b & 5% #1 $x$", r"a\_b \& 5\% \#1 \$x\$"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("[1] a--b\n\nc", "{[}1{]} a-{}-b  c"),
        ("Türkçe", "Türkçe"),
        ("\x1b[2J", r"\textbackslash{}x1b{[}2J"),
    ],
)
def test_escapes(text, latex):
    assert escape(text) == latex


@given(st.text("\\{}$&#%^_~[]\n\0a"))
def test_no_special_character_is_left_bare(text):
    harmless = r"\\text[a-z]+{}|\\[{}$&#%_]|{[\[\]]}|[a ]|x00"
    assert re.sub(harmless, "", escape(text)) == ""
