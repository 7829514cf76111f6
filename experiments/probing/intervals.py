"""How often `probe` finds a clear lead: between representations drawn alike, and for a real gap.

Run: python -m experiments.probing.intervals [--draws 200] [--views 2] [--agent gp]

Each draw has new labels and several views of them, and each pair of views is one run. More views
give more runs for the same fits, but runs that share a view are not independent. A second call goes
on where the first one stopped.
"""

import argparse
import os
import tempfile
from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq

import lindley
from experiments.files import write_table
from lindley.probing import mean_on_test

RESULTS = Path(__file__).parent / "results" / "intervals.csv"
N_TEST, WIDTH, BITS = 5_000, 16, 0.5
# The training rows, and the bits that the second view lacks.
CASES = ((100, 0.0), (1_000, 0.0), (1_000, 0.2))
KEY = ("agent", "n_train", "gap", "draw", "first", "second")


def separation(bits: float) -> float:
    """The s for which Normal(±s, 1) tells `bits` about its sign."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)

    def information(s: float) -> float:
        return 1 - np.average(np.logaddexp(0, -2 * s * (s + nodes)), weights=weights) / np.log(2)

    return brentq(lambda s: information(s) - bits, 0, 5)


def measure(agent: str, n_train: int, gap: float, draw: int, *pair: int) -> dict[str, object]:
    """One run's difference, with its interval and with one that takes the training set as given."""
    labels = np.random.default_rng([n_train, draw]).integers(2, size=n_train + N_TEST)
    signal = np.outer(2 * labels - 1, np.ones(WIDTH) / np.sqrt(WIDTH))
    views = {}
    for view, bits in zip(pair, (BITS, BITS - gap), strict=True):
        noise = np.random.default_rng([n_train, draw, 1 + view]).normal(size=signal.shape)
        views[str(view)] = noise + separation(bits) * signal
    rows = np.arange(len(labels))
    train, test = ((rows[part], labels[part]) for part in np.split(rows, [n_train]))
    result = lindley.probe(train, test=test, rep=views, agent=agent, sizes=["all"], progress=False)
    first, second = result.run.arrays["loss"][:, :, 0]
    given = mean_on_test(second - first, np.arange(N_TEST))
    found = result.table("differences").select("value", "low", "high").row(0, named=True)
    return found | {"clear": result.table("leads")["clear"][0], "if_given": given.sign != 0}


def main() -> None:
    """Make the missing runs, and print the share with a clear leader."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--views", type=int, default=2)
    parser.add_argument("--agent", default="gp")
    options = parser.parse_args()
    rows = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    done = {tuple(row[name] for name in KEY) for row in rows}
    for draw in range(options.draws):
        # The runs of one draw share their fits through the cache, and later draws need none.
        with tempfile.TemporaryDirectory() as os.environ["LINDLEY_CACHE"]:
            for (n_train, gap), pair in product(CASES, combinations(range(options.views), 2)):
                key = (options.agent, n_train, gap, draw, *pair)
                # With a gap, the last view is the only poorer one.
                if key not in done and (not gap or pair[1] == options.views - 1):
                    rows.append(dict(zip(KEY, key, strict=True)) | measure(*key))
        write_table(pl.DataFrame(rows), RESULTS)
    by_case = pl.DataFrame(rows).group_by("agent", "n_train", "gap", maintain_order=True)
    print(by_case.agg(pl.col("value", "clear", "if_given").mean(), runs=pl.len()))


if __name__ == "__main__":
    main()
