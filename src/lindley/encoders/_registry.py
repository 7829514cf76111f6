"""The representations that need no model, by name."""

import re
from pathlib import Path
from typing import get_args

from lindley.core.errors import InputError, unknown_name
from lindley.core.items import Items, Pairs
from lindley.encoders._edges import edges
from lindley.encoders._encoding import Kind, Unfitted, kind_of
from lindley.encoders._random import Random
from lindley.encoders._raw import raw
from lindley.encoders._tfidf import TFIDF
from lindley.encoders._word_vectors import word_vectors

TEXT = "text"
"""A pretrained encoder beside `tfidf`."""

_READS: dict[str, tuple[Kind, ...]] = {
    TEXT: ("texts",),
    "raw": ("numbers", "mixed columns", "images"),
    "random[:DIM]": get_args(Kind),
    "pca:DIM": get_args(Kind),
    "edges": ("numbers", "images"),
    "tfidf": ("words", "texts"),
    "vectors:PATH": ("words", "texts"),
}

FORMS = (*_READS, "FILE.npy[@LAYERS]", "hf:MODEL[@LAYERS][+OPTION]", "onnx:MODEL")
"""Every way to write a representation."""

_DEFAULTS: dict[Kind, str] = {"texts": TEXT}
_SUGGESTIONS: dict[Kind, str] = {
    "numbers": "raw, pca:50 or, for images, edges",
    "mixed columns": "raw, pca:10 or, with a column of text, text",
    "images": "hf:facebook/dinov2-small, edges or raw",
    "texts": "text, tfidf or hf:sentence-transformers/all-mpnet-base-v2",
    "words": "hf:google-bert/bert-base-multilingual-cased, vectors:cc.en.300.bin or random",
}
_WIDTH_OF_BERT, _WIDEST = 768, 65_536


def default_spec(items: Items) -> str:
    """The representation for those who name none."""
    kind: Kind = "texts" if isinstance(items, Pairs) else kind_of(items)
    if kind == "words":
        raise InputError(
            "There is no default representation for words. Name one with --rep, such as "
            f"{_SUGGESTIONS[kind]}."
        )
    return _DEFAULTS.get(kind, "raw")


def built_in(spec: str, items: Items, seed: int) -> Unfitted:
    """What `spec` names, if it suits `items`. `text` and `pca` are composed from these."""
    name, colon, argument = spec.partition(":")
    form = next((form for form in _READS if re.split(r"\W", form)[0] == name), None)
    if form is None:
        if "/" in spec or Path(spec).suffix:
            prefix = "vectors" if Path(spec).is_file() else "hf"
            raise InputError(f"Unknown representation {spec!r}. Did you mean {prefix}:{spec}?")
        raise unknown_name("representation", spec, FORMS)
    if (kind := kind_of(items)) not in _READS[form]:
        raise InputError(
            f"{spec} is for {' or '.join(_READS[form])}, but the data are {kind}. "
            f"Try {_SUGGESTIONS[kind]}."
        )
    if colon and form == name:
        raise InputError(f"The representation {name} takes nothing after a colon.")
    if name == "random":
        random = Random(width_in(spec) if colon else _WIDTH_OF_BERT, seed)
        return Unfitted(lambda *_: random, settings={"seed": seed})
    if name == "vectors":
        return word_vectors(argument)
    return TFIDF if name == "tfidf" else {"raw": raw, "edges": edges}[name](items)


def width_in(spec: str) -> int:
    """The number of features that a spec such as `pca:50` asks for."""
    name, _, width = spec.partition(":")
    if not re.fullmatch(r"[0-9]{1,9}", width) or not 1 <= int(width) <= _WIDEST:
        raise InputError(
            f"{spec!r} needs a width from 1 to {_WIDEST:,} after the colon, as in {name}:50."
        )
    return int(width)
