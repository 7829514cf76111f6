"""Which labels are wrong: left-out predictions, a noise model, and a verdict on each label."""

from lindley.selection.auditing._agreement import agreement, krippendorff_alpha
from lindley.selection.auditing._judging import verdicts_of
from lindley.selection.auditing._left_out import blocks_of, folds_of
from lindley.selection.auditing._noise import true_classes
from lindley.selection.auditing._verdicts import FLAGGED_ABOVE, Verdicts, judge_classes

__all__ = [
    "FLAGGED_ABOVE",
    "Verdicts",
    "agreement",
    "blocks_of",
    "folds_of",
    "judge_classes",
    "krippendorff_alpha",
    "true_classes",
    "verdicts_of",
]
