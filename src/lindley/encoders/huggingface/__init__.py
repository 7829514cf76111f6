"""Hugging Face models as encoders. Importing this loads none of the libraries that run them."""

from lindley.encoders.huggingface._checkpoint import Checkpoint, locate
from lindley.encoders.huggingface._default import DEFAULT_SPEC, default_knows_language, has_default
from lindley.encoders.huggingface._encoder import Encoder, load_encoder, load_language_model
from lindley.encoders.huggingface._settings import PREFIXES, Settings, Spec, parse_spec

__all__ = [
    "DEFAULT_SPEC",
    "PREFIXES",
    "Checkpoint",
    "Encoder",
    "Settings",
    "Spec",
    "default_knows_language",
    "has_default",
    "load_encoder",
    "load_language_model",
    "locate",
    "parse_spec",
]
