"""Tables of numbers, words, dates, vectors and blanks."""

import csv
import datetime as dt
import json

import numpy as np
import polars as pl
import pytest

from lindley import InputError, LindleyWarning
from lindley.core.errors import collect_notices
from lindley.core.items import Numbers, Table, Texts
from lindley.datasets import RESERVED_COLUMNS, describe, load, read_table

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

EPOCH = dt.datetime(1970, 1, 1)
WORDS = ["the", "parcel", "came", "late", "and", "was", "damaged", "but", "works", "well"]


def cells_of(column):
    if column.words:
        return [column.words[each] or None for each in column.values]
    return [None if np.isnan(each).any() else each.tolist() for each in column.values]


def read(cells, **options):
    """The type and the values of a column that stands beside another."""
    frame = pl.DataFrame({"a": cells, "other": ["k"] * len(cells)}, strict=False)
    column = load(frame, **options).items.columns[0]
    return column.type, cells_of(column)


def seconds(*parts):
    return (dt.datetime(*parts) - EPOCH).total_seconds()


def passengers(n=30):
    return pl.DataFrame(
        {
            "number": range(1, n + 1),
            "name": [f"Smith{each}, Mr. John" for each in range(n)],
            "ticket": [f"PC {each}7" if each % 4 else f"{each}9" for each in range(n)],
            "age": [None if each % 5 == 0 else 20.0 + each % 7 for each in range(n)],
            "port": ["SCQ"[each % 3] for each in range(n)],
            "alone": [each % 2 == 0 for each in range(n)],
            "born": [1880 + each % 9 for each in range(n)],
            "zip": [10115 + each % 2 for each in range(n)],
            "boarded": [f"1912-04-{10 + each % 2}" for each in range(n)],
            "remark": [f"he came on board with {each} bags" for each in range(n)],
            "label": [each % 2 for each in range(n)],
        }
    )


def test_one_line_tells_how_each_column_was_read():
    with collect_notices() as notices:
        layout = load(passengers()).schema
    assert str(layout) == (
        "'age', 'alone', 'born' as numbers; 'port', 'zip' as categories; 'boarded' as dates; "
        "'remark' as text; 'label' as labels. Not used: 'number', 'name', 'ticket'"
    )
    [notice] = notices
    assert str(layout) in notice


def test_types_overrule_what_was_found():
    dataset = load(passengers(), types="born=category, ZIP=number,name=text,number=number")
    types = {column.name: column.type for column in dataset.items.columns}
    assert [types[each] for each in ("born", "zip", "name", "number")] == [
        *("category", "number", "text", "number")
    ]


def test_columns_beside_a_text_are_used_only_on_request():
    frame = pl.DataFrame({"text": ["a b", "c d"], "stars": [4, 5], "shop": ["p", "q"]})
    assert isinstance(load(frame).items, Texts)
    columns = load(frame, types={"stars": "number"}).items.columns
    assert [(each.name, each.type) for each in columns] == [("text", "text"), ("stars", "number")]


def test_a_text_beside_nothing_but_names_is_the_text():
    for other in ("name", "number"):
        frame = passengers().select(other, "remark", "label")
        assert load(frame).items.texts == tuple(frame["remark"])
    with pytest.raises(InputError, match=r"'name', 'ticket', as with ids.*--text"):
        load(passengers().select("name", "ticket"))


def test_a_table_of_nothing_but_numbers_has_no_codes_and_loses_its_counter():
    items = load(passengers().select("number", "zip", "alone")).items
    assert isinstance(items, Numbers)
    assert items.values[0].tolist() == [10115, 1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["(8.74)", "1,200.50", "−3"], [-8.74, 1200.5, -3]),
        (["$1,200.50", "-$3", "($2)"], [1200.5, -3, -2]),
        (["8.74-", "\uff12\uff0e\uff15"], [-8.74, 2.5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "100 %"], [0.125, 1]),
        (["TRUE", "false", ""], [1, 0, None]),
        (["1", "?", "NA", "n/a", "-", "None", "2"], [1, *[None] * 5, 2]),
        ([dt.timedelta(minutes=2), None], [120, None]),
    ],
)
def test_numbers_as_people_write_them(cells, expected):
    with collect_notices() as notices:
        assert read(cells) == ("number", expected)
    assert len(notices) == 1


@pytest.mark.parametrize(
    "cells",
    [["1", "2", "3+", "3+"], ["$1", "€2", "$1"], ["1.2.10", "1.3.11"], ["02134", "10027"]],
)
def test_what_only_looks_like_numbers_or_dates_is_categories(cells):
    assert read(cells)[0] == "category"


@pytest.mark.parametrize("stray", ["twelve", "inf", "1O"])
def test_a_stray_word_among_numbers_is_named_and_blank(stray):
    with pytest.warns(LindleyWarning, match=f"Row 2 .* 'a' holds '{stray}', which is no number"):
        assert read(["1", "2.5", stray, "4"]) == ("number", [1, 2.5, None, 4])


def test_one_frequent_word_among_many_numbers_is_blank():
    assert read([*map(str, range(5, 45, 2)), *["unknown"] * 15])[0] == "number"


@pytest.mark.parametrize(
    ("row", "message"),
    [([None, "-", None], "1 row.* blank in every feature"), (["Total", "9", None], "is the sum")],
)
def test_a_row_that_is_no_example_is_pointed_out(row, message):
    rows = [["p", "1", "2"], ["q", "5", "1"], ["p", "3", "7"], row]
    with pytest.warns(LindleyWarning, match=message):
        load(pl.DataFrame(rows, orient="row"))


def test_categories_that_are_spelt_nearly_alike_are_pointed_out():
    with pytest.warns(
        LindleyWarning, match=r"values of 'a' differ only in case.*'MALE' and 'male'"
    ):
        assert read(["male", "MALE"]) == ("category", ["male", "MALE"])


def test_none_is_a_category_and_a_question_mark_is_a_blank():
    assert read(["None", "?", " big", "NA"]) == ("category", ["None", None, "big", None])


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *[
            (cell, (2024, 3, 15))
            for cell in (
                *("2024-03-15", "2024/3/15", "15/03/2024", "3/15/2024", "15.03.2024", "3/15/24"),
                *("15-Mar-24", "15 March 2024", "Friday, March 15th, 2024", dt.date(2024, 3, 15)),
            )
        ],
        ("2024-03-15T16:30:05+01:00", (2024, 3, 15, 16, 30, 5)),
        ("3/15/2024 4:30 PM", (2024, 3, 15, 16, 30)),
        ("3/15/2024 12:30 AM", (2024, 3, 15, 0, 30)),
        (dt.datetime(2024, 3, 15, 16, tzinfo=dt.UTC), (2024, 3, 15, 16)),
        ("2024-03", (2024, 3, 1)),
        ("Mar 2024", (2024, 3, 1)),
        ("7:45", (1970, 1, 1, 7, 45)),
    ],
)
def test_dates_in_the_usual_spellings(cell, moment):
    assert read([cell, None]) == ("date", [seconds(*moment), None])


def test_day_and_month_are_never_guessed():
    cells = ["01/01/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"Row 1 .* holds '03/04/2024'.*--types 'a=dmy'"):
        read(cells)
    with pytest.raises(InputError, match="the other way round"):
        read(["13/01/2024", "01/13/2024"])
    assert read(cells, types="a=mdy")[1][1] == seconds(2024, 3, 4)
    assert read([*cells, "13/04/2024"])[1][1] == seconds(2024, 4, 3)
    settled = load(pl.DataFrame({"a": cells, "b": ["12/31/2023", None]}))
    assert settled.items.columns[0].values[1] == seconds(2024, 3, 4)


@pytest.mark.parametrize(
    "cells",
    [
        ["[0.1, 0.7]", "[-2, 1e-3]"],
        ["(0.1, 0.7)", "(-2, 0.001)"],
        ["[ 0.1\n 0.7 ]", "[-2.  1.e-03]"],
        ["tensor([0.1, 0.7], device='cuda:0')", "array([-2, 0.001], dtype=float32)"],
    ],
)
def test_vectors_in_cells(cells):
    assert load(pl.DataFrame({"v": cells})).items.values.tolist() == [[0.1, 0.7], [-2, 0.001]]
    assert read([*cells, None]) == ("vector", [[0.1, 0.7], [-2, 0.001], None])


def test_vectors_that_were_cut_short_are_refused():
    with pytest.raises(InputError, match="shortened"):
        load(pl.DataFrame({"v": ["[0.1 0.2 ... 0.7 0.9]"] * 2}))
    with pytest.raises(InputError, match=r"Row 40 .* has 1 numbers, and others have 2"):
        load(pl.DataFrame({"v": ["[1, 2]"] * 40 + ["[1]"]}))


def test_a_row_is_described_by_its_columns_as_written(tmp_path):
    (tmp_path / "a.csv").write_text("Score,data_score,price,port,label\n007,1,1.50,,x\n8,2,2,S,\n")
    described = describe(load(tmp_path / "a.csv"), np.array([0]))
    assert described.to_dicts() == [
        {"row": 0, "id": "0", "data_Score": "007", "data_data_score": "1", "price": "1.50"}
        | {"port": None, "label": "x"}
    ]
    assert "score" in RESERVED_COLUMNS
    assert describe(load(np.eye(2)), np.array([1])).columns == ["row", "id", "label"]


def test_rows_have_equal_keys_if_and_only_if_they_are_equal():
    frame = pl.DataFrame({"x": [0.0, -0.0, 0.0, None, None], "w": ["a", "a", "b", "b", "b"]})
    keys = load(frame).items.row_keys(np.arange(5))
    assert [keys.index(key) for key in keys] == [0, 0, 2, 3, 3]
    assert load(frame[2:]).items.row_keys(np.array([1, 0])) == [keys[3], keys[2]]
    with_blank, without = (load(part.select("x")).items for part in (frame, frame[:3]))
    assert (type(with_blank), type(without)) == (Table, Numbers)
    assert with_blank.row_keys(np.array([0])) == without.row_keys(np.array([0]))


def random_column(rng, kind, n, mark):
    """The values that should be read, and the same as someone might write them."""
    if kind == "number":
        values = [0.25, *np.round(rng.normal(size=n - 1) * 10.0 ** rng.integers(6), 2).tolist()]
        form = rng.choice(["{:.2f}", "{:,.2f}", "{:.9e}"])
        marks = str.maketrans(".,", ",.") if mark == "," else {}
        return values, [form.format(each).translate(marks) for each in values]
    if kind == "date":
        offsets = rng.integers(9000, size=n - 1).tolist()
        days = [dt.datetime(2001, 1, 31) + dt.timedelta(each) for each in [0, *offsets]]
        form = rng.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ"])
        return [(each - EPOCH).total_seconds() for each in days], [f"{d:{form}}" for d in days]
    if kind == "vector":
        values = rng.integers(-9, 9, (n, 3)).tolist()
        return values, list(map(json.dumps, values))
    if kind == "text":
        values = [" ".join(rng.choice(WORDS, 8)) for _ in range(n)]
    else:
        values = rng.choice(["red", "a, b", 'the "one"', "größer", "x;y", "None"], n).tolist()
        values[0] = "red"
    return values, values.copy()


@pytest.mark.parametrize("seed", range(25))
def test_random_tables_are_read_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    n, mark = int(rng.integers(12, 60)), rng.choice([".", ","])
    kinds = ["category", *rng.choice(["number", "date", "vector", "text", "category"], 5)]
    suffix = rng.choice([".csv", ".tsv", ".jsonl", ".parquet"])
    expected, written = {}, {}
    for position, kind in enumerate(kinds):
        values, cells = random_column(rng, kind, n, mark)
        blank = "" if kind == "text" else str(rng.choice(["", "?", "NA", "null"]))
        for row in np.flatnonzero(rng.random(n - 1) < rng.choice([0, 0.2])) + 1:
            values[row], cells[row] = None, blank
        expected[f"{kind} {position}"], written[f"{kind} {position}"] = (kind, values), cells
    frame, path = pl.DataFrame({**written, "label": ["y"] * n}), tmp_path / f"a{suffix}"
    if suffix in (".jsonl", ".parquet"):
        (frame.write_ndjson if suffix == ".jsonl" else frame.write_parquet)(path)
    else:
        with path.open("w", newline="", encoding=rng.choice(["utf-8-sig", "utf-16"])) as file:
            separator = "\t" if suffix == ".tsv" else ";" if mark == "," else ","
            csv.writer(file, delimiter=separator).writerows([frame.columns, *frame.rows()])
    columns = load(path).items.columns
    assert {each.name: (each.type, cells_of(each)) for each in columns} == expected


def test_select_shows_the_columns_and_takes_the_answers_back(tmp_path, cli):
    passengers().drop("label").write_csv(tmp_path / "pool.csv")
    select = ("select", tmp_path / "pool.csv", "--types", "born=category", "--budget", 4)
    assert cli(*select, "--out", tmp_path / "1.csv").code == 0
    picks = read_table(tmp_path / "1.csv")
    assert picks["name"].to_list() == [f"Smith{row}, Mr. John" for row in picks["row"]]
    picks.with_columns(label=pl.Series(list("abab"))).write_csv(tmp_path / "1.csv")
    assert cli(*select, "--labels", tmp_path / "1.csv", "--out", tmp_path / "2.csv").code == 0
    assert not set(picks["row"]) & set(read_table(tmp_path / "2.csv")["row"])
