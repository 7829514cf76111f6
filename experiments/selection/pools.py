"""`simulate` with `variance` and `gp` on pools of 10,000 rows, from six data sets.

Run: LINDLEY_DATA=FOLDER python -m experiments.selection.pools

Finished trials are cached, so an interrupted run goes on where it stopped. It writes pools.csv.
"""

import polars as pl

import lindley
from experiments.selection.data import ROUNDS, parser, pool_and_test, store

POOL = 10_000


def main() -> None:
    """Run the trials of each data set, and store their means."""
    flags = parser(__doc__)
    flags.add_argument("--version", default="current", help="the rows' name, to compare versions")
    options = flags.parse_args()
    for name in options.data:
        batch_size, sizes = ROUNDS[name]
        pool, test = pool_and_test(name, options.vectors, POOL, 0)
        result = lindley.simulate(
            {
                "x_train": pool.inputs,
                "y_train": pool.labels,
                "x_test": test.inputs,
                "y_test": test.labels,
            },
            method="variance",
            budget=sizes[-1],
            batch_size=batch_size,
            trials=options.trials,
        )
        means = (
            result.curves.filter(pl.col("n").is_in(sizes))
            .group_by("method", "n")
            .agg(pl.mean("accuracy", "bayesian_mi"), error=pl.std("accuracy") / pl.len().sqrt())
            .sort("method", "n")
            .select(pl.lit(options.version).alias("version"), pl.lit(name).alias("data"), pl.all())
        )
        print(means, flush=True)
        store("pools", means, ["version", "data"])


if __name__ == "__main__":
    main()
