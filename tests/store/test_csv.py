"""Text in the CSV files that we write stays text, and reads back."""

import csv
import io

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from lindley.core.formulas import guard_text
from lindley.store._csv import csv_text


def test_a_formula_after_another_separator_is_inside_quotes():
    text = csv_text(pl.DataFrame({"text": ["a;=3+3", "b\t@SUM(1)", "c;d"]}))
    assert text == 'text\n"a;=3+3"\n"b\t@SUM(1)"\nc;d\n'


@given(st.lists(st.none() | st.text("a;=,\"' \t\r\n", max_size=5), min_size=1, max_size=5))
def test_any_text_is_read_back_by_the_csv_module(cells):
    table = pl.DataFrame({"a, b": pl.Series(cells, dtype=pl.String), "n": 1.5})
    rows = [[cell or "", "1.5"] for cell in guard_text(table)["a, b"]]
    assert list(csv.reader(io.StringIO(csv_text(table), newline=""))) == [["a, b", "n"], *rows]
