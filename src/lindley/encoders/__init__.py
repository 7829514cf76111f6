"""Turning numbers, words, texts and images into vectors."""

from lindley.encoders._composed import (
    Beside,
    Paired,
    Projection,
    compared,
    principal_axes,
    projected,
    text_and_rest,
    texts_of_pairs,
)
from lindley.encoders._encoding import Encoding, Notices, Rescaling, Transform, Unfitted, kind_of
from lindley.encoders._given import UserFunction, as_ndarray, as_vectors, take_rows
from lindley.encoders._images import Pixels, are_pictures, in_colour, pictures_of
from lindley.encoders._layer_choice import check_layers, choose_layers
from lindley.encoders._pretrained import Passages, Pretrained
from lindley.encoders._raw import Flat
from lindley.encoders._registry import FORMS, TEXT, built_in, default_spec, width_in
from lindley.encoders._tfidf import LatentTerms
from lindley.encoders._word_vectors import WordLookup
from lindley.encoders.huggingface import Checkpoint

__all__ = [
    "FORMS",
    "TEXT",
    "Beside",
    "Checkpoint",
    "Encoding",
    "Flat",
    "LatentTerms",
    "Notices",
    "Paired",
    "Passages",
    "Pixels",
    "Pretrained",
    "Projection",
    "Rescaling",
    "Transform",
    "Unfitted",
    "UserFunction",
    "WordLookup",
    "are_pictures",
    "as_ndarray",
    "as_vectors",
    "built_in",
    "check_layers",
    "choose_layers",
    "compared",
    "default_spec",
    "in_colour",
    "kind_of",
    "pictures_of",
    "principal_axes",
    "projected",
    "take_rows",
    "text_and_rest",
    "texts_of_pairs",
    "width_in",
]
