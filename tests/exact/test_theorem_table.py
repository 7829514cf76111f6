"""theorems.csv gives each statement of the two papers a function and a test."""

import csv
import re
from functools import reduce
from pathlib import Path

from lindley import exact

HERE = Path(__file__).parent
ROWS = list(csv.DictReader((HERE / "theorems.csv").read_text("utf-8").splitlines()))


def test_every_name_in_the_table_exists():
    sources = "".join(path.read_text("utf-8") for path in HERE.glob("test_*.py"))
    defined = set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE))
    for row in ROWS:
        assert set(row["tests"].split()) <= defined
        for name in row["functions"].split():
            assert reduce(getattr, name.split("."), exact)


def test_every_numbered_statement_has_a_row_with_a_test():
    tested = " ".join(row["statement"] for row in ROWS if row["functions"] and row["tests"])
    numbers = set(re.findall(r"(?:Definition|Lemma|Corollary) ([\d.]*\d)", tested))
    assert numbers == {*(f"2.{n}" for n in range(1, 12)), *"1234"}
    assert set(re.findall(r"Theorem (\d)", tested)) == set("1234567")
