"""`lindley.certify`: which of a model's labels can be accepted without a person."""

from dataclasses import replace
from numbers import Real
from typing import Any

from lindley.core.errors import InputError, collect_notices
from lindley.core.files import StrPath
from lindley.core.options import documents_options
from lindley.labelling import label_sources
from lindley.labelling.certifying import (
    Certification,
    certified,
    read_answers,
    read_predictions,
    to_check,
)
from lindley.study._checks import require_step, write_rows


@documents_options
def certify(
    predictions: Any,
    *,
    max_error: float,
    budget: int | None = None,
    labels: Any = None,
    out: StrPath | None = None,
    seed: int = 0,
    force: bool = False,
) -> Certification:
    """With `budget`, random rows for a person to check; with those checks, the labelled data set.

    The data set has the model's labels wherever they can be accepted. Once people fill in the rest,
    at most `max_error` of all labels are wrong, with 95% confidence, however poor the model is.

    Args:
        predictions: A file or a data frame with `predicted` and `confidence`, from any model.
        max_error: The share of all labels that may be wrong, such as 0.05.
        budget: How many rows to check.
        labels: Files or data frames of people's labels, oldest first. With `budget`, those given
            so far, whose rows need no check. Without it, the same and then the filled-in checks.
        out: A CSV file for the table.
        seed: Fixes the sample. The checks record it.
    """
    sources = label_sources(labels)
    if not isinstance(max_error, Real) or not 0 < max_error < 1:
        raise InputError(f"--max-error is {max_error!r}; give a share between 0 and 1, as in 0.05.")
    require_step(budget, has_checks=bool(sources))
    with collect_notices() as notices:
        answers = read_answers(read_predictions(predictions), sources)
        if budget is None:
            result = certified(answers, max_error, seed)
        else:
            result = to_check(answers, max_error, budget, seed)
    if out is not None:
        write_rows(result.table, answers, out, [predictions, *sources], force=force)
    return replace(result, warnings=notices)
