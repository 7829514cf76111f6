"""`variance` and `lift` on labels that are tags, for docs/methods/tags.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.selection.tags VECTORS

VECTORS is a folder for the texts' vectors. It writes tags.csv.
"""

import argparse
from pathlib import Path

import polars as pl

import lindley
from experiments.selection.data import store
from experiments.tags.run import split
from lindley.core.label_types import TAGS

POOL, SIZES = 3000, (50, 100, 200)


def measure(name: str, folder: Path) -> pl.DataFrame:
    """Test figures in five trials, with batches of 25."""
    train, test = split(name, folder)
    splits = {"train": train[:POOL], "test": test}
    result = lindley.simulate(
        {f"x_{part}": each.inputs for part, each in splits.items()}
        | {
            f"y_{part}": TAGS.written(each.labels, each).to_numpy() for part, each in splits.items()
        },
        label_type="tags",
        budget=SIZES[-1],
        batch_size=25,
        every=2,
    )
    return result.curves.filter(pl.col("n").is_in(SIZES)).select(pl.lit(name).alias("data"), "*")


def main() -> None:
    """Measure both data sets, and print the means."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path)
    for name in ("nlupp", "goemotions"):
        store("tags", rows := measure(name, parser.parse_args().vectors), ["data"])
        print(rows.drop("trial").group_by("data", "method", "n", maintain_order=True).mean())


if __name__ == "__main__":
    main()
