"""From a simulation's trials to the tables and pictures of its report."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lindley.core.arrays import Floats
from lindley.core.class_figures import ClassFigures
from lindley.core.errors import InputError
from lindley.core.items import ImageFiles, Numbers
from lindley.core.label_types import type_of
from lindley.datasets import examples_of, label_set, labels_of
from lindley.encoders import Pixels, are_pictures, in_colour
from lindley.selection import LABEL_AWARE
from lindley.study.simulate._plan import SimulationPlan, Trials

_QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
_THUMBNAILS = 30
_THUMBNAIL_SIDE = 64


def tables_of(
    plan: SimulationPlan, trials: Trials, targets: Sequence[float], scale: float
) -> dict[str, pl.DataFrame]:
    """The run's tables by name; `scale` turns nats into the unit."""
    curves = _curves(plan, trials, scale)
    tables = {
        "curves": curves,
        "targets": targets_table(curves, type_of(plan.dataset).quality, targets),
        "picks": _picks(plan, trials, scale),
    }
    if label_set(plan.dataset):
        tables["by_label"] = _by_label(plan, trials)
    if plan.rounds.clean:
        tables["dropped"] = _dropped(plan, trials)
    return tables


def summary_of(plan: SimulationPlan, tables: Mapping[str, pl.DataFrame]) -> dict[str, Any]:
    """Each method's means at the budget, and the labels that it needs."""

    def means(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return table.group_by("method", maintain_order=True).agg(pl.mean(*columns))

    last = tables["curves"].filter(n=plan.rounds.budget)
    final = means(last, *last.drop("method", "trial", "n").columns)
    final = final.with_columns(
        pl.when(pl.col("bayesian_mi").is_finite()).then("bayesian_mi"),
        wrong=means(tables["picks"], "wrong")["wrong"],
    )
    return {
        "label_aware": [method for method in plan.methods if method in LABEL_AWARE],
        "at_budget": final.to_dicts(),
        "targets": tables["targets"].to_dicts(),
    }


def _curves(plan: SimulationPlan, trials: Trials, scale: float) -> pl.DataFrame:
    entropies = [_uninformed_loss(plan, trials, trial) for trial in range(plan.rounds.trials)]
    quality, *others = type_of(plan.dataset).headline
    return pl.concat(
        pl.DataFrame(
            {
                "method": method,
                "trial": number,
                "n": plan.sizes,
                quality: trial.figures[:, 0],
                "bayesian_mi": scale * (entropies[number] - trial.loss),
                **dict(zip(others, trial.figures.T[1:], strict=True)),
            },
            schema_overrides={"trial": pl.Int64},
        )
        for (method, number), trial in trials.items()
    )


def _by_label(plan: SimulationPlan, trials: Trials) -> pl.DataFrame:
    """The recall and precision of each test label at the budget, over all trials."""
    parts = []
    for method in plan.methods:
        counts = [trial.counts for (name, _), trial in trials.items() if name == method]
        figures = ClassFigures(*np.sum(counts, axis=0))
        columns = {
            "method": method,
            "label": label_set(plan.dataset),
            "count": figures.actual.astype(np.int64) // len(counts),
            "recall": figures.recall,
            "precision": pl.Series(figures.precision, nan_to_null=True),
        }
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts).filter(pl.col("count") > 0)


def targets_table(curves: pl.DataFrame, quality: str, targets: Sequence[float]) -> pl.DataFrame:
    """Quartiles of the labels needed for each accuracy; null where they lie beyond the budget."""
    rows = []
    for (method,), curve in curves.group_by("method", maintain_order=True):
        sizes = curve["n"].unique().sort().to_numpy()
        accuracy = curve.sort("trial", "n")[quality].to_numpy().reshape(-1, len(sizes))
        for target in targets:
            touches = accuracy >= target
            stays = np.logical_and.accumulate(touches[:, ::-1], axis=1)[:, ::-1]
            for rule, met in (("first", touches), ("for_good", stays)):
                needed = np.where(met, sizes, np.inf).min(axis=1)
                quartiles = [_quantile(needed, share) for share in _QUARTILES.values()]
                rows.append((method, target, rule, int(met.any(axis=1).sum()), *quartiles))
    names = {"method": pl.String, "target": pl.Float64, "rule": pl.String, "reached": pl.Int64}
    return pl.DataFrame(rows, names | dict.fromkeys(_QUARTILES, pl.Float64), orient="row")


def _picks(plan: SimulationPlan, trials: Trials, scale: float) -> pl.DataFrame:
    """Every pick, with the label that the learner was given."""
    dataset, parts = plan.dataset, []
    for (method, number), trial in trials.items():
        rows, labels = dataset.train[trial.rows], plan.labels(number)[trial.rows]
        columns = {
            "method": method,
            "trial": np.full(len(rows), number),
            "rank": np.arange(1, len(rows) + 1),
            "row": rows.astype(np.int64),
            "id": [dataset.ids[row] if dataset.ids else str(row) for row in rows],
            "label": [dataset.classes[label] for label in labels],
            "wrong": labels != dataset.labels[rows],
            "score": pl.Series(scale * trial.scores, nan_to_null=True),
        }
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts)


def _dropped(plan: SimulationPlan, trials: Trials) -> pl.DataFrame:
    """The rows that cleaning took out of each trial's pool, most suspect first."""
    dataset, parts = plan.dataset, []
    for number in range(plan.rounds.trials):
        dropped = trials["uniform", number].dropped
        rows = dataset.train[dropped].astype(np.int64)
        wrong = plan.labels(number)[dropped] != dataset.labels[rows]
        parts.append(
            pl.DataFrame({"trial": np.full(len(rows), number), "row": rows, "wrong": wrong})
        )
    return pl.concat(parts)


def thumbnails(plan: SimulationPlan, trials: Trials) -> NDArray[np.uint8] | None:
    """The first trial's first picks, `[method, pick, height, width, 3]`, if they are images."""
    dataset, items = plan.dataset, plan.dataset.items
    if not (isinstance(items, ImageFiles | Numbers) and are_pictures(items)):
        return None
    picks = np.array([trials[method, 0].rows[:_THUMBNAILS] for method in plan.methods])
    rows = dataset.item_rows[dataset.train[picks.ravel()], 0]
    try:
        images = Pixels.fit(items, rows).read(items, rows)
    except InputError:
        return None
    stride = -(-max(images.shape[1:3]) // _THUMBNAIL_SIDE)
    coloured = in_colour(images[:, ::stride, ::stride])
    return coloured.reshape(*picks.shape, *coloured.shape[1:])


def _uninformed_loss(plan: SimulationPlan, trials: Trials, trial: int) -> Floats:
    """The test loss of the label frequencies among n random labels, for each size n.

    All methods share it. Against the frequencies of its own picks, a method would gain bits by
    picking the classes in the wrong proportions.
    """
    dataset = plan.dataset
    rows = np.concatenate([plan.initial(trial), trials["uniform", trial].rows])
    labels = labels_of(plan.with_labels(plan.labels(trial)), dataset.train[rows])
    test = examples_of(dataset, dataset.test, np.empty((len(dataset.test), 0)))
    marginals = (type_of(test).log_marginal(labels[:n], test) for n in plan.sizes)
    return np.array([-each.mean() for each in marginals])


def _quantile(needed: Floats, share: float) -> float | None:
    """Trials that never got there count as infinite, so that they are not quietly dropped."""
    low, high = (np.quantile(needed, share, method=side) for side in ("lower", "higher"))
    return None if np.isinf(high) else float(low + (high - low) * (share * (len(needed) - 1) % 1))
