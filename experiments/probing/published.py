"""Gather the authors' results into the one table that the experiment reads.

Run: LINDLEY_DATA=FOLDER python -m experiments.probing.published CLONE

CLONE is a clone of github.com/rycolab/bayesian-mi.
"""

import sys
from pathlib import Path

import polars as pl

from experiments.files import data_folder

TASKS = {"pos_tag": "upos", "dep_label": "deprel"}


def tidy(clone: Path, their_task: str) -> pl.DataFrame:
    """One task's runs. In their files, the columns named `base_` hold the probe's results."""
    runs = pl.read_csv(clone / "results" / f"compiled_{their_task}.tsv", separator="\t")
    return runs.select(
        "language",
        task=pl.lit(TASKS[their_task]),
        representation=pl.col("representation").replace({"bert": "mbert", "fast": "fasttext"}),
        n="ndata",
        hidden_layers="nlayers",
        hidden_size="hidden_size",
        dropout=pl.col("dropout").round(2),
        dim="embedding_size",
        entropy="test_loss",
        conditional_entropy="base_test_loss",
        bayesian_mi=(pl.col("test_loss") - pl.col("base_test_loss")).round(4),
        accuracy="base_test_acc",
        n_test="n_test",
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    table = pl.concat(tidy(Path(sys.argv[1]), task) for task in TASKS)
    (data_folder() / "published").mkdir(exist_ok=True)
    table.write_csv(data_folder() / "published" / "probing.csv")
