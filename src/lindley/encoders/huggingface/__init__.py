"""Hugging Face models as encoders. Importing this loads neither torch nor transformers."""

from lindley.encoders.huggingface._checkpoint import Checkpoint, locate
from lindley.encoders.huggingface._encoder import Encoder, load_encoder
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._spec import Spec, parse_spec

__all__ = ["Checkpoint", "Encoder", "Settings", "Spec", "load_encoder", "locate", "parse_spec"]
