"""Vectors from a Hugging Face model, extracted once for each passage, into the cache."""

import gc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from importlib import metadata
from typing import Any

import numpy as np

from lindley.core.arrays import Floats, Ints, first_non_finite_row
from lindley.core.digests import digest
from lindley.core.errors import InputError, notify
from lindley.core.items import Items, Texts
from lindley.datasets import Dataset
from lindley.encoders import (
    Encoding,
    Notices,
    Passages,
    Pretrained,
    Transform,
    huggingface,
    kind_of,
)
from lindley.execution import Advance, Runtime, WorkUnit, code_digest
from lindley.representations._representation import VECTORS, Notifier, Representation, VectorSource
from lindley.representations._shards import MODEL_PREFIX, Shard, ShardIndex
from lindley.store import Cache, Entry

_CODE = ("lindley.encoders.huggingface", "lindley.encoders._images", "lindley.encoders._pictures")


def represent_by_model(
    dataset: Dataset, text: str, name: str | None, seed: int, runtime: Runtime
) -> list[Representation]:
    """A representation for each layer that a model's spec names, all sharing one extraction."""
    items, spec = dataset.items, huggingface.parse_spec(text)
    passages = Passages.of(items)
    checkpoint = huggingface.locate(spec.model, onnx=spec.onnx)
    has_spans = isinstance(items, Texts) and items.spans is not None
    settings = spec.settings(checkpoint, kind_of(items), seed, has_spans=has_spans)
    model = _Model(settings, spec.written(), runtime)
    layers = spec.choose_layers(model.facts["depth"])
    extraction = _Extraction(model, passages, layers, dataset.name)
    facts = {"revision": checkpoint.revision, **model.facts, "fitted": []}
    if settings.untrained_seed is not None:
        facts["seed"] = seed
    key = digest(model.key, items.digest, dataset.item_rows)
    if settings.as_written:  # The items' digest leaves the spaces out.
        key = digest(key, passages.digests(as_written=True))

    def representation(layer: int) -> Representation:
        shown = None if spec.layers is None else layer
        suffix = f"@{layer}" if len(layers) > 1 else ""
        return Representation(
            name=name + suffix if name else spec.written(shown),
            key=digest(key, layer),
            provenance={"spec": spec.written(shown), "layer": layer, **facts},
            source=_Layer(
                extraction, Pretrained(settings, layer, runtime.device), facts.get("width")
            ),
            rows=dataset.item_rows,
            model=None if shown is None else name or spec.written(),
            layer=shown,
        )

    return [representation(layer) for layer in layers]


def extracted(transform: Pretrained, items: Items, data_name: str, runtime: Runtime) -> Transform:
    """`transform` for these items only, by way of the cache. All that it lacks is extracted now."""
    checkpoint = transform.settings.checkpoint
    name = huggingface.PREFIXES[checkpoint.onnx] + checkpoint.source
    model = _Model(transform.settings, name, runtime)
    extraction = _Extraction(model, Passages.of(items), [transform.layer], data_name)
    extraction.prepare(np.arange(len(items)))
    return lambda _, rows: Encoding(extraction.vectors(rows, transform.layer))


@dataclass
class _Model:
    """A model that is in memory only while it is at work, in whichever process does that work."""

    settings: huggingface.Settings
    name: str
    runtime: Runtime

    @cached_property
    def key(self) -> str:
        checkpoint = self.settings.checkpoint
        libraries = ("onnxruntime", "tokenizers") if checkpoint.onnx else ("torch", "transformers")
        settings = asdict(self.settings) | {"checkpoint": checkpoint.revision}
        return digest(settings, code_digest(*_CODE), list(map(metadata.version, libraries)))

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        """They take loading it once, which also shows a fault before any other work starts."""
        unit = WorkUnit((), digest(self.key, "facts"), 0, self.name)
        return self.run(lambda _: Entry({}, self.encoder.facts), [unit])[0].facts

    @cached_property
    def encoder(self) -> huggingface.Encoder:
        return huggingface.load_encoder(self.settings, self.runtime.device)

    def run(self, compute: Callable[..., Entry], units: Sequence[WorkUnit]) -> list[Entry]:
        """Do work that may use `encoder`, and then free that."""
        try:
            return self.runtime.run(VECTORS, compute, units, self.name)
        finally:
            if vars(self).pop("encoder", None) and not self.settings.checkpoint.onnx:
                gc.collect()  # A torch network is full of reference cycles.


class _Extraction:
    """Some layers of one model over one data set."""

    def __init__(
        self, model: _Model, passages: Passages, layers: Sequence[int], data_name: str
    ) -> None:
        self._model, self._passages, self._layers = model, passages, layers
        self._description = f"{model.name} of {data_name}"
        self._notifier = Notifier(model.name, passages.starts[-1])

    def prepare(self, rows: Ints) -> None:
        self._notifier.tell(rows, self._notices)

    def vectors(self, rows: Ints, layer: int) -> Floats:
        """Copied out shard by shard, so that no more than one of them is mapped at a time."""
        if not len(rows):
            return self.vectors(np.zeros(1, int), layer)[:0]
        self._extract(rows)
        cache, vectors = Cache(), None
        for shard, places, inside in self._index.locate(rows, layer):
            if entry := cache.get(VECTORS, shard.key(layer)):
                found = entry.arrays["vectors"][inside]
            else:  # It was damaged or removed after its listing was written.
                cache.discard(VECTORS, shard.listing_key)
                self._index.forget(shard)
                found = self.vectors(rows[places], layer)
            if vectors is None:
                vectors = np.empty((len(rows), found.shape[1]), np.float32)
            vectors[places] = found
        assert vectors is not None
        return vectors

    @cached_property
    def _index(self) -> ShardIndex:
        key, cache = self._model.key, Cache()
        digests = self._passages.digests(as_written=self._model.settings.as_written)
        index = ShardIndex(key, self._passages, digests, self._layers)
        for listing_key in cache.keys(VECTORS, key[:MODEL_PREFIX]):
            if listing := cache.get(VECTORS, listing_key):
                index.add(listing)
        return index

    def _notices(self, rows: Ints) -> Notices:
        if new := self._model.facts["new_weights"]:
            notify(
                f"{self._model.name}: the checkpoint lacks {len(new)} of the model's weights, such "
                f"as {new[0]}. They were drawn at random, so the model is partly untrained."
            )
        self._extract(rows)
        return self._index.notices(rows)

    def _extract(self, rows: Ints) -> None:
        """Write whatever the cache lacks of `rows`."""
        units = [
            WorkUnit(
                (shard, chosen), shard.listing_key, int(shard.lengths.sum()), self._description
            )
            for shard, chosen in self._index.missing(rows)
        ]
        write = partial(_write_shard, self._model, self._passages, self._description)
        for listing in self._model.run(write, units) if units else ():
            self._index.add(listing)


def _write_shard(
    model: _Model,
    passages: Passages,
    description: str,
    shard: Shard,
    chosen: Ints,
    advance: Advance,
) -> Entry:
    """Store the shard's vectors at each layer, and return its listing."""
    items = passages.take(chosen)
    encodings = model.encoder.encode(items, shard.layers, lambda share: advance(share * len(items)))
    for layer, encoding in zip(shard.layers, encodings, strict=True):
        if (place := first_non_finite_row(encoding.vectors)) is not None:
            is_half = model.settings.precision == "float16"
            hint = (
                "Use +bfloat16, which has more range" if is_half else "Its weights may be damaged"
            )
            raise InputError(
                f"{model.name} gives NaN or an infinity for row {passages.rows_of(chosen)[place]} "
                f"at layer {layer}. {hint}."
            )
        Cache().put(VECTORS, shard.key(layer), Entry({"vectors": encoding.vectors}), description)
    return shard.listing(encodings[0].notices)


@dataclass(eq=False)
class _Layer(VectorSource):
    extraction: _Extraction
    pretrained: Pretrained
    known_width: int | None

    def fit(self) -> Pretrained:
        return self.pretrained

    def width(self) -> int:
        return self.known_width or super().width()

    def prepare(self, rows: Ints) -> None:
        self.extraction.prepare(rows)

    def vectors(self, rows: Ints) -> Floats:
        return self.extraction.vectors(rows, self.pretrained.layer)
