"""The picks alone: `variance` against scikit-activeml, all judged by one logistic regression.

Run: LINDLEY_DATA=FOLDER .venv-bench/bin/python -m experiments.selection.peers [METHOD...]

`make bench` builds that environment. The peers' picks are kept in runs/peers, so they are made
once, and an interrupted run goes on where it stopped. It writes peers.csv.
"""

from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import lindley
from experiments.selection.data import ROUNDS, parser, pool_and_test, store
from lindley.agents import GP
from lindley.core.arrays import Ints
from lindley.selection import pick

POOL = 3000
OURS, PEERS = ("uniform", "variance"), ("MaxHerding", "TypiClust")
KEPT = Path("runs/peers")


def picks(method: str, name: str, pool: lindley.Examples, trial: int) -> Ints:
    """The rows in the order of picking. Every method gets their labels after each batch."""
    batch_size, (*_, budget) = ROUNDS[name]
    if method in OURS:
        rounds = {"budget": budget, "batch_size": batch_size, "rng": np.random.default_rng(trial)}
        return pick(GP(), pool.inputs, pool.labels, pool.classes, method=method, **rounds).rows
    if not (path := KEPT / f"{method}-{name}-{trial}.npy").exists():
        import skactiveml.pool

        strategy = getattr(skactiveml.pool, method)(random_state=trial)
        known, rows = np.full(len(pool), np.nan), []
        while len(rows) < budget:
            rows.extend(strategy.query(pool.inputs, known, batch_size=batch_size))
            known[rows] = pool.labels[rows]
        KEPT.mkdir(parents=True, exist_ok=True)
        np.save(path, rows)
    return np.load(path)


def accuracy(pool: lindley.Examples, rows: Ints, test: lindley.Examples) -> float:
    """That of scikit-learn's default logistic regression, on columns standardised in the pool."""
    scale = StandardScaler().fit(pool.inputs.astype(np.float32)).transform
    judge = LogisticRegression(max_iter=1000).fit(scale(pool.inputs[rows]), pool.labels[rows])
    return judge.score(scale(test.inputs), test.labels)


def main() -> None:
    """Judge each method's picks, and print the means."""
    flags = parser(__doc__)
    flags.add_argument("methods", nargs="*", default=[*OURS, *PEERS])
    flags.add_argument("--trials", type=int, default=3)
    options, found = flags.parse_args(), []
    for name in options.data:
        for trial in range(options.trials):
            pool, test = pool_and_test(name, options.vectors, POOL, trial)
            for method in options.methods:
                rows, key = picks(method, name, pool, trial), (name, method, trial)
                found += [(*key, n, accuracy(pool, rows[:n], test)) for n in ROUNDS[name][1]]
    table = pl.DataFrame(found, ["data", "method", "trial", "n", "accuracy"], orient="row")
    store("peers", table, ["data", "method"])
    print(table.pivot("data", index="method", values="accuracy", aggregate_function="mean"))


if __name__ == "__main__":
    main()
