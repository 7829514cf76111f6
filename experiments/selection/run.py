"""The studies with `simulate` and `gp` behind docs/methods/selection.md.

Run: LINDLEY_DATA=FOLDER python -m experiments.selection.run [STUDY...]

Whatever trials.csv lacks is run and stored there, so delete its rows to measure them again.
tables.py puts them on the page.
"""

from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

import lindley
from experiments.selection.data import ROUNDS, parser, pool_and_test, store, stored

IMAGES = ("mnist-edges", "cifar10")
TARGETS = (0.9, 0.95)
_TWO_TESTS = {"every": 5}
_FRUGAL = {"draws": 50, "candidates": 1000, **_TWO_TESTS}
_CSD = {**_FRUGAL, "batch_size": 5, "every": 10}


class Study(NamedTuple):
    """Methods, each with its own arguments of `simulate`, on the same pools and trials."""

    data: tuple[str, ...]
    pool: int
    trials: int
    label_noise: float
    methods: dict[str, dict[str, Any]]


STUDIES = {
    "label": Study(tuple(ROUNDS), 10_000, 5, 0, {"variance": {}}),
    "keep": Study(IMAGES, 10_000, 3, 0.2, {"lift": {"batch_size": 1}}),
    "methods": Study(
        IMAGES,
        2000,
        3,
        0,
        {
            "variance": _TWO_TESTS,
            **dict.fromkeys(("batchbald", "powerbald", "epig", "bald", "entropy"), _FRUGAL),
            "lift": _TWO_TESTS,
            **dict.fromkeys(("batchcsd", "csd"), _CSD),
        },
    ),
}


def measure(study: Study, name: str, method: str, vectors: Path | None) -> pl.DataFrame:
    """The trials of the method and of `uniform`, whose picks are the same beside every method."""
    batch_size, sizes = ROUNDS[name]
    pool, test = pool_and_test(name, vectors, study.pool, 0)
    splits = {"train": pool, "test": test}
    result = lindley.simulate(
        {f"x_{split}": each.inputs for split, each in splits.items()}
        | {f"y_{split}": each.labels for split, each in splits.items()},
        method=method,
        budget=sizes[-1],
        trials=study.trials,
        label_noise=study.label_noise,
        **{"batch_size": batch_size} | study.methods[method],
    )
    trial = ["method", "trial"]
    needed = {
        f"labels_for_{target:.0%}": pl.col("n").filter(pl.col("accuracy") >= target).min()
        for target in TARGETS
    }
    return (
        result.curves.filter(pl.col("n").is_in(sizes))
        .select(*trial, "n", "accuracy", "bayesian_mi")
        .join(result.table("picks").group_by(trial).agg(pl.mean("wrong")), on=trial)
        .join(result.curves.group_by(trial).agg(**needed), on=trial)
        .sort(*trial, "n")
    )


def main() -> None:
    """Run what is missing."""
    flags = parser(__doc__)
    flags.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    options = flags.parse_args()
    for title in options.studies or STUDIES:
        study = STUDIES[title]
        for name, method in product(study.data, study.methods):
            done = stored("trials", study=title, data=name)
            if name in options.data and method not in done:
                print(title, name, method, flush=True)
                rows = measure(study, name, method, options.vectors)
                rows = rows.filter(~pl.col("method").is_in(done))
                rows = rows.select(
                    pl.lit(title).alias("study"), pl.lit(name).alias("data"), pl.all()
                )
                store("trials", rows, ["study", "data", "method"])


if __name__ == "__main__":
    main()
