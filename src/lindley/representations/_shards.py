"""The units in which a model's vectors are extracted and cached."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from lindley.core.items import ImageFiles, Items, Numbers, Sentences, Texts

# Enough rows to form batches of similar lengths, and few enough to hold at every layer.
_SHARD_WORDS = 4096
_SHARD_TEXTS = 512
_SHARD_IMAGES = 256


@dataclass(frozen=True, eq=False)
class Shard:
    """The rows `start:stop`. It is cached by its content, wherever in a data set that lies."""

    start: int
    stop: int
    items: Items


def cut_into_shards(items: Items) -> list[Shard]:
    """Consecutive runs of rows, with sentences kept whole."""
    parts: list[Items]
    if isinstance(items, Sentences):
        runs, n_words = defaultdict(list), 0
        for sentence in items.sentences:
            runs[n_words // _SHARD_WORDS].append(sentence)
            n_words += len(sentence)
        parts = [Sentences(tuple(run)) for run in runs.values()]
    elif isinstance(items, Texts):
        parts = [Texts(items.texts[rows]) for rows in _slices(len(items), _SHARD_TEXTS)]
    elif isinstance(items, ImageFiles):
        parts = [ImageFiles(items.paths[rows]) for rows in _slices(len(items), _SHARD_IMAGES)]
    else:
        parts = [Numbers(items.values[rows]) for rows in _slices(len(items), _SHARD_IMAGES)]
    stops = np.cumsum([len(part) for part in parts]).tolist()
    return [Shard(stop - len(part), stop, part) for part, stop in zip(parts, stops, strict=True)]


def _slices(n_rows: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, n_rows, size)]
