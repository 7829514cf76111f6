"""How often `probe` finds a clear lead: between representations drawn alike, and for a real gap.

Run: python -m experiments.probing.intervals [--runs 200] [--agent gp]

Each run draws new training and test data. A second call goes on where the first one stopped.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import brentq

import lindley
from experiments.files import write_table
from lindley.probing import mean_on_test

RESULTS = Path(__file__).parent / "results" / "intervals.csv"
N_TEST, WIDTH, BITS = 5_000, 16, 0.5
# The training rows, and the bits that the second representation lacks.
CASES = ((100, 0.0), (1_000, 0.0), (1_000, 0.2))


def separation(bits: float) -> float:
    """The s for which Normal(±s, 1) tells `bits` about its sign."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)

    def information(s: float) -> float:
        return 1 - np.average(np.logaddexp(0, -2 * s * (s + nodes)), weights=weights) / np.log(2)

    return brentq(lambda s: information(s) - bits, 0, 5)


def measure(agent: str, n_train: int, gap: float, run: int) -> dict[str, object]:
    """One run's difference, with its interval and with one that takes the training set as given."""
    rng = np.random.default_rng([n_train, run])
    labels = rng.integers(2, size=n_train + N_TEST)
    signal = np.outer(2 * labels - 1, np.ones(WIDTH) / np.sqrt(WIDTH))
    views = {
        name: rng.normal(size=signal.shape) + separation(bits) * signal
        for name, bits in (("first", BITS), ("second", BITS - gap))
    }
    rows = np.arange(len(labels))
    train, test = ((rows[part], labels[part]) for part in np.split(rows, [n_train]))
    result = lindley.probe(train, test=test, rep=views, agent=agent, sizes=["all"], progress=False)
    first, second = result.run.arrays["loss"][:, :, 0]
    given = mean_on_test(second - first, np.arange(N_TEST))
    found = result.table("differences").select("value", "low", "high").row(0, named=True)
    case = {"agent": agent, "n_train": n_train, "gap": gap, "run": run}
    return case | found | {"clear": result.table("leads")["clear"][0], "if_given": given.sign != 0}


def main() -> None:
    """Make the missing runs, and print the share with a clear leader."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--agent", default="gp")
    options = parser.parse_args()
    rows = pl.read_csv(RESULTS).to_dicts() if RESULTS.exists() else []
    done = {(row["agent"], row["n_train"], row["gap"], row["run"]) for row in rows}
    for run in range(options.runs):
        # The cases of one run share their first representation's fits, and later runs need none.
        with tempfile.TemporaryDirectory() as os.environ["LINDLEY_CACHE"]:
            for case in CASES:
                if (options.agent, *case, run) not in done:
                    rows.append(measure(options.agent, *case, run))
                    write_table(pl.DataFrame(rows), RESULTS)
    by_case = pl.DataFrame(rows).group_by("agent", "n_train", "gap", maintain_order=True)
    print(by_case.agg(pl.col("value", "clear", "if_given").mean(), runs=pl.len()))


if __name__ == "__main__":
    main()
