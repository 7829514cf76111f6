"""Accepting a model's labels under a bound on the share of wrong ones."""

from lindley.labelling.certifying._answers import Answers, read_answers
from lindley.labelling.certifying._certification import (
    Certification,
    certified,
    to_check,
    with_seal,
)
from lindley.labelling.certifying._predictions import read_predictions

__all__ = [
    "Answers",
    "Certification",
    "certified",
    "read_answers",
    "read_predictions",
    "to_check",
    "with_seal",
]
