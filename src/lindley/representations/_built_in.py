"""The representations that need no model: their specs, keys and provenance."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lindley import encoders
from lindley.core.arrays import Ints
from lindley.core.digests import digest, file_digest
from lindley.core.errors import InputError, unknown_name
from lindley.core.items import ImageFiles, Numbers, Sentences, Texts
from lindley.datasets import Dataset
from lindley.execution import code_digest
from lindley.representations._representation import (
    Cached,
    Computed,
    Notifier,
    Representation,
    VectorSource,
)

_FORMS = ("raw", "random", "pca:DIM", "edges", "tfidf", "vectors:PATH", "FILE.npy", "hf:MODEL")
_RANDOM_WIDTH = 768
_WIDEST = 65_536
_DEFAULTS = {"numbers": "raw", "images": "raw", "texts": "tfidf"}
_SUGGESTIONS = {
    "numbers": "raw, pca:50 or, for images, edges",
    "images": "hf:facebook/dinov2-small, edges or raw",
    "texts": "tfidf or hf:sentence-transformers/all-MiniLM-L6-v2",
    "words": "hf:google-bert/bert-base-multilingual-cased, vectors:cc.en.300.bin or random",
}


def default_spec(dataset: Dataset) -> str:
    """The representation for those who name none."""
    kind = encoders.kind_of(dataset.items)
    if kind not in _DEFAULTS:
        raise InputError(
            f"There is no default representation for {kind}. Name one with --rep, such as "
            f"{_SUGGESTIONS[kind]}."
        )
    return _DEFAULTS[kind]


@dataclass(frozen=True)
class BuiltIn:
    """A request for one of the representations that need no model."""

    dataset: Dataset
    spec: str
    name: str
    fit_on: Ints
    seed: int

    def representation(self) -> Representation:
        """What was asked for, after checking that it suits the data."""
        method, colon, argument = self.spec.partition(":")
        if method == "random":
            return self._random(self._width(argument) if colon else _RANDOM_WIDTH)
        if method == "pca":
            return self._pca(self._width(argument))
        if method == "vectors":
            return self._word_vectors(Path(argument).expanduser())
        plain = {"raw": self._raw, "edges": self._edges, "tfidf": self._tfidf}
        if self.spec in plain:
            return plain[self.spec]()
        if "/" in self.spec or Path(self.spec).suffix:
            prefix = "vectors" if Path(self.spec).is_file() else "hf"
            raise InputError(
                f"Unknown representation {self.spec!r}. Did you mean {prefix}:{self.spec}?"
            )
        raise unknown_name("representation", self.spec, _FORMS)

    def _raw(self) -> Representation:
        items = self._numeric()
        source = Computed(lambda: encoders.raw(items, self._fit_rows))
        if isinstance(items, ImageFiles):
            return self._made(source, fitted=["image size"])
        return self._made(source, fitted=["mean and deviation of columns"] if items.columns else [])

    def _edges(self) -> Representation:
        items = self._numeric()
        source = Computed(lambda: encoders.edges(items, self._fit_rows))
        return self._made(source, fitted=["image size"] if isinstance(items, ImageFiles) else [])

    def _pca(self, width: int) -> Representation:
        textual = isinstance(self.dataset.items, Sentences | Texts)
        base = self._tfidf() if textual else self._raw()
        source = Computed(lambda: encoders.pca(base.source.vectors, self._fit_rows, width))
        return self._made(source, fitted=[*base.provenance["fitted"], "principal axes"])

    def _random(self, width: int) -> Representation:
        source = Computed(lambda: encoders.random_vectors(self.dataset.items, width, self.seed))
        return self._made(source, seed=self.seed)

    def _tfidf(self) -> Representation:
        items = self._textual()
        return self._made(
            lambda: encoders.tfidf(items, self._fit_rows),
            fitted=["terms", "inverse document frequencies", "singular vectors"],
            spec="tfidf",
        )

    def _word_vectors(self, path: Path) -> Representation:
        items = self._textual()
        if not path.is_file():
            raise InputError(
                f"{self.spec} names no file. Write vectors:PATH, with the path of a fastText, "
                "GloVe or word2vec file."
            )
        return self._made(
            lambda: encoders.word_vectors(items, path), spec="vectors", sha256=file_digest(path)
        )

    def _made(
        self,
        source: VectorSource | Callable[[], encoders.Encoding],
        fitted: Sequence[str] = (),
        **settings: object,
    ) -> Representation:
        """The representation of a source, or of a slow encoding that is then cached."""
        items, rows = self.dataset.items, self.dataset.item_rows
        provenance = {"spec": self.spec, "fitted": list(fitted), **settings}
        if fitted:
            provenance["fitted_on"] = {
                "rows": len(self._fit_rows),
                "digest": digest(self._fit_rows),
            }
        key = digest(items.digest, provenance, code_digest("encoders"))
        if callable(source):
            description = f"{provenance['spec']} of {self.dataset.name}"
            source = Cached(source, key, description, Notifier(self.name, len(items)))
        return Representation(self.name, digest(key, rows), provenance, source, rows)

    @cached_property
    def _fit_rows(self) -> Ints:
        if not len(self.fit_on):
            raise InputError(f"{self.spec} is fitted on the training rows, and there are none.")
        return np.unique(self.dataset.item_rows[self.fit_on]).astype(np.int64)

    def _width(self, text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= _WIDEST:
            raise InputError(
                f"{self.spec!r} needs a width from 1 to {_WIDEST:,} after the colon, as in "
                f"{self.spec.partition(':')[0]}:50."
            )
        return int(text)

    def _numeric(self) -> Numbers | ImageFiles:
        if not isinstance(self.dataset.items, Numbers | ImageFiles):
            raise self._wrong_kind("numbers or images")
        return self.dataset.items

    def _textual(self) -> Sentences | Texts:
        if not isinstance(self.dataset.items, Sentences | Texts):
            raise self._wrong_kind("words or texts")
        return self.dataset.items

    def _wrong_kind(self, expected: str) -> InputError:
        kind = encoders.kind_of(self.dataset.items)
        return InputError(
            f"{self.spec} is for {expected}, but the data are {kind}. Try {_SUGGESTIONS[kind]}."
        )
