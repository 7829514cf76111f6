"""Where the cache holds each passage's vectors, whichever data set it first came in.

Passages are extracted in shards. A shard has a cache entry for each layer, and a small listing of
its passages by digest. The keys of one model's listings start alike, so that a run can find them.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.digests import digest
from lindley.core.items import Texts
from lindley.encoders import Notices, Passages, kind_of
from lindley.store import Entry

MODEL_PREFIX = 32
"""So many characters of a model's key start the keys of its listings."""

# A shard has enough rows to fill batches, and few enough to hold in memory at every layer.
_SHARD_ROWS = {"words": 4096, "texts": 512, "images": 256, "numbers": 256}
# Texts of similar lengths make fuller batches. They are sorted only within blocks of this many, so
# that neighbouring rows still lie in few shards.
_SORTED_TEXTS = 4096
_NOWHERE = -1


class Shard(NamedTuple):
    """Passages that the model of that key reads together, with their numbers of rows."""

    model: str
    digests: NDArray[np.bytes_]
    lengths: Ints
    layers: Sequence[int]

    def key(self, layer: int) -> str:
        """The key of one layer's vectors."""
        return digest(self.model, self.digests, layer)

    @property
    def listing_key(self) -> str:
        own = digest(self.model, self.digests, self.layers)
        return self.model[:MODEL_PREFIX] + own[MODEL_PREFIX:]

    def listing(self, notices: Notices) -> Entry:
        """It holds the notices too, so that a later run can repeat them without the vectors."""
        arrays = {"digests": self.digests, "lengths": self.lengths}
        return Entry(arrays, {"layers": list(self.layers), "concerned": dict(notices)})


class ShardIndex:
    """The shard that holds each row of some passages, at each of some layers."""

    def __init__(
        self, model: str, passages: Passages, digests: NDArray[np.bytes_], layers: Sequence[int]
    ) -> None:
        self._model, self._passages, self._digests, self._layers = model, passages, digests, layers
        self._distinct, self._first, copies = np.unique(
            digests, return_index=True, return_inverse=True
        )
        # The first of equal passages stands for them all, and only its rows are entered below.
        self._original = passages.rows_of(self._first[copies])
        self._shards: list[Shard] = []
        self._shard_of = np.full((len(layers), len(self._original)), _NOWHERE, np.int32)
        self._place_of = np.zeros_like(self._shard_of)
        self._concerned: dict[str, list[int]] = defaultdict(list)

    def add(self, listing: Entry) -> None:
        """Learn of a stored shard, which may hold none of the passages."""
        digests, lengths = (np.array(listing.arrays[name]) for name in ("digests", "lengths"))
        found = self._distinct.searchsorted(digests).clip(max=len(self._distinct) - 1)
        is_ours = self._distinct[found] == digests
        rows = self._passages.rows_of(self._first[found[is_ours]])
        places = np.flatnonzero(is_ours.repeat(lengths))
        for layer in np.flatnonzero(np.isin(self._layers, listing.facts["layers"])):
            # An earlier shard stays, so that a passage keeps its very numbers as the cache grows.
            is_new = self._shard_of[layer, rows] == _NOWHERE
            self._shard_of[layer, rows[is_new]] = len(self._shards)
            self._place_of[layer, rows[is_new]] = places[is_new]
        self._shards.append(Shard(self._model, digests, lengths, listing.facts["layers"]))
        for message, concerned in listing.facts["concerned"].items():
            self._concerned[message].extend(rows[np.isin(places, concerned)])

    def forget(self, shard: Shard) -> None:
        """Have its passages count as missing."""
        numbers = [number for number, each in enumerate(self._shards) if each is shard]
        self._shard_of[np.isin(self._shard_of, numbers)] = _NOWHERE

    def missing(self, rows: Ints) -> Iterator[tuple[Shard, Ints]]:
        """New shards for all that `rows` lack, each with its passages."""
        passages, originals = self._passages, self._original[rows]
        originals = originals[(self._shard_of[:, originals] == _NOWHERE).any(axis=0)]
        needed = np.unique(passages.holding(originals))
        lacking = self._shard_of[:, passages.starts[needed]] == _NOWHERE
        for pattern in np.unique(lacking, axis=1).T:
            layers = np.compress(pattern, self._layers).tolist()
            for run in cut(passages, needed[(pattern == lacking.T).all(axis=1)]):
                yield Shard(self._model, self._digests[run], passages.lengths(run), layers), run

    def locate(self, rows: Ints, layer: int) -> Iterator[tuple[Shard, Ints, Ints]]:
        """Each shard with any of `rows`, none of them missing: their places in `rows` and in it."""
        cells = self._layers.index(layer), self._original[rows]
        owners, inside = self._shard_of[cells], self._place_of[cells]
        order = np.argsort(owners, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            yield self._shards[owners[places[0]]], places, inside[places]

    def notices(self, rows: Ints) -> Notices:
        return {
            message: rows[np.isin(self._original[rows], concerned)].tolist()
            for message, concerned in self._concerned.items()
        }


def cut(passages: Passages, chosen: Ints) -> Iterator[Ints]:
    """`chosen` in runs of a shard's size. A resumed extraction is cut at the same places."""
    if isinstance(items := passages.items, Texts):
        lengths = np.array([len(items.texts[each]) for each in chosen])
        chosen = chosen[np.lexsort((-lengths, chosen // _SORTED_TEXTS))]
    stops, start = passages.lengths(chosen).cumsum(), 0
    while start < len(chosen):
        done = stops[start - 1] if start else 0
        stop = int(stops.searchsorted(done + _SHARD_ROWS[kind_of(items)])) + 1
        yield chosen[start:stop]
        start = stop
