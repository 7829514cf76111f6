"""Random checks of a model's labels: to accept them under a bound, or to estimate from them."""

from lindley.labelling.certifying._answers import Answers, read_answers
from lindley.labelling.certifying._certification import Certification, certified, to_check
from lindley.labelling.certifying._checks import with_seal
from lindley.labelling.certifying._estimation import (
    ESTIMATE_COLUMNS,
    Estimation,
    estimated,
    group_column,
    to_estimate,
)
from lindley.labelling.certifying._predictions import read_predictions, read_predictions_or_audit
from lindley.labelling.certifying._random_rows import declared_rows, drawn_rows

__all__ = [
    "ESTIMATE_COLUMNS",
    "Answers",
    "Certification",
    "Estimation",
    "certified",
    "declared_rows",
    "drawn_rows",
    "estimated",
    "group_column",
    "read_answers",
    "read_predictions",
    "read_predictions_or_audit",
    "to_check",
    "to_estimate",
    "with_seal",
]
