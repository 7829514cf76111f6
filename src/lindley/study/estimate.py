"""`lindley.estimate`: each class's share and a model's scores, from a few random checks."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from lindley.core.errors import InputError, collect_notices
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.labelling import label_sources
from lindley.labelling.certifying import (
    Estimation,
    estimated,
    read_answers,
    read_predictions,
    to_estimate,
)
from lindley.store import claim, csv_path, write_csv
from lindley.study._checks import require_step, write_rows

_HEADER = "quantity,class,group,estimate,low,high,n_checks,predicted_share\n"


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

    They are each class's or tag's share, and the model's accuracy, precision, recall and F1.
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
    require_step(budget, has_checks=bool(sources) or random)
    if random and budget is not None:
        raise InputError("Give --budget to draw a sample, or --random for your own; not both.")
    with collect_notices() as notices:
        predicted = read_predictions(predictions, to_certify=False)
        # A bad column is refused in the first step, before anybody labels the checks.
        groups = None if by is None else predicted.groups(by)
        answers = read_answers(predicted, sources)
        if budget is None:
            sample = answers.declared_rows() if random else answers.drawn_rows(seed)
            result = estimated(answers, *sample, groups)
        else:
            result = to_estimate(answers, budget, seed)
    inputs = [predictions, *sources]
    if out is not None and budget is not None:
        write_rows(result.table, answers, out, inputs, force=force)
    elif out is not None:
        path = claim(csv_path(out, "The estimates"), inputs, force=force, is_spare=_holds_estimates)
        write_csv(result.table, path, for_spreadsheet=True)
    return replace(result, warnings=notices)


def _holds_estimates(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(_HEADER)) == _HEADER
