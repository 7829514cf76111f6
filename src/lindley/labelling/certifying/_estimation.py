"""The two steps of `estimate`, and what they return."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.datasets import find_column, folded, label_set
from lindley.estimation import CheckedPredictions, Estimates
from lindley.labelling.certifying._answers import Answers
from lindley.labelling.certifying._checks import about_hidden, draw_checks
from lindley.labelling.certifying._estimate_text import about_estimates
from lindley.labelling.certifying._predictions import Predicted
from lindley.labelling.certifying._random_rows import checked_predictions

ESTIMATE_COLUMNS = pl.Schema(
    dict.fromkeys(("quantity", "class", "group"), pl.String)
    | dict.fromkeys(("estimate", "low", "high"), pl.Float64)
    | {"n_checks": pl.Int64, "predicted_share": pl.Float64}
)

_MOST_GROUPS = 1000
_BLANK_GROUP = "(blank)"


@dataclass(frozen=True, eq=False)
class Estimation:
    """The rows to check, or the estimates once they are checked.

    Attributes:
        table: With a budget, picks to fill in. Otherwise `quantity, class, group, estimate, low,
            high` for each figure, with a null `group` for all rows together.
        summary: The figures that the result shows, by name.
        warnings: The notices that were raised.
    """

    table: pl.DataFrame
    summary: Mapping[str, Any]
    warnings: Sequence[str] = ()

    def __repr__(self) -> str:
        facts = self.summary
        if "accuracy" in facts:
            return "\n".join(about_estimates(self.table, facts))
        drawn = (
            f"Drew {facts['n_checks']:,} of {facts['n_candidates']:,} rows of "
            f"{facts['predictions']} at random, for a person to check.\n"
            f"That gives each share to about ±{100 * facts['margin']:.2g} points, or better if the "
            "model is any good."
        )
        return "\n".join([drawn, *about_hidden(facts["hidden"])])


def to_estimate(answers: Answers, budget: int, seed: int) -> Estimation:
    """A random sample of the rows that no person has labelled, with a prediction or without."""
    predicted = answers.predicted
    sample, table = draw_checks(predicted, answers.unlabelled(answers.files), budget, seed, None)
    n_checks = sample.size + sum(each.size for each in answers.samples if each.is_of(predicted))
    summary = {
        "predictions": predicted.name,
        "seed": sample.seed,
        "n_rows": len(predicted),
        "n_candidates": sample.n_open,
        "n_checks": sample.size,
        # Twice the standard error of a share of one half, from counting alone.
        "margin": math.sqrt((1 - sample.size / sample.n_open) / n_checks),
        "hidden": list(predicted.hidden),
    }
    return Estimation(table, summary)


def estimated(answers: Answers, checks: Ints, open_rows: Ints, by: str | None) -> Estimation:
    """Every figure for all rows, and then for each value of the column `by`."""
    predicted, rows = answers.predicted, checked_predictions(answers, checks, open_rows)
    is_unlabelled = rows.labels == UNLABELLED
    if n_unreached := int((is_unlabelled & ~rows.is_candidate).sum()):
        notify(
            f"certify drew no checks from the {n_unreached:,} row(s) without a prediction, so the "
            "intervals allow for any class there. Label those rows to narrow them."
        )
    # A model may have learnt from the labels that came before the draw. An audit's labels have not.
    is_scored = np.isin(np.arange(len(predicted)), open_rows) | is_unlabelled | predicted.is_audit
    classes = pl.Series(label_set(answers.labels.dataset), dtype=pl.String)
    is_checked = np.isin(np.arange(len(predicted)), checks)
    parts = [
        _figures(rows[members], is_scored[members], classes).with_columns(
            group=pl.lit(name, pl.String), n_checks=int(is_checked[members].sum())
        )
        for name, members in _groups(predicted, by)
    ]
    table = pl.concat(parts).select(ESTIMATE_COLUMNS.names()).cast(ESTIMATE_COLUMNS).fill_nan(None)
    accuracy = table.filter(quantity="accuracy").row(0, named=True)
    summary = {
        "predictions": predicted.name,
        "label_type": predicted.label_type,
        "by": by,
        "n_rows": len(predicted),
        "n_scored": int(is_scored.sum()),
        "n_checks": len(checks),
        "n_failed": int((rows.labels != rows.predicted)[checks].sum()),
        "accuracy": accuracy["estimate"],
        "accuracy_low": accuracy["low"],
        "accuracy_high": accuracy["high"],
    }
    if predicted.is_audit:
        summary |= {
            "wrong_share": None if accuracy["estimate"] is None else 1 - accuracy["estimate"],
            "wrong_low": 1 - accuracy["high"],
            "wrong_high": 1 - accuracy["low"],
        }
    return Estimation(table, summary)


def group_column(predicted: Predicted, by: str) -> pl.Series:
    """Each row's group. `predict` puts `data_` before a column that is named like one of ours."""
    columns = predicted.table.columns
    name = f"data_{by}" if folded(f"data_{by}") in map(folded, columns) else by
    groups = predicted.table[find_column(name, columns)].fill_null(_BLANK_GROUP)
    if groups.n_unique() > _MOST_GROUPS:
        raise InputError(
            f"--by {by} makes {groups.n_unique():,} groups, and the most is {_MOST_GROUPS:,}. Each "
            "needs a few dozen checks, so give a column with fewer values."
        )
    return groups


def _groups(predicted: Predicted, by: str | None) -> Iterator[tuple[str | None, Ints]]:
    yield None, np.arange(len(predicted))
    if by is not None:
        table = pl.DataFrame({"group": group_column(predicted, by)}).with_row_index()
        for name, members in table.group_by("group").agg("index").sort("group").iter_rows():
            yield name, np.array(members)


def _figures(rows: CheckedPredictions, is_scored: Bools, classes: pl.Series) -> pl.DataFrame:
    """The shares among `rows`, and the model's scores on those of them that are scored."""

    def lines(quantity: str, found: Estimates, names: pl.Series = classes) -> pl.DataFrame:
        return pl.DataFrame({"quantity": quantity, "class": names, **found._asdict()})

    scored = rows[is_scored]
    parts = [
        lines("share", rows.shares()).with_columns(
            predicted_share=rows.n_predicted / len(is_scored)
        ),
        lines("accuracy", scored.accuracy(), classes.clear(1)),
        lines("precision", scored.precision()),
        lines("recall", scored.recall()),
        lines("f1", scored.f1()),
    ]
    return pl.concat(parts, how="diagonal")
