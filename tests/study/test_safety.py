"""What users bring stays data: it is never run, and never overwritten."""

import base64
import csv
import pickle
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import lindley

pytestmark = pytest.mark.filterwarnings("ignore::lindley.LindleyWarning")

IDS = ("=1+1", "-a", "@b", "{=1+1}", "007", "-5", "http://example.org", "+c")
FORMULAS = pl.DataFrame(
    {"id": IDS, "=x": [-1.5, 2, 3, 5, -1, 2, 4, 6], "label": ["+", "=A1"] * 4}, strict=False
)
HOSTILE = "[bold]$\\x$</text><script>\x1b[2J\u202e"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled").resolve(),)


@pytest.mark.parametrize(
    "command",
    [
        "embed trap.npy --out x.npz",
        "embed trap.npz --out x.npz",
        "embed pickle.npy --out x.npz",
        "embed texts.csv --rep trap.npy --out x.npz",
        "embed texts.csv --rep pickle.npy --out x.npz",
        "embed texts.csv --rep trap.npz --out x.npz",
        "embed texts.csv --rep vectors:pickle.npy --out x.npz",
        "score trap.npy --method bald --out picks.csv",
        "score even.npy --method csd --labels trap.npy --out picks.csv",
    ],
)
def test_nothing_is_unpickled(cli, command):
    Path("texts.csv").write_text("text\nowls\n")
    Path("pickle.npy").write_bytes(pickle.dumps(Trap()))
    np.save("trap.npy", np.array([Trap()]))
    np.savez("trap.npz", x=np.array([Trap()]))
    np.save("even.npy", np.full((1, 2, 2), 0.5))
    outcome = cli(*command.split())
    assert outcome.code == 2
    assert re.match(r"Error: .*(trap|pickle)\.np", outcome.err)
    assert not Path("unpickled").exists()


def test_no_csv_holds_a_formula_and_the_ids_come_back():
    FORMULAS.write_csv("data.csv")
    lindley.coreset("data.csv", budget=8, out="picks.csv", subset="kept.csv", progress=False)
    for name in ("picks.csv", "kept.csv"):
        cells = [cell for row in csv.reader(Path(name).read_text().splitlines()) for cell in row]
        assert not [cell for cell in cells if re.match(r"[=@]|[+-](?![\d.e-]+$)", cell)]
    kept = lindley.load("kept.csv")
    assert (kept.ids, kept.items.columns) == (IDS, ("=x",))
    assert kept.digest == lindley.load("data.csv").digest
    pool = FORMULAS.drop("label").reverse().vstack(pl.DataFrame({"id": "new", "=x": 0.0}))
    result = lindley.select(pool, labels="picks.csv", budget=1, progress=False)
    assert result.summary["labels"] == {"+": 4, "=A1": 4}


def test_quotes_are_the_users_own_in_a_file_with_bare_formulas():
    Path("data.csv").write_text("id,x\n'=a,1\n=a,2\n")
    assert lindley.load("data.csv").ids == ("'=a", "=a")


@pytest.mark.extra
def test_a_workbook_holds_neither_a_formula_nor_a_link():
    with pytest.importorskip("xlsxwriter").Workbook("data.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([FORMULAS.columns, *FORMULAS.rows()]):
            for column, cell in enumerate(cells):
                sheet.write_string(row, column, str(cell))
    lindley.coreset("data.xlsx", budget=8, subset="kept.xlsx", progress=False)
    with zipfile.ZipFile("kept.xlsx") as archive:
        assert not re.search(rb"<f[ >]|<hyperlink", archive.read("xl/worksheets/sheet1.xml"))
    assert lindley.load("kept.xlsx").ids == IDS


@pytest.fixture
def hostile(rng):
    table = pl.DataFrame({"x": rng.normal(size=20), HOSTILE: [HOSTILE, "b"] * 10})
    table.write_csv("data.csv")
    np.save(name := f"{HOSTILE.replace('/', '')}.npy", rng.normal(size=(20, 2)))
    return "data.csv", "--label", HOSTILE, "--rep", name


def assert_stays_text(outcome):
    assert "[bold]" in outcome.out + outcome.err
    assert not re.search("[\x1b\u202e]", outcome.out + outcome.err)


def test_text_stays_text_in_the_terminal(cli, hostile):
    assert_stays_text(cli("coreset", *hostile, "--budget", 4, "--out", "picks.csv"))
    assert_stays_text(cli("info", "data.csv", f"H['{HOSTILE}']"))
    assert_stays_text(cli("info", "data.csv", "H[missing]"))


def test_text_stays_text_in_a_report(cli, hostile):
    outcome = cli("probe", *hostile, "--sizes", 9, "--repeats", 1, "--out", "run")
    assert outcome.code == 0
    page = Path("run/report.html").read_text()
    assert "<script" not in page
    pictures = re.findall(r"svg\+xml;base64,([\w+/=]+)", page)
    assert pictures
    for picture in pictures:
        tags = {node.tag for node in ElementTree.fromstring(base64.b64decode(picture)).iter()}
        assert not any(tag.endswith("script") for tag in tags)
    assert not re.search("\\\\x|\x1b|<script", Path("run/table.tex").read_text())
    assert_stays_text(outcome)


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("run/curves.csv", "probe {} --sizes 4 --out run"),
        ("run/curves.csv", "simulate {} --budget 2 --trials 1 --out run"),
        ("data.csv", "select {} --budget 1 --out link.csv"),
        ("data.csv", "coreset {} --budget 1 --out {}"),
        ("data.csv", "coreset {} --budget 1 --out picks.csv --subset {}"),
    ],
)
def test_an_input_is_never_overwritten_even_by_force(cli, name, command):
    Path(name).parent.mkdir(exist_ok=True)
    FORMULAS.write_csv(name)
    Path("link.csv").hardlink_to(name)
    outcome = cli(*command.replace("{}", name).split(), "--force")
    assert Path(name).read_text() == FORMULAS.write_csv()
    assert "is an input" in outcome.err
