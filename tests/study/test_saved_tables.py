"""However a table was saved, each command gives what it gives for the clean file."""

import csv
import gzip
import io
import re
import unicodedata
from functools import partial

import numpy as np
import polars as pl
import pytest

import lindley
from lindley import LindleyWarning

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

DRINKS = ("café", "tea", "NA")
HEADER = ["id", "width", "mass", "label"]
ROWS = [
    [f"{n * 7 % 15:03}", f"{n % 3 + n % 4 / 4 - 0.5}", f"{900.5 + n * n % 17 * 50}", DRINKS[n % 3]]
    for n in range(15)
]
LABELLED = [HEADER, *ROWS]
POOL = [HEADER, *ROWS[:3], *([*row[:3], ""] for row in ROWS[3:])]
PICKS = [
    ["rank", "row", "id", "score", "label"],
    *([f"{n - 4}", f"{n}", ROWS[n][0], "0.25", ROWS[n][3]] for n in (5, 6, 7)),
]
DECIMAL = re.compile(r"-?\d+\.\d+")


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def respelled(rows, spell):
    return [[spell(float(x)) if DECIMAL.fullmatch(x) else x for x in row] for row in rows]


def in_german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def typed(rows):
    columns = [pl.Series(name, cells) for name, *cells in zip(*rows, strict=True)]
    return pl.DataFrame([x.cast(pl.Float64) if DECIMAL.fullmatch(x[0]) else x for x in columns])


def written_by(method, rows):
    if method == "write_excel":
        pytest.importorskip("xlsxwriter")
    getattr(typed(rows), method)(buffer := io.BytesIO())
    return buffer.getvalue()


WAYS = {
    "semicolons.csv": partial(as_csv, delimiter=";"),
    "decimal-commas.csv": lambda rows: as_csv(respelled(rows, in_german), delimiter=";"),
    "thousands.csv": lambda rows: as_csv(respelled(rows, "{:,}".format)),
    "exponents.csv": lambda rows: as_csv(respelled(rows, "{:E}".format)),
    "tabs.tsv": partial(as_csv, delimiter="\t"),
    "byte-order-mark.csv": lambda rows: as_csv(rows).encode("utf-8-sig"),
    "crlf.csv": partial(as_csv, lineterminator="\r\n"),
    "windows-1252.csv": lambda rows: as_csv(rows).encode("cp1252"),
    "utf-16.txt": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "decomposed-accents.csv": lambda rows: unicodedata.normalize("NFD", as_csv(rows)),
    "packed.csv.gz": lambda rows: gzip.compress(as_csv(rows).encode()),
    "title.csv": lambda rows: "Survey of May\n\n" + as_csv(rows),
    "code-fence.csv": lambda rows: f"```csv\n{as_csv(rows)}```\n",
    "blank-rows.csv": lambda rows: as_csv([[], *rows[:2], [], [" ", ""], *rows[2:], ["", ""]]),
    "repeated-header.csv": lambda rows: as_csv([*rows[:3], rows[0], *rows[3:]]),
    "padded.csv": lambda rows: as_csv([[f" {cell} " for cell in row] for row in rows]),
    "capital-header.CSV": lambda rows: as_csv([[x.upper() for x in rows[0]], *rows[1:]]),
    "index.csv": lambda rows: as_csv([[n - 1 if n else "", *row] for n, row in enumerate(rows)]),
    "reversed-columns.csv": lambda rows: as_csv([row[::-1] for row in rows]),
    "typed.parquet": partial(written_by, "write_parquet"),
    "typed.jsonl": partial(written_by, "write_ndjson"),
    "typed.xlsx": partial(written_by, "write_excel"),
}


def picked(selection):
    return selection.picks.select("row", "id", "label").rows(), selection.picks["score"].to_list()


def probe(save):
    curves = lindley.probe(save(LABELLED), sizes=[12], repeats=1, progress=False).curves
    return curves["accuracy"].to_list(), curves["bayesian_mi"].to_list()


def select(save):
    return picked(lindley.select(save(POOL), labels=save(PICKS), budget=3, progress=False))


def coreset(save):
    return picked(lindley.coreset(save(LABELLED), budget=3, progress=False))


def info(save):
    values = lindley.info(save(LABELLED), "I[width; label=café]", "H[width=0.5]", weight="mass")
    return list(values), list(values.values())


def saver(tmp_path_factory, name, write):
    def save(rows):
        path, content = tmp_path_factory.mktemp("table") / name, write(rows)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="module", params=[probe, select, coreset, info])
def command_and_clean_result(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LINDLEY_CACHE", str(tmp_path_factory.mktemp("cache")))
        return request.param, request.param(saver(tmp_path_factory, "clean.csv", as_csv))


@pytest.mark.parametrize(
    "name", [pytest.param(x, marks=[pytest.mark.extra] * x.endswith(".xlsx")) for x in WAYS]
)
def test_the_result_is_that_of_the_clean_file(command_and_clean_result, tmp_path_factory, name):
    command, (facts, numbers) = command_and_clean_result
    assert np.isfinite(numbers).all()
    result = command(saver(tmp_path_factory, name, WAYS[name]))
    assert result == (facts, pytest.approx(numbers, rel=1e-3 if "reversed" in name else 1e-12))


@pytest.mark.parametrize("slip", ["Tea", "t ea", "tea.", "tea\u200b"])
def test_a_label_that_is_nearly_another_gets_a_warning(slip):
    with pytest.warns(LindleyWarning, match="differ only in"):
        lindley.load(typed([*LABELLED, ["x", "1.5", "2.5", slip]]))


@pytest.mark.parametrize("slip", ["Tea", "ｔｅａ"])
def test_so_it_does_in_info_and_in_a_file_of_labels(slip):
    with pytest.warns(LindleyWarning, match="holds both"):
        lindley.info(typed([*LABELLED, ["x", "1.5", "2.5", slip]]), "H[label]")
    labels = pl.DataFrame({"row": [9], "label": [slip]})
    with pytest.warns(LindleyWarning, match="is read as 'tea'"):
        lindley.select(typed(POOL), labels=labels, budget=1, progress=False)


def test_an_outcome_with_a_comma_of_thousands_is_not_taken_for_a_decimal():
    with pytest.raises(lindley.InputError, match="Unknown X outcome '1'"):
        lindley.info(pl.DataFrame({"X": ["1,000", "2,000"]}), "H[X=1]")


def test_info_points_out_a_row_of_totals_but_not_a_likely_outcome(recwarn):
    counts = pl.DataFrame({"X": ["a", "b", "c"], "n": [1, 1, 2], "unused": ["u", " u", None]})
    assert lindley.info(counts, "H[X]", weight="n")["H[X]"] == pytest.approx(1.5)
    assert not recwarn
    with pytest.warns(LindleyWarning, match="If it is a total"):
        lindley.info(counts.with_columns(X=pl.Series(["a", "b", "Total"])), "H[X]", weight="n")


@pytest.mark.parametrize("others", [np.ones(20), np.ones((20, 3))], ids=["numbers", "vectors"])
def test_row_numbers_with_gaps_are_not_taken_for_a_feature_silently(others):
    with pytest.warns(LindleyWarning, match="'case' is used as a feature"):
        lindley.load(pl.DataFrame({"case": np.arange(20) ** 2, "x": others}))
