"""Hugging Face models as encoders. Importing this loads none of the libraries that run them."""

from lindley.encoders.huggingface._checkpoint import DEFAULT, Checkpoint, locate
from lindley.encoders.huggingface._default import (
    DEFAULT_SPEC,
    default_knows_language,
    download_default,
)
from lindley.encoders.huggingface._encoder import Encoder, load_encoder, load_language_model
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._spec import PREFIXES, Spec, parse_spec

__all__ = [
    "DEFAULT",
    "DEFAULT_SPEC",
    "PREFIXES",
    "Checkpoint",
    "Encoder",
    "Settings",
    "Spec",
    "default_knows_language",
    "download_default",
    "load_encoder",
    "load_language_model",
    "locate",
    "parse_spec",
]
