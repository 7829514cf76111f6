"""What the experiments read and write: the data, their result tables, and tables in the manual."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import polars as pl

DOCS = Path(__file__).parents[1] / "docs"
Rows = Iterator[tuple[object, ...]]


def data_folder() -> Path:
    """Where the data and the published results lie."""
    if not os.environ.get("LINDLEY_DATA"):
        raise SystemExit(
            "Set LINDLEY_DATA to the folder that docs/reference/development.md describes."
        )
    return Path(os.environ["LINDLEY_DATA"])


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write a table whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    table.write_csv(path.with_suffix(".part"), float_precision=4)
    path.with_suffix(".part").replace(path)


def rewrite_page(page: str, tables: Iterable[Callable[[], Rows]]) -> None:
    """Put each function's rows, the first being the head, between the two marks of its name."""
    text = (DOCS / page).read_text(encoding="utf-8")
    for table in tables:
        head, *body = ("| " + " | ".join(map(str, row)) + " |\n" for row in table())
        rule = "|" + "---|" * (head.count("|") - 1) + "\n"
        mark = f"<!-- {table.__name__} -->"
        before, _, after = text.split(mark)
        text = f"{before}{mark}\n\n{head}{rule}{''.join(body)}\n{mark}{after}"
    (DOCS / page).write_text(text, encoding="utf-8")
