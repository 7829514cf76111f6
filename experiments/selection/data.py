"""Six data sets as vectors, and the tables of results on them."""

import argparse
from pathlib import Path

import polars as pl

import lindley
from experiments.files import data_folder, write_table
from experiments.scoreboard.data import split

# For each data set, the batch size and the numbers of labels at which it is tested.
ROUNDS = {
    "banking77": (77, (77, 154, 308)),
    **dict.fromkeys(("agnews", "trec", "sst2", "mnist-edges", "cifar10"), (10, (20, 50, 100))),
}


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the flags that both comparisons take."""
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    made.add_argument("--data", nargs="+", choices=ROUNDS, default=list(ROUNDS))
    made.add_argument("--vectors", type=Path, help="a folder of embed files, filled as needed")
    return made


def pool_and_test(
    name: str, vectors: Path | None, size: int, trial: int
) -> tuple[lindley.Examples, lindley.Examples]:
    """At most `size` random training rows, and at most 4,000 rows of the test split."""
    train, test = split(name, vectors or data_folder() / "vectors", trial, dev=False)
    return train[:size], test


def table_path(title: str) -> Path:
    """Where a table of results is kept."""
    return Path(__file__).with_name(f"{title}.csv")


def stored(title: str, **values: str) -> list[str]:
    """The methods that a table has rows of, with these values."""
    path = table_path(title)
    return pl.read_csv(path).filter(**values)["method"].to_list() if path.exists() else []


def store(title: str, rows: pl.DataFrame, key: list[str]) -> None:
    """Put `rows` into a table, in place of any with the same `key`."""
    if (path := table_path(title)).exists():
        others = pl.read_csv(path, schema=rows.schema).join(rows, on=key, how="anti")
        rows = pl.concat([others, rows])
    write_table(rows.sort(key, maintain_order=True), path)
