"""Fitted models: predicting with them, and their files."""

from lindley.models._estimate import (
    ESTIMATE_FIGURES,
    basis_sentence,
    calibrated,
    estimate_sentences,
    on_random_rows,
    quality_sentences,
    suspect_sentences,
    why_not,
)
from lindley.models._findings import figures_on_test
from lindley.models._importances import column_names
from lindley.models._model import (
    Model,
    answer_columns,
    claim_model,
    importances_on,
    load_model,
    on_device,
    predictions_of,
    read_for,
    require_plain,
)
from lindley.models._novelty import Novelty, doubt, novelty_sentence

__all__ = [
    "ESTIMATE_FIGURES",
    "Model",
    "Novelty",
    "answer_columns",
    "basis_sentence",
    "calibrated",
    "claim_model",
    "column_names",
    "doubt",
    "estimate_sentences",
    "figures_on_test",
    "importances_on",
    "load_model",
    "novelty_sentence",
    "on_device",
    "on_random_rows",
    "predictions_of",
    "quality_sentences",
    "read_for",
    "require_plain",
    "suspect_sentences",
    "why_not",
]
