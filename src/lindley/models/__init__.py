"""Fitted models: predicting with them, and their files."""

from lindley.models._estimate import (
    ESTIMATE_FIGURES,
    basis_sentence,
    calibrated,
    estimate_sentences,
    suspect_sentences,
    why_not,
)
from lindley.models._findings import figures_on_test
from lindley.models._model import (
    Model,
    claim_model,
    label_type_of,
    load_model,
    on_device,
    predicted_by,
    predictions_of,
    read_for,
    require_plain,
)

__all__ = [
    "ESTIMATE_FIGURES",
    "Model",
    "basis_sentence",
    "calibrated",
    "claim_model",
    "estimate_sentences",
    "figures_on_test",
    "label_type_of",
    "load_model",
    "on_device",
    "predicted_by",
    "predictions_of",
    "read_for",
    "require_plain",
    "suspect_sentences",
    "why_not",
]
