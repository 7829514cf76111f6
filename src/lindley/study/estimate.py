"""`lindley.estimate`: each class's share and a model's scores, from a few random checks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lindley.core.errors import InputError, collect_notices
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.labelling import PicksFile, label_sources
from lindley.labelling.certifying import (
    ESTIMATE_COLUMNS,
    Estimation,
    declared_rows,
    drawn_rows,
    estimated,
    group_column,
    read_answers,
    read_predictions_or_audit,
    to_estimate,
    with_seal,
)
from lindley.selection import check_budget
from lindley.store import claim, csv_path, write_csv


@documents_options
def estimate(
    predictions: Any,
    *,
    budget: int | None = None,
    labels: Any = None,
    random: bool = False,
    by: str | None = None,
    out: StrPath | None = None,
    seed: int = 0,
    force: bool = False,
) -> Estimation:
    """With `budget`, random rows for a person to check; with those checks, the estimates.

    They are each class's share of the rows, and the model's accuracy, precision, recall and F1.
    Their 95% intervals rest on the checks alone: a better model only makes them narrower.

    Args:
        predictions: A file or a data frame with `predicted` and perhaps `confidence`, from any
            model. Or the table of an audit, to measure how many of its labels are wrong.
        budget: How many rows to check; after earlier checks, how many more.
        labels: Files or data frames of people's labels, oldest first. With `budget`, those given
            so far, whose rows need no check. Without it, the same and then the filled-in checks,
            from `estimate` or `certify`.
        random: The labels are a random sample that was drawn elsewhere, and that the model has not
            learnt from. Lines whose `origin` is `picked` or `review` are no part of it.
        by: A column of `predictions`. The figures are also given for each of its values.
        out: A CSV file for the table.
        seed: Fixes the sample. The checks record it.
    """
    sources = label_sources(labels)
    if budget is not None:
        check_budget(budget)
        if random:
            raise InputError("Give --budget to draw a sample, or --random for your own; not both.")
    elif not sources and not random:
        raise InputError(
            "Give --budget to draw the rows to check, and then --labels with those rows filled in."
        )
    with collect_notices() as notices:
        predicted = read_predictions_or_audit(predictions)
        if by is not None:
            group_column(predicted, by)  # It is refused before anybody labels the checks.
        answers = read_answers(predicted, sources, as_checks=budget is None and not random)
        if budget is None:
            sample = declared_rows(answers) if random else drawn_rows(answers, seed)
            result = estimated(answers, *sample, by)
        else:
            result = to_estimate(answers, budget, seed)
    inputs = [predictions, *sources]
    if out is not None and budget is not None:
        PicksFile(out, inputs, answers.labels.dataset, force).write(with_seal(result.table))
    elif out is not None:
        path = claim(csv_path(out, "The estimates"), inputs, force=force, is_spare=_holds_estimates)
        write_csv(result.table, path, for_spreadsheet=True)
    return replace(result, warnings=notices)


def _holds_estimates(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = ",".join(ESTIMATE_COLUMNS) + "\n"
        return file.read(len(header)) == header
