"""Check estimates and forecasts against the truth, and write their tables into the manual.

Run: LINDLEY_DATA=FOLDER python -m experiments.labelling.estimates

Results are kept in estimates.csv and forecasts.csv beside this file, and only missing trials are
computed. After a change to the estimates, delete both files. After a change to the picks, also
delete the folder `picks` among the vectors.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import least_squares
from scipy.special import log_softmax

import lindley
from experiments.files import data_folder, write_table
from experiments.labelling import estimate_tables
from experiments.scoreboard.data import split
from lindley import Examples, estimation
from lindley.core.protocols import observe_nested
from lindley.core.seeds import stream
from lindley.labelling import Workspace, workspace_of
from lindley.labelling._checks import are_checks
from lindley.labelling._gathering import gather_labels, label_sources
from lindley.selection import pick

_POOL, _TEST, _ROUND, _CHECKS = 3000, 2400, 25, 0.2
_ESTIMATED = {"checked": (100, 200, 300), "picked": (100, 300), "random": (100, 300)}
_AHEAD = {100: [400, 1000], 300: [1200]}
_FORECAST = {"checked": _AHEAD, "random": _AHEAD, "switched": {100: [400]}}
# So many labels with checks hold 300 picks, or reach the farthest forecast.
_MOST = {"estimates": 370, "forecasts": 1200}
_CONFIDENCE_BINS = 15


class Trial:
    """A pool in a random order, with the orders in which four ways of labelling go through it."""

    def __init__(self, data: str, trial: int, vectors: Path, most: int) -> None:
        rng = stream(trial, "noise")
        if data == "noise":
            rows = Examples.of(rng.normal(size=(5400, 8)), rng.integers(2, size=5400))
        else:  # New rows must be like the pool's, and those of TREC's test split are much easier.
            rows, _ = split(data, vectors, trial, dev=False)
        self.pool, self.test, self.seed = rows[:_POOL], rows[_POOL : _POOL + _TEST], trial
        self.start = workspace_of(lindley.Session(self.pool.inputs, seed=trial, progress=False))
        self.folder, self.most = vectors / "picks" / f"{data}-{trial}-{most}", most
        self.order, self.after = cache(self._order), cache(self._after)

    def _order(self, way: str) -> pl.DataFrame:
        """The `row` and `origin` of each label."""
        if way == "random":
            return pl.DataFrame({"row": np.arange(_POOL), "origin": "random"})
        if way == "picked":  # Checks do not steer the picks, so one run of picks serves both ways.
            return self.order("checked").filter(origin="picked")
        if not (path := self.folder / f"{way}.csv").exists():
            write_table(
                self._picks(100, 400) if way == "switched" else self._picks(0, self.most), path
            )
        return pl.read_csv(path)

    def _picks(self, n_first: int, n: int) -> pl.DataFrame:
        """Some random rows, then rounds of picks among checks that were set aside beforehand."""
        is_random = np.r_[np.ones(n_first, bool), are_checks(n_first, n - n_first, _CHECKS)]
        rows = np.empty(n, np.intp)
        rows[is_random] = drawn = np.arange(is_random.sum())
        rows[~is_random] = pick(
            self.start.learner.agent,
            self.pool.inputs,
            self.pool.labels,
            self.pool.classes,
            method="variance",
            budget=n - len(drawn),
            chosen=drawn[:n_first],
            withheld=drawn[n_first:],
            batch_size=_ROUND,
            rng=stream(self.seed, "picks"),
        ).rows
        return pl.DataFrame({"row": rows, "origin": np.where(is_random, "random", "picked")})

    def _after(self, way: str, n: int) -> Workspace:
        """The pool after n labels. Like a labeller, it knows only the classes met so far."""
        first = self.order(way).head(n)
        table = first.with_columns(label=_names(self.pool.labels[first["row"].to_numpy()]))
        return self.start.with_labels(
            gather_labels(self.start.dataset, label_sources(table), (), {})
        )

    def left(self, way: str, n: int) -> np.ndarray:
        """The rows that have no label after the first n."""
        return np.setdiff1d(np.arange(_POOL), self.order(way)["row"][:n])

    def estimates(self) -> Iterator[dict]:
        """What `select` and `fit` print, beside the truth on the unlabelled rows."""
        for way, sizes in _ESTIMATED.items():
            for n in sizes:
                now = self.after(way, n)
                (belief, figures), classes = now.calibrated, np.array(now.examples.classes)
                before = now.pool_predictions.unlabelled
                after = log_softmax(getattr(belief, "power", 1) * before, axis=1)
                is_right = classes[after.argmax(axis=1)] == _names(
                    self.pool.labels[self.left(way, n)]
                )
                on_new_rows = None
                if way != "random" and n == estimate_tables.HEADLINE:
                    guesses = classes[belief.log_predictive(self.test.inputs).argmax(axis=1)]
                    on_new_rows = np.mean(guesses == _names(self.test.labels))
                yield {"labels": way, "n": n, **figures} | {
                    "truth": is_right.mean(),
                    "on_new_rows": on_new_rows,
                    "leave_one_out": now.left_out.quality.mean(),
                    "calibration_error": calibration_error(after, is_right),
                    "calibration_error_before": calibration_error(before, is_right),
                }

    def truths(self, way: str, sizes: list[int]) -> Iterator[float]:
        """The accuracy on the rows that are left after the first n, for each size."""
        examples = self.pool[self.order(way)["row"][: sizes[-1]].to_numpy()]
        rngs = [stream(self.seed, "fit")] * len(sizes)
        steps = observe_nested(self.start.agent, examples, sizes, self.pool.inputs, rngs)
        for n, (_, log_predictive) in zip(sizes, steps, strict=True):
            yield np.mean((log_predictive.argmax(axis=1) == self.pool.labels)[self.left(way, n)])

    def forecasts(self) -> Iterator[dict]:
        """What `forecast` gives, beside the accuracy on the rows that are left by then."""
        for way, wanted in _FORECAST.items():
            sizes = sorted(chain(*wanted.values()))
            truths = dict(zip(sizes, self.truths(way, sizes), strict=True))
            for n, ahead in wanted.items():
                now = self.after("random" if way == "switched" else way, n)
                rng = stream(self.seed, "forecast")
                found = estimation.forecast(
                    now.agent, now.pool_predictions, will_pick=way != "random", rng=rng
                )
                for point in found.points(np.array(ahead)):
                    yield {"labels": way, "n_labels": n, **point._asdict()} | {
                        "truth": truths[point.n],
                        "power_law": power_law(found.measured, point.n),
                    }


def _names(labels: np.ndarray) -> np.ndarray:
    return np.char.add("class ", labels.astype(str))


def calibration_error(log_predictive: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error of the top class, over bins of equal width."""
    confidence = np.exp(log_predictive.max(axis=1))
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
    parser.add_argument("--forecast-trials", type=int, default=5)
    arguments = parser.parse_args()
    vectors = arguments.vectors or data_folder() / "vectors"
    for trial in range(arguments.trials):
        for data in (*estimate_tables.NAMES, "noise"):
            for kind, path in estimate_tables.RESULTS.items():
                done = [pl.read_csv(path)] if path.exists() else []
                is_done = done and len(done[0].filter(data=data, trial=trial))
                has_forecasts = data != "noise" and trial < arguments.forecast_trials
                if is_done or (kind == "forecasts" and not has_forecasts):
                    continue
                found = Trial(data, trial, vectors, _MOST[kind])
                rows = [{"data": data, "trial": trial} | row for row in getattr(found, kind)()]
                write_table(pl.concat([*done, pl.DataFrame(rows)], how="vertical_relaxed"), path)
    estimate_tables.write()


if __name__ == "__main__":
    main()
