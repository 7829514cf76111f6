"""From the specs that users write to representations."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley import encoders
from lindley.core.arrays import Ints
from lindley.core.digests import digest, file_digest
from lindley.core.errors import InputError, unknown_name
from lindley.core.files import StrPath
from lindley.core.items import ImageFiles, Numbers, Sentences, Texts
from lindley.datasets import Dataset
from lindley.study._extraction import represent_by_model
from lindley.study._given import represent_given
from lindley.study._provenance import code_digest
from lindley.study._representation import Cached, Computed, Notifier, Representation, Source

__all__ = [
    "Representation",
    "RepresentationSpec",
    "RepresentationSpecs",
    "represent",
    "represent_all",
    "represent_one",
]

RepresentationSpec: TypeAlias = StrPath | NDArray[Any] | Callable[[Any], Any] | None
"""A spec such as `pca:50`, an array or its file, a function, or None for the data's default."""

RepresentationSpecs: TypeAlias = (
    RepresentationSpec | Sequence[RepresentationSpec] | Mapping[str, RepresentationSpec]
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


def represent(
    dataset: Dataset,
    spec: RepresentationSpec,
    *,
    fit_on: Ints,
    seed: int,
    device: str | None = None,
    progress: bool = True,
    name: str | None = None,
) -> list[Representation]:
    """The representations that `spec` stands for: one, or one for each layer that it names.

    Label-free steps are fitted on the examples `fit_on` alone. No vector is computed yet, except
    by a function, since nothing but its result says what it does.
    """
    spec = _default(dataset) if spec is None else spec
    if isinstance(spec, str) and spec.startswith("hf:"):
        return represent_by_model(dataset, spec, name, seed=seed, device=device, progress=progress)
    if not isinstance(spec, str) or _names_array_file(spec):
        return [represent_given(dataset, spec, name)]
    return [_BuiltIn(dataset, spec, name or spec, fit_on, seed).representation()]


def represent_one(
    dataset: Dataset,
    spec: RepresentationSpec,
    *,
    fit_on: Ints,
    seed: int,
    device: str | None = None,
    progress: bool = True,
) -> Representation:
    """`represent`, for commands that work with a single representation."""
    found = represent(dataset, spec, fit_on=fit_on, seed=seed, device=device, progress=progress)
    if len(found) > 1:
        raise InputError(
            f"{spec} names {len(found)} layers, but this command takes one, such as "
            f"{found[-1].name}. To compare layers, use probe."
        )
    return found[0]


def represent_all(
    dataset: Dataset,
    specs: RepresentationSpecs,
    *,
    fit_on: Ints,
    seed: int,
    device: str | None = None,
    progress: bool = True,
) -> list[Representation]:
    """Uniquely named representations from one spec, a list, or a mapping from names to specs.

    One that is asked for twice is kept once. Different ones of the same name are numbered.
    """
    named: list[tuple[str | None, RepresentationSpec]]
    if isinstance(specs, Mapping):
        named = [(str(name), spec) for name, spec in specs.items()]
    elif isinstance(specs, Sequence) and not isinstance(specs, str):
        named = [(None, spec) for spec in specs]
    else:
        named = [(None, specs)]
    unique: dict[str, Representation] = {}
    for name, spec in named or [(None, None)]:
        for each in represent(
            dataset, spec, fit_on=fit_on, seed=seed, device=device, progress=progress, name=name
        ):
            free, number = each.name, 1
            while free in unique and unique[free].key != each.key:
                number += 1
                free = f"{each.name} ({number})"
            unique.setdefault(free, replace(each, name=free))
    return list(unique.values())


def _default(dataset: Dataset) -> str:
    kind = encoders.kind_of(dataset.items)
    if kind not in _DEFAULTS:
        raise InputError(
            f"There is no default representation for {kind}. Name one with --rep, such as "
            f"{_SUGGESTIONS[kind]}."
        )
    return _DEFAULTS[kind]


def _names_array_file(spec: str) -> bool:
    return not spec.startswith("vectors:") and spec.lower().endswith((".npy", ".npz"))


@dataclass(frozen=True)
class _BuiltIn:
    """A request for one of the representations that need no model."""

    dataset: Dataset
    spec: str
    name: str
    fit_on: Ints
    seed: int

    def representation(self) -> Representation:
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
        if re.fullmatch(r"[\w.-]+/[\w.@,+-]+", self.spec) and not os.path.isfile(self.spec):  # noqa: PTH113
            raise InputError(
                f"Unknown representation {self.spec!r}. For a model, write hf:{self.spec}."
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
        source: Source | Callable[[], encoders.Encoding],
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
