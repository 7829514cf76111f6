"""Turning numbers, words, texts and images into vectors."""

from lindley.encoders._edges import edges
from lindley.encoders._encoding import Encode, Encoding, count_notices, kind_of
from lindley.encoders._given import as_vectors, call_encoder, read_array
from lindley.encoders._images import byte_images, pixels
from lindley.encoders._numbers import pca, raw
from lindley.encoders._random import random_vectors
from lindley.encoders._tfidf import tfidf
from lindley.encoders._word_vectors import word_vectors

__all__ = [
    "Encode",
    "Encoding",
    "as_vectors",
    "byte_images",
    "call_encoder",
    "count_notices",
    "edges",
    "kind_of",
    "pca",
    "pixels",
    "random_vectors",
    "raw",
    "read_array",
    "tfidf",
    "word_vectors",
]
