"""Accepting a model's labels under a bound on the share of wrong ones."""

from lindley.labelling.certifying._certification import Certification, certified, to_check
from lindley.labelling.certifying._file import write_certification
from lindley.labelling.certifying._predictions import read_predictions

__all__ = ["Certification", "certified", "read_predictions", "to_check", "write_certification"]
