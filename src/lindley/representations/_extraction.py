"""Vectors from a Hugging Face model, extracted once into shards of the cache."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib import metadata
from typing import Any

import numpy as np

from lindley import encoders
from lindley.core.arrays import Floats, Ints, first_non_finite_row
from lindley.core.digests import digest
from lindley.core.errors import InputError, notify
from lindley.core.items import Numbers
from lindley.datasets import Dataset
from lindley.encoders import huggingface
from lindley.execution import Advance, Runtime, WorkUnit, code_digest
from lindley.representations._representation import VECTORS, Notifier, Representation
from lindley.representations._shards import Shard, cut_into_shards
from lindley.store import Cache, Entry


def represent_by_model(
    dataset: Dataset,
    text: str,
    name: str | None,
    *,
    seed: int,
    runtime: Runtime,
) -> list[Representation]:
    """A representation for each layer that an `hf:` spec names, all sharing one extraction."""
    spec = huggingface.parse_spec(text)
    items = dataset.items
    if isinstance(items, Numbers):
        items = Numbers(encoders.byte_images(items))
    settings = spec.settings(huggingface.locate(spec.model), encoders.kind_of(items), seed)
    model = _Model(settings, spec.written(), runtime)
    layers = spec.choose_layers(model.facts["depth"])
    extraction = _Extraction(model, cut_into_shards(items), layers, dataset.name)
    facts = {"revision": settings.checkpoint.revision, **model.facts, "fitted": []}
    if settings.untrained_seed is not None:
        facts["seed"] = seed
    key = digest(model.key, dataset.items.digest, dataset.item_rows)

    def representation(layer: int) -> Representation:
        shown = None if spec.layers is None else layer
        suffix = f"@{layer}" if len(layers) > 1 else ""
        return Representation(
            name=name + suffix if name else spec.written(shown),
            key=digest(key, layer),
            provenance={"spec": spec.written(shown), "layer": layer, **facts},
            source=_Layer(extraction, encoders.Pretrained(settings, layer, runtime.device)),
            rows=dataset.item_rows,
            model=None if shown is None else name or spec.written(),
            layer=shown,
        )

    return [representation(layer) for layer in layers]


@dataclass(frozen=True)
class _Model:
    """A model that is in memory only while it is at work."""

    settings: huggingface.Settings
    name: str
    runtime: Runtime

    @cached_property
    def key(self) -> str:
        return digest(
            asdict(self.settings) | {"checkpoint": self.settings.checkpoint.revision},
            code_digest(
                "lindley.encoders.huggingface",
                "lindley.encoders._images",
                "lindley.encoders._pictures",
            ),
            [metadata.version(library) for library in ("torch", "transformers")],
        )

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        """Known by loading it once, which also shows a fault before any other work starts."""
        unit = WorkUnit((), self.key, 0, self.name)
        with self.at_work() as work:
            (entry,) = self.runtime.run(VECTORS, work.inspect, [unit])
        return entry.facts

    def shard_key(self, shard: Shard, layers: int | Sequence[int]) -> str:
        """The key of one layer's vectors, or of the receipt for several."""
        return digest(self.key, shard.items.digest, layers)

    @contextmanager
    def at_work(
        self, shards: Sequence[Shard] = (), layers: Sequence[int] = (), description: str = ""
    ) -> Iterator["_Pass"]:
        """Yield a pass over `shards`, and free the model afterwards if that loaded it."""
        work = _Pass(self, shards, layers, description)
        try:
            yield work
        finally:
            if vars(work).pop("encoder", None) is not None:
                gc.collect()  # A network is full of reference cycles.


@dataclass(frozen=True)
class _Pass:
    """The work that needs the model, which is loaded in whichever process first does some."""

    model: _Model
    shards: Sequence[Shard]
    layers: Sequence[int]
    description: str

    @cached_property
    def encoder(self) -> huggingface.Encoder:
        return huggingface.load_encoder(self.model.settings, self.model.runtime.device)

    def inspect(self, advance: Advance) -> Entry:
        return Entry({}, self.encoder.facts)

    def complete(self, index: int, advance: Advance) -> Entry:
        """Write the layers that the cache lacks of one shard, and return its receipt."""
        shard, cache = self.shards[index], Cache()
        missing, notices = [], {}
        for layer in self.layers:
            if (entry := cache.get(VECTORS, self.model.shard_key(shard, layer))) is None:
                missing.append(layer)
            else:
                notices = dict(entry.facts)
        size = shard.stop - shard.start
        if not missing:
            advance(size)
            return Entry({}, notices)
        encodings = self.encoder.encode(shard.items, missing, lambda share: advance(share * size))
        for layer, encoding in zip(missing, encodings, strict=True):
            if (row := first_non_finite_row(encoding.vectors)) is not None:
                raise InputError(
                    f"{self.model.name} gives NaN or an infinity for row {shard.start + row} at "
                    f"layer {layer}, even in float32. Its weights are probably damaged."
                )
            entry = Entry({"vectors": encoding.vectors}, encoding.notices)
            cache.put(VECTORS, self.model.shard_key(shard, layer), entry, self.description)
        return Entry({}, encodings[0].notices)


class _Extraction:
    """Some layers of one model over one data set.

    The cache has an entry for each shard and layer. A receipt for each shard says that all these
    layers were written and repeats their notices, so that a later run need not open them.
    """

    def __init__(
        self,
        model: _Model,
        shards: Sequence[Shard],
        layers: Sequence[int],
        data_name: str,
    ) -> None:
        self._model = model
        self._shards = shards
        self._layers = layers
        self._description = f"{model.name} of {data_name}"
        self._notifier = Notifier(model.name, shards[-1].stop)

    def prepare(self, rows: Ints) -> None:
        if self._notifier.covers(rows):
            return
        if new := self._model.facts["new_weights"]:
            notify(
                f"{self._model.name}: the checkpoint lacks {len(new)} of the model's weights, such "
                f"as {new[0]}. They were drawn at random, so the model is partly untrained."
            )
        shards = [shard for shard, _ in self._locate(rows)]
        notices: dict[str, list[int]] = defaultdict(list)
        for shard, receipt in zip(shards, self._extract(shards), strict=True):
            for message, concerned in receipt.facts.items():
                notices[message].extend(shard.start + row for row in concerned)
        self._notifier.tell(notices, rows)

    def vectors(self, rows: Ints, layer: int) -> Floats:
        """Copied out shard by shard, so that no more than one of them is mapped at a time."""
        cache, key, vectors = Cache(), self._model.shard_key, None
        for shard, places in self._locate(rows):
            while (entry := cache.get(VECTORS, key(shard, layer))) is None:
                # It was damaged or removed after its receipt was written.
                cache.discard(VECTORS, key(shard, self._layers))
                self._extract([shard])
            stored = entry.arrays["vectors"]
            if vectors is None:
                vectors = np.empty((len(rows), stored.shape[1]), np.float32)
            vectors[places] = stored[rows[places] - shard.start]
        return self.vectors(np.zeros(1, int), layer)[:0] if vectors is None else vectors

    def _locate(self, rows: Ints) -> Iterator[tuple[Shard, Ints]]:
        """Each shard that holds any of `rows`, and where in `rows` those are."""
        owners = np.searchsorted([shard.stop for shard in self._shards], rows, side="right")
        for index in np.unique(owners):
            yield self._shards[index], np.flatnonzero(owners == index)

    def _extract(self, shards: Sequence[Shard]) -> list[Entry]:
        """Write whatever the cache lacks of `shards`, and return their receipts."""
        model, layers, description = self._model, self._layers, self._description
        units = [
            WorkUnit((index,), model.shard_key(shard, layers), len(shard.items), description)
            for index, shard in enumerate(shards)
        ]
        with model.at_work(shards, layers, description) as work:
            return model.runtime.run(VECTORS, work.complete, units, model.name)


@dataclass(frozen=True)
class _Layer:
    """One layer of an extraction, as a `VectorSource`."""

    extraction: _Extraction
    transform: encoders.Pretrained

    def prepare(self, rows: Ints) -> None:
        self.extraction.prepare(rows)

    def vectors(self, rows: Ints) -> Floats:
        return self.extraction.vectors(rows, self.transform.layer)
