import re
from functools import reduce
from pathlib import Path

from lindley import exact

HERE = Path(__file__).parent
ROWS = re.findall(
    r"^\|.*", (HERE.parents[1] / "docs/methods/theorems.md").read_text("utf-8"), re.MULTILINE
)


def test_every_name_in_the_table_exists():
    sources = "".join(path.read_text("utf-8") for path in HERE.glob("test_*.py"))
    names = {name for row in ROWS for name in re.findall(r"`([^`]+)`", row)}
    tests = {name for name in names if name.startswith("test_")}
    assert tests <= set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE))
    for name in names - tests:
        assert reduce(getattr, name.split("."), exact)


def test_every_numbered_statement_has_a_row_with_a_test():
    tested = " ".join(row.split("|")[1] for row in ROWS if "`test_" in row)
    numbers = set(re.findall(r"(?:Definition|Lemma|Corollary) ([\d.]*\d)", tested))
    assert numbers == {*(f"2.{n}" for n in range(1, 12)), *"1234"}
    assert set(re.findall(r"Theorem (\d)", tested)) == set("1234567")
