"""The two steps of `certify`, and what they return."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from lindley.core.arrays import Floats
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.origins import Origin
from lindley.labelling._labels import origin_column
from lindley.labelling.certifying._answers import Answers
from lindley.labelling.certifying._bound import RISK, Bound, errors_within
from lindley.labelling.certifying._sample import Sample
from lindley.labelling.certifying._steps import Step, draw_checks

# Until the checks are in, only the model's confidence says how often it errs. That is easily off by
# a factor of two: picks by entropy make a model too modest, and a language model is too sure.
_ERROR_FACTORS = {"expected_blank": 1, "expected_blank_low": 0.5, "expected_blank_high": 2}


class Certification(Step):
    """The rows to check, or the data set once they are checked.

    Attributes:
        table: With a budget, picks to fill in. Otherwise `row, id, label, source` for every row.
        summary: The figures that the result shows, by name.
        warnings: The notices that were raised.
    """

    def __repr__(self) -> str:
        if "n_model" in self.summary:
            return "\n".join(_about_labels(self.summary))
        return "\n".join(self._about_draw(_outlook(self.summary)))


def to_check(answers: Answers, max_error: float, budget: int, seed: int) -> Certification:
    """A random sample of the rows that no person has labelled."""
    predicted = answers.predicted
    if earlier := answers.own_samples:
        raise InputError(
            f"{answers.file_of(earlier[0])} holds checks of these predictions already; to certify "
            "with them, leave out --budget. Every further sample has its own chance of failing "
            "the bound. To draw one anyway, leave out that file now, and add it when you certify."
        )
    open_rows = predicted.with_prediction(answers.unlabelled())
    sample, drawn = draw_checks(predicted, open_rows, budget, seed, max_error)
    bound, summary = _bounded(answers, sample, sample.n_open, sample.size, max_error)
    for name, factor in _ERROR_FACTORS.items():
        summary[name] = _expected_blank(predicted.confidence[open_rows], factor, bound)
    return Certification(drawn.table, {**drawn.summary, **summary})


def certified(answers: Answers, max_error: float, seed: int) -> Certification:
    """Every row with a person's label, or else with the model's if the checks allow it."""
    predicted, labels = answers.predicted, answers.labels
    sample, open_rows = answers.latest_sample(seed)
    if sample.max_error not in (None, str(max_error)):
        notify(
            f"The sample was drawn for --max-error {sample.max_error}. The bound holds for any "
            "value that was chosen without regard to the checks, but not for the best of several."
        )
    # `estimate` also draws rows without a prediction. Without those, the sample is still random.
    checks, open_rows = map(predicted.with_prediction, (sample.rows(open_rows), open_rows))
    # Labels that came after the draw may depend on it, so they must not move the stop.
    order = sample.by_confidence(predicted, open_rows)
    failed = checks[labels.codes[checks] != answers.guesses[checks]]
    bound, summary = _bounded(answers, sample, len(open_rows), len(checks), max_error)
    n_accepted = bound.n_accepted(np.isin(order, failed))

    by_person, by_model = labels.codes != UNLABELLED, np.zeros(len(predicted), dtype=bool)
    by_model[order[:n_accepted]] = True
    by_model &= ~by_person
    names = pl.Series("label", [*labels.dataset.classes, None], pl.String)
    label = names.gather(np.where(by_model, answers.guesses, labels.codes))
    source = pl.Series("source", [None, "person", "model"]).gather(by_person + 2 * by_model)
    # Whatever people add to this table will be on rows that the model's confidence has singled out.
    origins = np.where(by_person, labels.origins, Origin.PICKED)
    origins[checks] = Origin.RANDOM
    table = predicted.described.select(
        "row", "id", label, source, pl.exclude("row", "id"), origin_column(origins)
    )
    table = table if predicted.digests is None else table.with_columns(predicted.digests)
    counts = {
        "n_failed": len(failed),
        "n_model": int(by_model.sum()),
        "n_person": int(by_person.sum()),
        "n_blank": label.null_count(),
    }
    return Certification(table, summary | counts)


def _bounded(
    answers: Answers, sample: Sample, n_open: int, n_checks: int, max_error: float
) -> tuple[Bound, dict[str, Any]]:
    """The bound, and the figures that both steps report. Warns of whatever weakens it."""
    bound = Bound(n_open, errors_within(max_error, len(answers.predicted)), n_checks)
    if bound.tolerance < 0:
        notify(
            f"A sample of {n_checks:,} is too small for --max-error {max_error}: even if the "
            "model passed every check, none of its labels could be accepted. Draw one with a "
            f"--budget of at least {bound.fewest_checks:,}, and better several times that."
        )
    if (n_tries := len({sample, *answers.samples})) > 1:
        notify(
            f"These labels hold the checks of {n_tries - 1} other sample(s). The bound may fail "
            f"with a chance of {RISK:.0%} for each, so if you keep the best of the {n_tries} "
            f"tries, your confidence is only {max(1 - n_tries * RISK, 0):.0%}."
        )
    return bound, {
        "predictions": answers.predicted.name,
        "max_error": max_error,
        "seed": sample.seed,
        "n_rows": len(answers.predicted),
        "n_candidates": n_open,
        "n_checks": n_checks,
        "max_wrong": bound.n_errors,
        "tolerance": bound.tolerance if bound.tolerance >= 0 else None,
    }


def _expected_blank(confidence: Floats, factor: float, bound: Bound) -> int | None:
    """How many rows will be left for people, if the model errs `factor` times as often as it says.

    None if `confidence` does not hold probabilities.
    """
    if not 0 <= confidence.min() < confidence.max() <= 1:
        return None
    checked = bound.n_checks / bound.n_rows
    n_accepted = bound.n_accepted(checked * np.sort(factor * (1 - confidence)).clip(max=1))
    return round((1 - checked) * (bound.n_rows - n_accepted))


def _outlook(facts: Mapping[str, Any]) -> list[str]:
    if facts["tolerance"] is None:
        return ["That is too few to accept any of the model's labels."]
    lines = [
        "The model's labels will be accepted from the surest down, past at most "
        f"{facts['tolerance']:,} failed check(s)."
    ]
    if facts["expected_blank"] is not None:
        lines.append(
            f"That will leave {facts['expected_blank_low']:,} to {facts['expected_blank_high']:,} "
            "more rows for people, if the model errs half to twice as often as its confidence "
            f"says; {facts['expected_blank']:,} if its confidence is right."
        )
    return lines


def _about_labels(facts: Mapping[str, Any]) -> list[str]:
    n_rows, n_model, n_blank = facts["n_rows"], facts["n_model"], facts["n_blank"]
    n_wrong = min(facts["max_wrong"], n_model)
    lines = [
        f"The model failed {facts['n_failed']:,} of {facts['n_checks']:,} random checks.",
        f"Of the {n_rows:,} rows of {facts['predictions']}, the model labels {n_model:,} "
        f"({n_model / n_rows:.1%}), people have labelled {facts['n_person']:,}, and {n_blank:,} "
        "are left for people.",
    ]
    if facts["tolerance"] is None:
        lines.append("The sample is too small to accept any of the model's labels.")
    elif n_model:
        lines.append(
            f"{'Once those are filled in, at' if n_blank else 'At'} most "
            f"{100 * facts['max_error']:g}% of all labels are wrong, with {1 - RISK:.0%} "
            f"confidence, if people's labels are right. That is {n_wrong:,} labels, or "
            f"{n_wrong / n_model:.1%} of the model's."
        )
    return lines
