"""Vectors from a Hugging Face model, extracted once for each passage, into the cache."""

import gc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import metadata
from typing import Any, Self

import numpy as np

from lindley.core.arrays import Floats, Ints, first_non_finite_row
from lindley.core.digests import digest
from lindley.core.errors import InputError, notify
from lindley.datasets import Dataset
from lindley.encoders import Encoding, Passages, Pretrained, huggingface
from lindley.execution import Advance, Runtime, WorkUnit, code_digest
from lindley.representations._representation import VECTORS, Notifier, Representation
from lindley.representations._shards import Shard, ShardIndex
from lindley.store import Cache, Entry


def represent_by_model(
    dataset: Dataset,
    text: str,
    name: str | None,
    *,
    seed: int,
    runtime: Runtime,
) -> list[Representation]:
    """A representation for each layer that a model's spec names, all sharing one extraction."""
    spec = huggingface.parse_spec(text)
    passages = Passages.of(dataset.items)
    checkpoint = huggingface.locate(spec.model, onnx=spec.onnx)
    settings = spec.settings(checkpoint, passages.kind, seed, has_spans=passages.has_spans)
    model = _Model(settings, spec.written(), runtime)
    layers = spec.choose_layers(model.facts["depth"])
    extraction = _Extraction(model, passages, layers, dataset.name)
    facts = {"revision": settings.checkpoint.revision, **model.facts, "fitted": []}
    if settings.untrained_seed is not None:
        facts["seed"] = seed
    key = digest(model.key, dataset.items.digest, dataset.item_rows)
    if settings.as_written:  # The items' digest leaves the spaces out.
        key = digest(key, passages.digests(as_written=True))

    def representation(layer: int) -> Representation:
        shown = None if spec.layers is None else layer
        suffix = f"@{layer}" if len(layers) > 1 else ""
        return Representation(
            name=name + suffix if name else spec.written(shown),
            key=digest(key, layer),
            provenance={"spec": spec.written(shown), "layer": layer, **facts},
            source=_Layer(extraction, Pretrained(settings, layer, runtime.device)),
            rows=dataset.item_rows,
            model=None if shown is None else name or spec.written(),
            layer=shown,
        )

    return [representation(layer) for layer in layers]


def extracted(
    transform: Pretrained, dataset: Dataset, runtime: Runtime
) -> Callable[[Ints], Encoding]:
    """`transform` of the data's rows, by way of the cache. All that it lacks is extracted now."""
    checkpoint = transform.settings.checkpoint
    name = huggingface.PREFIXES[checkpoint.onnx] + checkpoint.source
    model = _Model(transform.settings, name, runtime)
    extraction = _Extraction(model, Passages.of(dataset.items), [transform.layer], dataset.name)
    extraction.prepare(np.unique(dataset.item_rows))
    return lambda rows: Encoding(extraction.vectors(rows, transform.layer))


@dataclass(frozen=True)
class _Model:
    """A model that is in memory only while it is at work."""

    settings: huggingface.Settings
    name: str
    runtime: Runtime

    @cached_property
    def key(self) -> str:
        is_onnx = self.settings.checkpoint.onnx
        libraries = ("onnxruntime", "tokenizers") if is_onnx else ("torch", "transformers")
        return digest(
            asdict(self.settings) | {"checkpoint": self.settings.checkpoint.revision},
            code_digest(
                "lindley.encoders.huggingface",
                "lindley.encoders._images",
                "lindley.encoders._pictures",
            ),
            [metadata.version(library) for library in libraries],
        )

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        """Known by loading it once, which also shows a fault before any other work starts."""
        unit = WorkUnit((), self.key, 0, self.name)
        with _Pass(self) as work:
            (entry,) = self.runtime.run(VECTORS, work.inspect, [unit])
        return entry.facts


@dataclass(frozen=True)
class _Pass:
    """The work that needs the model, which is loaded in whichever process first does some.

    Leaving a `with` block frees it.
    """

    model: _Model
    passages: Passages | None = None
    shards: Sequence[tuple[Shard, Ints]] = ()
    description: str = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if vars(self).pop("encoder", None) is not None:
            gc.collect()  # A network is full of reference cycles.

    @cached_property
    def encoder(self) -> huggingface.Encoder:
        return huggingface.load_encoder(self.model.settings, self.model.runtime.device)

    def inspect(self, advance: Advance) -> Entry:
        return Entry({}, self.encoder.facts)

    def complete(self, index: int, advance: Advance) -> Entry:
        """Write the layers of one shard, and return its receipt."""
        assert self.passages is not None
        shard, chosen = self.shards[index]
        items, cache = self.passages.take(chosen), Cache()
        encodings = self.encoder.encode(
            items, shard.layers, lambda share: advance(share * len(items))
        )
        for layer, encoding in zip(shard.layers, encodings, strict=True):
            if (place := first_non_finite_row(encoding.vectors)) is not None:
                is_half = self.model.settings.precision == "float16"
                raise InputError(
                    f"{self.model.name} gives NaN or an infinity for row "
                    f"{self.passages.rows_of(chosen)[place]} at layer {layer}. "
                    + (
                        "Use +bfloat16, which has more range."
                        if is_half
                        else "Its weights are probably damaged."
                    )
                )
            cache.put(
                VECTORS, shard.key(layer), Entry({"vectors": encoding.vectors}), self.description
            )
        return shard.receipt(encodings[0].notices)


class _Extraction:
    """Some layers of one model over one data set."""

    def __init__(
        self, model: _Model, passages: Passages, layers: Sequence[int], data_name: str
    ) -> None:
        self._model, self._passages, self._layers = model, passages, layers
        self._description = f"{model.name} of {data_name}"
        self._notifier = Notifier(model.name, passages.starts[-1])

    def prepare(self, rows: Ints) -> None:
        if self._notifier.covers(rows):
            return
        if new := self._model.facts["new_weights"]:
            notify(
                f"{self._model.name}: the checkpoint lacks {len(new)} of the model's weights, such "
                f"as {new[0]}. They were drawn at random, so the model is partly untrained."
            )
        self._extract(rows)
        self._notifier.tell(self._index.notices(rows), rows)

    def vectors(self, rows: Ints, layer: int) -> Floats:
        """Copied out shard by shard, so that no more than one of them is mapped at a time."""
        if not len(rows):
            return self.vectors(np.zeros(1, int), layer)[:0]
        self._extract(rows)
        cache, vectors = Cache(), None
        for shard, places, inside in self._index.locate(rows, layer):
            if (entry := cache.get(VECTORS, shard.key(layer))) is None:
                # It was damaged or removed after its receipt was written.
                cache.discard(VECTORS, shard.receipt_key)
                self._index.forget(shard)
                found = self.vectors(rows[places], layer)
            else:
                found = entry.arrays["vectors"][inside]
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
        for receipt_key in cache.keys(VECTORS, Shard.receipts_of(key)):
            # The model's facts lie under its own key, which starts in the same way.
            if receipt_key != key and (receipt := cache.get(VECTORS, receipt_key)):
                index.add(receipt)
        return index

    def _extract(self, rows: Ints) -> None:
        """Write whatever the cache lacks of `rows`."""
        if not (shards := list(self._index.missing(rows))):
            return
        model, description = self._model, self._description
        units = [
            WorkUnit((number,), shard.receipt_key, int(shard.lengths.sum()), description)
            for number, (shard, _) in enumerate(shards)
        ]
        with _Pass(model, self._passages, shards, description) as work:
            for receipt in model.runtime.run(VECTORS, work.complete, units, model.name):
                self._index.add(receipt)


@dataclass(frozen=True)
class _Layer:
    """One layer of an extraction, as a `VectorSource`."""

    extraction: _Extraction
    transform: Pretrained

    def prepare(self, rows: Ints) -> None:
        self.extraction.prepare(rows)

    def vectors(self, rows: Ints) -> Floats:
        return self.extraction.vectors(rows, self.transform.layer)
