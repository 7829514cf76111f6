"""Where the cache holds each passage's vectors, whichever data set it first came in.

Passages are extracted in shards. A shard has an entry for each layer, and a small receipt that
lists its passages by digest. The keys of one model's receipts start alike, so a run can find them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.digests import digest
from lindley.encoders import Passages
from lindley.store import Entry

# Enough rows to form batches of similar lengths, and few enough to hold at every layer.
_SHARD_ROWS = {"words": 4096, "texts": 512, "images": 256, "numbers": 256}
_NOWHERE = -1


@dataclass(frozen=True, eq=False)
class Shard:
    """Passages that one model reads together.

    Attributes:
        model: The model's key.
        digests: Those of the passages.
        lengths: The number of rows in each.
        layers: Those that are extracted.
    """

    model: str
    digests: NDArray[np.bytes_]
    lengths: Ints
    layers: Sequence[int]

    @staticmethod
    def receipts_of(model: str) -> str:
        """How the keys of that model's receipts start."""
        return model[:32]

    @classmethod
    def from_receipt(cls, model: str, receipt: Entry) -> "Shard":
        """The shard that `receipt` lists."""
        digests, lengths = (np.array(receipt.arrays[name]) for name in ("digests", "lengths"))
        return cls(model, digests, lengths, receipt.facts["layers"])

    @property
    def receipt_key(self) -> str:
        """The key of its receipt."""
        start = self.receipts_of(self.model)
        return start + digest(self.model, self.digests, self.layers)[len(start) :]

    def key(self, layer: int) -> str:
        """The key of one layer's vectors."""
        return digest(self.model, self.digests, layer)

    def receipt(self, notices: Mapping[str, Sequence[int]]) -> Entry:
        """Its receipt, which repeats the notices so that a later run need not open the vectors."""
        arrays = {"digests": self.digests, "lengths": self.lengths}
        return Entry(arrays, {"layers": list(self.layers), "concerned": dict(notices)})


class ShardIndex:
    """The shard that holds each row of some passages, at each of some layers."""

    def __init__(
        self, model: str, passages: Passages, digests: NDArray[np.bytes_], layers: Sequence[int]
    ) -> None:
        self._model, self._passages, self._layers = model, passages, layers
        # Equal passages share their place, so all else is by distinct passage.
        self._digests, self._first, self._distinct = np.unique(
            digests, return_index=True, return_inverse=True
        )
        self._shards: list[Shard] = []
        self._shard_of = np.full((len(layers), len(self._digests)), _NOWHERE, np.int32)
        self._start_of = np.zeros_like(self._shard_of)
        self._concerned: dict[str, list[int]] = defaultdict(list)

    def add(self, receipt: Entry) -> None:
        """Learn of a stored shard, which may hold none of the passages."""
        shard = Shard.from_receipt(self._model, receipt)
        distinct = self._digests.searchsorted(shard.digests).clip(max=len(self._digests) - 1)
        is_ours = self._digests[distinct] == shard.digests
        layers = np.flatnonzero(np.isin(self._layers, shard.layers))
        if not (is_ours.any() and len(layers)):
            return
        starts, cells = shard.lengths.cumsum() - shard.lengths, np.ix_(layers, distinct[is_ours])
        # The first shard stays, so that a passage keeps its very numbers as the cache grows.
        is_new = self._shard_of[cells] == _NOWHERE
        self._shard_of[cells] = np.where(is_new, len(self._shards), self._shard_of[cells])
        self._start_of[cells] = np.where(is_new, starts[is_ours], self._start_of[cells])
        self._shards.append(shard)
        for message, places in receipt.facts["concerned"].items():
            owners = starts.searchsorted(places, side="right") - 1
            rows = self._passages.starts[self._first[distinct[owners]]] + places - starts[owners]
            self._concerned[message].extend(rows[is_ours[owners]])

    def forget(self, shard: Shard) -> None:
        """Have its passages count as missing."""
        self._shard_of[self._shard_of == self._shards.index(shard)] = _NOWHERE

    def missing(self, rows: Ints) -> Iterator[tuple[Shard, Ints]]:
        """New shards for all that `rows` lack, in the order of the data, each with its passages."""
        needed = np.unique(self._first[self._distinct[self._passages.holding(rows)]])
        lacking = self._shard_of[:, self._distinct[needed]] == _NOWHERE
        needed, lacking = needed[lacking.any(axis=0)], lacking[:, lacking.any(axis=0)]
        for pattern in np.unique(lacking, axis=1).T:
            layers = np.compress(pattern, self._layers).tolist()
            for run in cut(self._passages, needed[(pattern == lacking.T).all(axis=1)]):
                digests = self._digests[self._distinct[run]]
                yield Shard(self._model, digests, self._passages.lengths(run), layers), run

    def locate(self, rows: Ints, layer: int) -> Iterator[tuple[Shard, Ints, Ints]]:
        """Each shard with any of `rows`, none of them missing: their places in `rows` and in it."""
        distinct, offsets = self._split(rows)
        cells = self._layers.index(layer), distinct
        owners, inside = self._shard_of[cells], self._start_of[cells] + offsets
        order = np.argsort(owners, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1):
            yield self._shards[owners[places[0]]], places, inside[places]

    def notices(self, rows: Ints) -> dict[str, list[int]]:
        """For each message, the `rows` that it concerns."""
        distinct, offsets = self._split(rows)
        originals = self._passages.starts[self._first[distinct]] + offsets
        return {
            message: rows[np.isin(originals, concerned)].tolist()
            for message, concerned in self._concerned.items()
        }

    def _split(self, rows: Ints) -> tuple[Ints, Ints]:
        """Each row's distinct passage, and its position in that."""
        passages = self._passages.holding(rows)
        return self._distinct[passages], rows - self._passages.starts[passages]


def cut(passages: Passages, chosen: Ints) -> Iterator[Ints]:
    """`chosen` in runs of a shard's size. A resumed extraction is cut at the same places."""
    stops, start = passages.lengths(chosen).cumsum(), 0
    while start < len(chosen):
        done = stops[start - 1] if start else 0
        stop = int(stops.searchsorted(done + _SHARD_ROWS[passages.kind])) + 1
        yield chosen[start:stop]
        start = stop
