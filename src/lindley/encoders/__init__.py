"""Turning numbers, words, texts and images into vectors."""

from lindley.encoders._beside import Beside, side_by_side, text_and_rest
from lindley.encoders._encoding import Encoding, Rescaling, Transform, count_notices, kind_of
from lindley.encoders._given import UserFunction, as_ndarray, as_vectors, call_encoder, take_rows
from lindley.encoders._images import Pixels
from lindley.encoders._layer_choice import check_layers, choose_layers
from lindley.encoders._pairs import Paired, compared, of_pairs, texts_of_pairs
from lindley.encoders._passages import Passages
from lindley.encoders._pca import PCA, Projection, projected
from lindley.encoders._pretrained import Pretrained
from lindley.encoders._previews import are_pictures, in_colour, pictures_of
from lindley.encoders._raw import Flat
from lindley.encoders._registry import FORMS, TEXT, built_in, default_spec
from lindley.encoders._tfidf import LatentTerms
from lindley.encoders._word_vectors import WordLookup
from lindley.encoders.huggingface import Checkpoint

__all__ = [
    "FORMS",
    "PCA",
    "TEXT",
    "Beside",
    "Checkpoint",
    "Encoding",
    "Flat",
    "LatentTerms",
    "Paired",
    "Passages",
    "Pixels",
    "Pretrained",
    "Projection",
    "Rescaling",
    "Transform",
    "UserFunction",
    "WordLookup",
    "are_pictures",
    "as_ndarray",
    "as_vectors",
    "built_in",
    "call_encoder",
    "check_layers",
    "choose_layers",
    "compared",
    "count_notices",
    "default_spec",
    "in_colour",
    "kind_of",
    "of_pairs",
    "pictures_of",
    "projected",
    "side_by_side",
    "take_rows",
    "text_and_rest",
    "texts_of_pairs",
]
