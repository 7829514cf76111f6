"""Vectors from a Hugging Face model, extracted once into shards of the cache."""

import gc
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from importlib import metadata
from typing import Any

import numpy as np

from lindley import encoders
from lindley.core.arrays import Floats, Ints, first_non_finite_row
from lindley.core.digests import digest
from lindley.core.errors import InputError, notify
from lindley.core.items import Numbers, Sentences
from lindley.datasets import Dataset
from lindley.encoders import huggingface
from lindley.store import Cache, Entry
from lindley.study._progress import progress_bar
from lindley.study._provenance import code_digest
from lindley.study._representation import VECTORS, Notifier, Representation
from lindley.study._shards import Shard, cut_into_shards


def represent_by_model(
    dataset: Dataset, text: str, name: str | None, *, seed: int, device: str | None, progress: bool
) -> list[Representation]:
    """A representation for each layer that an `hf:` spec names, all sharing one extraction."""
    spec = huggingface.parse_spec(text)
    items = dataset.items
    if isinstance(items, Numbers):
        items = Numbers(encoders.byte_images(items))
    settings = huggingface.Settings(
        huggingface.locate(spec.model),
        encoders.kind_of(items),
        spec.pooling or ("mean" if isinstance(items, Sentences) else None),
        seed if "untrained" in spec.options else None,
        spec.image_side,
    )
    model = _Model(settings, device, spec.written())
    layers = spec.choose_layers(model.facts["depth"])
    extraction = _Extraction(model, cut_into_shards(items), layers, dataset.name, progress)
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
            source=_Layer(extraction, layer),
            rows=dataset.item_rows,
            model=None if shown is None else name or spec.written(),
            layer=shown,
        )

    return [representation(layer) for layer in layers]


@dataclass(frozen=True)
class _Model:
    """A model that is in memory only while it is at work."""

    settings: huggingface.Settings
    device: str | None
    name: str

    @cached_property
    def key(self) -> str:
        return digest(
            asdict(self.settings) | {"checkpoint": self.settings.checkpoint.revision},
            code_digest("encoders/huggingface", "encoders/_images.py"),
            [metadata.version(library) for library in ("torch", "transformers")],
        )

    @cached_property
    def facts(self) -> Mapping[str, Any]:
        """Known by loading it once, which also shows a fault before any other work starts."""

        def inspect() -> Entry:
            with self.on_demand() as encoder:
                return Entry({}, encoder().facts)

        return Cache().fetch(VECTORS, self.key, inspect, self.name).facts

    @contextmanager
    def on_demand(self) -> Iterator[Callable[[], huggingface.Encoder]]:
        """Yield a function that gives the encoder, loading it at the first call."""
        encoder = cache(lambda: huggingface.load_encoder(self.settings, self.device))
        try:
            yield encoder
        finally:
            encoder.cache_clear()
            gc.collect()  # A network is full of reference cycles.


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
        progress: bool,
    ) -> None:
        self._model = model
        self._shards = shards
        self._layers = layers
        self._description = f"{model.name} of {data_name}"
        self._progress = progress
        self._notifier = Notifier(model.name, shards[-1].stop)
        self._cache = Cache()

    def prepare(self, rows: Ints) -> None:
        if self._notifier.covers(rows):
            return
        if new := self._model.facts["new_weights"]:
            notify(
                f"{self._model.name}: the checkpoint lacks {len(new)} of the model's weights, such "
                f"as {new[0]}. They were drawn at random, so the model is partly untrained."
            )
        shards = [shard for shard, _ in self._locate(rows)]
        receipts = {shard: self._cache.get(VECTORS, self._key(shard)) for shard in shards}
        fresh = self._extract([shard for shard in shards if receipts[shard] is None])
        notices: dict[str, list[int]] = defaultdict(list)
        for shard in shards:
            for message, concerned in (receipts[shard] or fresh[shard]).facts.items():
                notices[message].extend(shard.start + row for row in concerned)
        self._notifier.tell(notices, rows)

    def vectors(self, rows: Ints, layer: int) -> Floats:
        """Copied out shard by shard, so that no more than one of them is mapped at a time."""
        vectors = None
        for shard, places in self._locate(rows):
            while (entry := self._cache.get(VECTORS, self._key(shard, layer))) is None:
                self._extract([shard])  # It was damaged or removed after its receipt was written.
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

    def _key(self, shard: Shard, layer: int | None = None) -> str:
        """The key of one layer, or of the receipt."""
        return digest(self._model.key, shard.items.digest, self._layers if layer is None else layer)

    def _extract(self, shards: Sequence[Shard]) -> dict[Shard, Entry]:
        """Write whatever the cache lacks of `shards`, and return their receipts."""
        if not shards:
            return {}
        receipts = {}
        total = sum(len(shard.items) for shard in shards)
        with (
            self._model.on_demand() as encoder,
            progress_bar(self._model.name, total, show=self._progress) as advance,
        ):
            for shard in shards:
                with self._cache.lock(VECTORS, self._key(shard)):
                    receipts[shard] = Entry({}, self._complete(shard, encoder, advance))
                    self._cache.put(VECTORS, self._key(shard), receipts[shard], self._description)
        return receipts

    def _complete(
        self,
        shard: Shard,
        encoder: Callable[[], huggingface.Encoder],
        advance: Callable[[float], None],
    ) -> Mapping[str, Any]:
        """Write the layers that the cache lacks of one shard, and return its notices."""
        missing, notices = [], {}
        for layer in self._layers:
            if (entry := self._cache.get(VECTORS, self._key(shard, layer))) is None:
                missing.append(layer)
            else:
                notices = dict(entry.facts)
        size = shard.stop - shard.start
        if not missing:
            advance(size)
            return notices
        encodings = encoder().encode(shard.items, missing, lambda share: advance(share * size))
        for layer, encoding in zip(missing, encodings, strict=True):
            if (row := first_non_finite_row(encoding.vectors)) is not None:
                raise InputError(
                    f"{self._model.name} gives NaN or an infinity for row {shard.start + row} at "
                    f"layer {layer}, even in float32. Its weights are probably damaged."
                )
            entry = Entry({"vectors": encoding.vectors}, encoding.notices)
            self._cache.put(VECTORS, self._key(shard, layer), entry, self._description)
        return encodings[0].notices


@dataclass(frozen=True)
class _Layer:
    """One layer of an extraction, as a `Source`."""

    extraction: _Extraction
    layer: int

    def prepare(self, rows: Ints) -> None:
        self.extraction.prepare(rows)

    def vectors(self, rows: Ints) -> Floats:
        return self.extraction.vectors(rows, self.layer)
