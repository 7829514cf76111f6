"""The representations that need no model, by name."""

from pathlib import Path

from lindley.core.errors import InputError, unknown_name
from lindley.core.items import Items, Pairs
from lindley.encoders._built_in import BuiltIn
from lindley.encoders._edges import Edges
from lindley.encoders._encoding import Kind, kind_of
from lindley.encoders._pca import PCA
from lindley.encoders._random import Random
from lindley.encoders._raw import Raw
from lindley.encoders._tfidf import Tfidf
from lindley.encoders._word_vectors import WordVectors

_ALL: tuple[type[BuiltIn], ...] = (Raw, Random, PCA, Edges, Tfidf, WordVectors)

TEXT = "text"
"""A pretrained encoder beside `tfidf`."""

FORMS = (
    TEXT,
    *(each.form for each in _ALL),
    "FILE.npy[@LAYERS]",
    "hf:MODEL[@LAYERS][+OPTION]",
    "onnx:MODEL",
)
"""Every way to write a representation."""

_BY_NAME = {each.form.partition(":")[0].rstrip("["): each for each in _ALL}
_DEFAULTS: dict[Kind, str] = {
    "numbers": "raw",
    "mixed columns": "raw",
    "images": "raw",
    "texts": TEXT,
}
_SUGGESTIONS: dict[Kind, str] = {
    "numbers": "raw, pca:50 or, for images, edges",
    "mixed columns": "raw, pca:10 or, with a column of text, text",
    "images": "hf:facebook/dinov2-small, edges or raw",
    "texts": "text, tfidf or hf:sentence-transformers/all-mpnet-base-v2",
    "words": "hf:google-bert/bert-base-multilingual-cased, vectors:cc.en.300.bin or random",
}


def default_spec(items: Items) -> str:
    """The representation for those who name none."""
    kind: Kind = "texts" if isinstance(items, Pairs) else kind_of(items)
    if kind not in _DEFAULTS:
        raise InputError(
            f"There is no default representation for {kind}. Name one with --rep, such as "
            f"{_SUGGESTIONS[kind]}."
        )
    return _DEFAULTS[kind]


def built_in(spec: str, items: Items, seed: int) -> BuiltIn:
    """The settings that `spec` names, after checking that they suit `items`."""
    name, colon, argument = spec.partition(":")
    if name not in _BY_NAME and spec != TEXT:
        if "/" in spec or Path(spec).suffix:
            prefix = "vectors" if Path(spec).is_file() else "hf"
            raise InputError(f"Unknown representation {spec!r}. Did you mean {prefix}:{spec}?")
        raise unknown_name("representation", spec, FORMS)
    reads = ("texts",) if spec == TEXT else _BY_NAME[name].reads
    if (kind := kind_of(items)) not in reads:
        raise InputError(
            f"{spec} is for {' or '.join(reads)}, but the data are {kind}. "
            f"Try {_SUGGESTIONS[kind]}."
        )
    return _BY_NAME[name].parse(argument if colon else None, seed)
