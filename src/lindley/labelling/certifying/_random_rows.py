"""The random rows that an estimate rests on: those that we drew, or those declared to be random."""

import numpy as np
import polars as pl
from scipy.stats import ks_2samp

from lindley.core.arrays import Bools, Ints
from lindley.core.errors import InputError, notify
from lindley.core.examples import UNLABELLED
from lindley.core.label_types import type_of
from lindley.core.origins import Origin
from lindley.datasets import label_set
from lindley.estimation import CheckedPredictions, membership
from lindley.labelling.certifying._answers import Answers
from lindley.labelling.certifying._predictions import Predicted

_FALSE_ALARMS = 0.001


def drawn_rows(answers: Answers, seed: int) -> tuple[Ints, Ints]:
    """The checks, and the rows that they were drawn from. A further sample adds to the first."""
    checks: Ints = np.arange(0)
    open_rows: Ints = np.arange(0)
    for sample, own_rows in answers.verified_samples(seed):
        if not np.array_equal(np.union1d(own_rows, checks), open_rows):
            # Other rows were labelled between the two draws, so the earlier checks are just labels.
            checks, open_rows = np.arange(0), own_rows
        checks = np.union1d(checks, sample.rows(own_rows))
    return checks, open_rows


def declared_rows(answers: Answers) -> tuple[Ints, Ints]:
    """The same for a sample that the user vouches for.

    It is the rows whose origin is recorded as random. If there are none, it is those of unknown
    origin in the files, or else the labels in the predictions' own data.
    """
    predicted, labels = answers.predicted, answers.labels
    is_in_data = predicted.given.is_not_null().to_numpy()
    is_in_files = labels.asked & ~is_in_data
    choices = (
        is_in_files & (labels.origins == Origin.RANDOM),
        is_in_files & (labels.origins == Origin.UNKNOWN),
        is_in_data & (not is_in_files.any() and not predicted.is_audit),
    )
    is_checked = next((each for each in choices if each.any()), None)
    if is_checked is None:
        raise InputError(
            "--random needs labels on random rows, but there are none, or their `origin` says "
            "that they were picked or reviewed. Draw a sample with --budget."
        )
    checks = np.flatnonzero(is_checked)
    answers.require_labels(checks, "The sample")
    is_unlabelled = labels.codes == UNLABELLED
    _notice_if_unlike(predicted, is_checked, is_unlabelled)
    return checks, np.flatnonzero(is_checked | is_unlabelled)


def checked_predictions(answers: Answers, checks: Ints, open_rows: Ints) -> CheckedPredictions:
    """All that is known of the rows, for the mathematics."""
    predicted, labels = answers.predicted, answers.labels.codes
    # People work up from the least sure row, as in an audit. What they have covered without a gap
    # needs no estimate, whenever they did it.
    is_covered = predicted.confidence < predicted.confidence[labels == UNLABELLED].min(
        initial=np.inf
    )
    is_candidate = np.isin(np.arange(len(labels)), open_rows) & ~is_covered
    is_checked = np.isin(np.arange(len(labels)), checks) & is_candidate
    dataset = answers.labels.dataset
    members = membership(map(type_of(dataset).parts, dataset.classes), label_set(dataset))
    return CheckedPredictions(
        members, predicted.labels, predicted.confidence, labels, is_candidate, is_checked
    )


def _notice_if_unlike(predicted: Predicted, is_checked: Bools, is_other: Bools) -> None:
    """A model is surer of the rows that it has learnt from, and a file may be sorted by class."""
    if not is_other.any():
        return
    for name, values in (("confidence", predicted.confidence), ("classes", predicted.labels)):
        ranks = pl.Series(values).rank("dense").to_numpy()
        if ks_2samp(ranks[is_checked], ranks[is_other], method="asymp").pvalue < _FALSE_ALARMS:
            notify(
                f"The sample differs from the other rows in the model's {name}, far more than a "
                "random one would. If it was not drawn at random, or the model has learnt from "
                "it, these figures are wrong; draw a sample with --budget."
            )
            return
