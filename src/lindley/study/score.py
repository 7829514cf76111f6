"""`score`: rank examples by the predictions of anyone's model."""

import html
import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lindley.core.array_files import read_array
from lindley.core.arrays import Ints
from lindley.core.errors import InputError, collect_notices
from lindley.core.examples import UNLABELLED
from lindley.core.files import StrPath
from lindley.core.items import Numbers
from lindley.core.options import documents_options
from lindley.core.seeds import stream
from lindley.core.units import Unit, per_nat
from lindley.datasets import Dataset
from lindley.execution import Runtime
from lindley.labelling import PicksFile, Selection, origin_of, picks_table
from lindley.selection import (
    METHODS,
    Form,
    Picks,
    Predictions,
    information_gain,
    method_named,
    rank,
)


class Ranking(Selection):
    """A `Selection` made from predictions alone."""

    def __repr__(self) -> str:
        facts = self.summary
        return (
            f"{facts['method']} ranked {len(self.picks):,} of {facts['n_examples']:,} examples, "
            f"from {facts['n_draws']:,} draw(s) over {facts['n_classes']:,} labels."
        )

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(repr(self))}</p>{self.picks._repr_html_()}"


@documents_options
def score(
    predictions: StrPath | ArrayLike,
    *,
    method: str,
    labels: StrPath | ArrayLike | None = None,
    budget: int | None = None,
    form: Form = "probabilities",
    axes: str = "example,draw,label",
    weights: StrPath | ArrayLike | None = None,
    seed: int = 0,
    unit: Unit = "bits",
    out: StrPath | None = None,
    force: bool = False,
    progress: bool = True,
) -> Ranking:
    """Rank examples by what their labels tell about a model's draws (Kirsch & Gal 2021).

    Args:
        predictions: An array, a tensor or an `.npy` file, which is read a few rows at a time. Each
            draw must be one fixed function, such as a member of an ensemble.
        method: `entropy`, `bald`, `powerbald`, `batchbald`, `epig` or `uniform`; with labels,
            `csd` or `batchcsd`.
        labels: Each example's position on the label axis.
        budget: How many examples to pick; by default every one is ranked.
        form: `probabilities`, `log-probabilities` or `logits`.
        axes: The order of the axes; `example,label` is a single draw.
        weights: The probability of each draw. `csd` then gives the information gain too.
        seed: Fixes ties and samples.
        out: A CSV file for the picks.
    """
    scale = per_nat(unit)
    draws = Predictions(_read(predictions), form=form, axes=axes, weights=_read(weights))
    known = None if labels is None else draws.checked_labels(_read(labels))
    dataset = _bare_dataset(draws, known)
    inputs = (predictions, labels, weights)
    file = None if out is None else PicksFile(out, inputs, dataset, force)
    with collect_notices() as notices:
        picks = _rank(
            draws, method, budget, stream(seed, "score"), known, Runtime(progress=progress)
        )
        _refuse_arbitrary_order(method, picks, draws)
        table = picks_table(dataset, picks, unit, origin_of(method), digests=False)
        if method == "csd" and weights is not None:
            gain = scale * information_gain(draws, dataset.labels)[picks.rows]
            table = table.with_columns(information_gain=pl.Series(gain, nan_to_null=True))
    if file is not None:
        file.write(table)
    sizes = {"n_examples": draws.n_examples, "n_draws": draws.n_draws, "n_classes": draws.n_classes}
    return Ranking(table, {"method": method, "seed": seed, **sizes}, unit, notices)


def _rank(
    draws: Predictions,
    method: str,
    budget: int | None,
    rng: np.random.Generator,
    labels: Ints | None,
    runtime: Runtime,
) -> Picks:
    """`rank` behind a bar, which counts a batch method's picks and any other's examples."""
    n_examples = draws.n_examples
    n_picks = max(1, min(budget or n_examples, n_examples))
    with runtime.bar("Scoring", 1) as advance:
        if method in METHODS and not method_named(method).is_joint:
            draws = draws.watched(lambda n_read: advance(n_read / n_examples))
        picks = rank(
            draws,
            method=method,
            budget=budget,
            rng=rng,
            labels=labels,
            on_pick=lambda: advance(1 / n_picks),
        )
        advance(1)  # A batch may be filled up without a search.
    return picks


def _read(source: Any) -> Any:
    is_path = isinstance(source, str | os.PathLike)
    return read_array(Path(source).expanduser()) if is_path else source


def _bare_dataset(draws: Predictions, labels: Ints | None) -> Dataset:
    """Examples that have nothing but a row and perhaps a label."""
    rows = np.arange(draws.n_examples)
    return Dataset(
        name="predictions",
        task="label",
        items=Numbers(rows[:, None]),
        item_rows=rows[:, None],
        labels=np.full(len(rows), UNLABELLED) if labels is None else labels,
        classes=tuple(map(str, range(draws.n_classes))),
        groups=None,
        ids=None,
        train=rows,
        test=rows[:0],
    )


def _refuse_arbitrary_order(method: str, picks: Picks, draws: Predictions) -> None:
    if method_named(method).needs_draws and not np.any(np.abs(picks.scores) > 0):
        raise InputError(
            f"The {draws.n_draws} draw(s) carry no disagreement that {method} could rank by. Give "
            "the predictions of several different models (for MC dropout, with dropout switched "
            "on), or use the method entropy."
        )
