"""The two steps of `estimate`, and what they return."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import notify
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import type_of
from lindley.datasets import label_set
from lindley.estimation import CheckedPredictions, Estimates, membership
from lindley.labelling.certifying._answers import Answers
from lindley.labelling.certifying._estimate_text import about_estimates
from lindley.labelling.certifying._steps import Step, draw_checks

_COLUMNS = pl.Schema(
    dict.fromkeys(("quantity", "class", "group"), pl.String)
    | dict.fromkeys(("estimate", "low", "high"), pl.Float64)
    | {"n_checks": pl.Int64, "predicted_share": pl.Float64}
)


class Estimation(Step):
    """The rows to check, or the estimates once they are checked.

    Attributes:
        table: With a budget, picks to fill in. Otherwise `quantity, class, group, estimate, low,
            high` for each figure, with a null `group` for all rows together.
        summary: The figures that the result shows, by name.
        warnings: The notices that were raised.
    """

    def __repr__(self) -> str:
        if "accuracy" in self.summary:
            return "\n".join(about_estimates(self.table, self.summary))
        outlook = (
            f"That gives each share to about ±{100 * self.summary['margin']:.2g} points, or better "
            "if the model is any good."
        )
        return "\n".join(self._about_draw([outlook]))


def to_estimate(answers: Answers, budget: int, seed: int) -> Estimation:
    """A random sample of the rows that no person has labelled, with a prediction or without."""
    sample, drawn = draw_checks(answers.predicted, answers.unlabelled(), budget, seed, None)
    n_checks = sample.size + sum(each.size for each in answers.own_samples)
    # This is twice the standard error of a share of one half, from counting alone.
    margin = math.sqrt((1 - sample.size / sample.n_open) / n_checks)
    return Estimation(drawn.table, {**drawn.summary, "margin": margin})


def estimated(
    answers: Answers, checks: Ints, open_rows: Ints, groups: pl.Series | None = None
) -> Estimation:
    """Every figure for all rows, and then for each value of `groups`."""
    predicted, dataset, labels = answers.predicted, answers.labels.dataset, answers.labels.codes
    is_checked, is_open = (np.isin(np.arange(len(labels)), each) for each in (checks, open_rows))
    is_unlabelled = labels == UNLABELLED
    # People often label from the least sure row upwards, as in an audit. The rows below the first
    # unlabelled one are then all known, so they are counted and not estimated.
    is_covered = predicted.confidence < predicted.confidence[is_unlabelled].min(initial=np.inf)
    rows = CheckedPredictions(
        membership(map(type_of(dataset).parts, dataset.classes), label_set(dataset)),
        answers.guesses,
        predicted.confidence,
        labels,
        is_open & ~is_covered,
        is_checked & ~is_covered,
    )
    if n_unreached := int((is_unlabelled & ~rows.is_candidate).sum()):
        notify(
            f"certify drew no checks from the {n_unreached:,} row(s) without a prediction, so the "
            "intervals allow for any class there. Label those rows to narrow them."
        )
    # A model may have learnt from the labels that came before the draw. An audit's labels have not.
    is_scored = is_open | is_unlabelled | predicted.is_audit
    classes = pl.Series(label_set(dataset), dtype=pl.String)
    parts = [
        _figures(rows[members], is_scored[members], classes).with_columns(
            group=pl.lit(name, pl.String), n_checks=int(is_checked[members].sum())
        )
        for name, members in _members(groups, len(labels))
    ]
    table = pl.concat(parts).select(_COLUMNS.names()).cast(_COLUMNS).fill_nan(None)
    accuracy = table.filter(quantity="accuracy").row(0, named=True)
    summary = {
        "predictions": predicted.name,
        "label_type": predicted.label_type,
        "by": None if groups is None else groups.name,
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


def _members(groups: pl.Series | None, n_rows: int) -> Iterator[tuple[str | None, Ints]]:
    yield None, np.arange(n_rows)
    if groups is not None:
        table = pl.DataFrame({"group": groups}).with_row_index()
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
