"""Check estimates and forecasts against the truth, and write their tables into the manual.

Run: LINDLEY_DATA=FOLDER python -m experiments.labelling.estimates

Results are kept in estimates.csv and forecasts.csv beside this file, and only missing trials are
computed. After a change to the estimates, delete both files. After a change to the agent or the
picks, also delete the folder `rounds` among the vectors.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import least_squares

import lindley
from experiments.files import data_folder, write_table
from experiments.labelling import estimate_tables
from experiments.scoreboard.data import split
from lindley import Examples, estimation
from lindley.core.examples import UNLABELLED
from lindley.core.origins import Origin
from lindley.core.protocols import Belief
from lindley.core.seeds import stream
from lindley.labelling import Workspace, workspace_of
from lindley.labelling._gathering import gather_labels, label_sources
from lindley.labelling._picking import next_rows

_POOL, _TEST = 3000, 2400
_ROUND_ENDS = (*range(0, 400, 50), *range(400, 1201, 200))
# For each way of labelling: the uniform rows that come first, and the share of checks after them.
_WAYS = {"checked": (0, 0.2), "picked": (0, 0), "random": (_POOL, 0), "switched": (100, 0.2)}
_ESTIMATED = {"checked": (100, 200, 300, 600), "picked": (100, 300), "random": (100, 300)}
_AHEAD = {100: [400, 1000], 300: [1200]}
_FORECAST = {"checked": _AHEAD, "random": _AHEAD, "switched": {100: [400]}}
_CONFIDENCE_BINS = 15


class Trial:
    """A pool, labelled in rounds as `select` would have it."""

    def __init__(self, data: str, trial: int, vectors: Path) -> None:
        rng = stream(trial, "noise")
        if data == "noise":
            rows = Examples.of(rng.normal(size=(5400, 8)), rng.integers(2, size=5400))
        else:  # New rows must be like the pool's, and those of TREC's test split are much easier.
            rows, _ = split(data, vectors, trial, dev=False)
        self.pool, self.test, self.seed = rows[:_POOL], rows[_POOL : _POOL + _TEST], trial
        self.start = workspace_of(lindley.Session(self.pool.inputs, seed=trial, progress=False))
        self.folder = vectors / "rounds" / f"{data}-{trial}"
        self.after, self.rounds = cache(self._after), cache(self._rounds)

    def _rounds(self, way: str, n: int) -> list[pl.DataFrame]:
        """The filled-in picks of each round, up to n labels."""
        if not n:
            return []
        n_before = next(before for before, end in pairwise(_ROUND_ENDS) if end == n)
        if not (path := self.folder / f"{way}-{n}.csv").exists():
            n_uniform, checks = _WAYS[way]
            if n <= n_uniform:
                rows, origins = np.arange(n_before, n), "random"
            else:
                before = self.after(way, n_before)
                picks, codes = next_rows(before, "variance", n - n_before, checks)
                rows, origins = picks.rows, [str(Origin(c)) for c in codes]
            labels = [f"class {each}" for each in self.pool.labels[rows]]
            write_table(pl.DataFrame({"row": rows, "origin": origins, "label": labels}), path)
        return [*self.rounds(way, n_before), pl.read_csv(path)]

    def _after(self, way: str, n: int) -> Workspace:
        """The pool after n labels. Like a labeller, it knows only the classes met so far."""
        # Reading one file is quicker, but rows that come before any pick must stay a round apart.
        kinds = groupby(self.rounds(way, n), lambda each: "picked" in each["origin"])
        sources = label_sources([pl.concat(alike) for _, alike in kinds])
        return self.start.with_labels(gather_labels(self.start.dataset, sources, (), {}))

    def judged(self, workspace: Workspace, belief: Belief, rows: Examples) -> tuple:
        """The confidence of each guess for those rows, and whether it is right."""
        log_predictive = belief.log_predictive(rows.inputs)
        guesses = np.array(workspace.examples.classes)[log_predictive.argmax(axis=1)]
        return np.exp(log_predictive.max(axis=1)), guesses == [f"class {y}" for y in rows.labels]

    def left(self, workspace: Workspace) -> Examples:
        """The rows that have no label yet."""
        return self.pool[workspace.labels.codes == UNLABELLED]

    def estimates(self) -> Iterator[dict]:
        """What `select` and `fit` print, beside the truth on the unlabelled rows."""
        for way, sizes in _ESTIMATED.items():
            for n in sizes:
                now = self.after(way, n)
                belief, figures = now.calibrated
                after, before = (self.judged(now, b, self.left(now)) for b in (belief, now.belief))
                yield {"labels": way, "n": n, **figures} | {
                    "truth": after[1].mean(),
                    "on_new_rows": self.judged(now, belief, self.test)[1].mean(),
                    "leave_one_out": now.left_out.quality.mean(),
                    "calibration_error": calibration_error(*after),
                    "calibration_error_before": calibration_error(*before),
                }

    def forecasts(self) -> Iterator[dict]:
        """What `forecast` gives, beside the accuracy on the rows that are left by then."""
        for way, wanted in _FORECAST.items():
            for n, ahead in wanted.items():
                now, rng = self.after(way, n), stream(self.seed, "forecast")
                found = estimation.forecast(
                    now.agent, now.pool_predictions, will_pick=way != "random", rng=rng
                )
                for point in found.points(np.array(ahead)):
                    then = self.after(way, point.n)
                    yield {"labels": way, "n_labels": n, **point._asdict()} | {
                        "truth": self.judged(then, then.belief, self.left(then))[1].mean(),
                        "power_law": power_law(found.measured, point.n),
                        "no_gain": found.measured[-1].accuracy,
                    }


def calibration_error(confidence: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error of the top class, over bins of equal width."""
    bins = np.minimum(confidence * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(is_right)


def power_law(curve: list[estimation.Point], n: int) -> float:
    """The accuracy at n, by a least-squares fit of c + a n^-b to the same curve's errors."""
    sizes, errors = np.array([(each.n / curve[-1].n, 1 - each.accuracy) for each in curve]).T
    floor, scale, exponent = least_squares(
        lambda at: at[0] + at[1] * sizes ** -at[2] - errors,
        [errors[-1] / 2, errors[-1] / 2, 0.5],
        bounds=([0, 0, 0], [1, 1, 2]),
    ).x
    return 1 - floor - scale * (n / curve[-1].n) ** -exponent


def main() -> None:
    """Compute the missing trials, and rewrite the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=Path, help="a folder of embed files, filled as needed")
    parser.add_argument("--trials", type=int, default=10)
    arguments = parser.parse_args()
    for trial in range(arguments.trials):
        for data in (*estimate_tables.NAMES, "noise"):
            found = None
            for kind, path in estimate_tables.RESULTS.items():
                done = [pl.read_csv(path)] if path.exists() else []
                is_done = done and len(done[0].filter(data=data, trial=trial))
                if is_done or (data, kind) == ("noise", "forecasts"):
                    continue
                found = found or Trial(data, trial, arguments.vectors or data_folder() / "vectors")
                rows = [{"data": data, "trial": trial} | row for row in getattr(found, kind)()]
                write_table(pl.concat([*done, pl.DataFrame(rows)], how="vertical_relaxed"), path)
    estimate_tables.write()


if __name__ == "__main__":
    main()
