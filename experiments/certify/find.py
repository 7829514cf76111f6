"""How much of a rare class `select --find` has after 150 labels, starting from one example.

Run: LINDLEY_DATA=FOLDER python -m experiments.certify.find [--vectors FILE.npz]
"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

import lindley
from experiments.certify.bound import RESULTS
from experiments.files import Rows, data_folder, rewrite_page, write_table

N_SPAM, N_HAM, BUDGET, SEEDS = 50, 2450, 150, 10
WAYS = ((10, "spam"), (50, "spam"), (150, "spam"), (50, None))


def n_found(data: lindley.Dataset, seed: int, size: int, find: str | None) -> int:
    """The spam among the labels, in rounds of `size`. The first example counts as a label."""
    rng, is_spam = np.random.default_rng(seed), data.labels == data.classes.index("spam")
    spam = rng.choice(np.flatnonzero(is_spam), N_SPAM, replace=False)
    rows = np.r_[spam, rng.choice(np.flatnonzero(~is_spam), N_HAM, replace=False)]
    session = lindley.Session(data.items.values[rows], seed=seed, progress=False)
    session.record(0, "spam")
    for n_labels in range(1, BUDGET, size):
        for row in session.next(min(size, BUDGET - n_labels), find=find).rows:
            session.record(row, "spam" if row < N_SPAM else "ham")
    return len(session.labels.filter(label="spam"))


def spam_found() -> Rows:
    """The table of the manual."""
    yield "Picks", "Labels in a round", "Mean found, of 50", "Fewest", "Seeds with 40 or more"
    for (picks, size), rows in pl.read_csv(RESULTS / "find.csv").group_by(
        "picks", "round", maintain_order=True
    ):
        found = rows["found"]
        n_good = f"{(found >= 40).sum()} of {len(found)}"
        yield f"`{picks}`", size, f"{found.mean():.1f}", found.min(), n_good


def main(vectors: Path) -> None:
    """Write find.csv, and its table in the manual."""
    if not vectors.exists():
        source = data_folder() / "texts" / "sms-spam.csv.gz"
        lindley.embed(source, rep="hf:sentence-transformers/all-MiniLM-L6-v2", out=vectors)
    data = lindley.load(vectors)
    rows = [
        (f"--find {find}" if find else "variance", size, seed, n_found(data, seed, size, find))
        for (size, find), seed in product(WAYS, range(SEEDS))
    ]
    table = pl.DataFrame(rows, ["picks", "round", "seed", "found"], orient="row")
    write_table(table, RESULTS / "find.csv")
    rewrite_page("guides/labelling.md", [spam_found])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=Path, default=Path("runs/sms-spam.npz"))
    main(parser.parse_args().vectors)
