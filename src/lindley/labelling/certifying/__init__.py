"""Random checks of a model's labels: to accept them under a bound, or to estimate from them."""

from lindley.labelling.certifying._answers import Answers, read_answers
from lindley.labelling.certifying._certification import Certification, certified, to_check
from lindley.labelling.certifying._estimation import Estimation, estimated, to_estimate
from lindley.labelling.certifying._predictions import read_predictions

__all__ = [
    "Answers",
    "Certification",
    "Estimation",
    "certified",
    "estimated",
    "read_answers",
    "read_predictions",
    "to_check",
    "to_estimate",
]
