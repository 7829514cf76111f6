"""A pretrained model as a transform, and what it reads at once: a sentence, text or image."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.items import ImageFiles, Items, Numbers, Sentences, Table, Texts
from lindley.core.values import plain
from lindley.encoders import huggingface
from lindley.encoders._encoding import Encoding
from lindley.encoders._images import byte_images


@dataclass(frozen=True, eq=False)
class Passages:
    """Items, cut where a model's context ends. A sentence has a row for each word; the rest one.

    Attributes:
        items: The items, with any numbers converted to images of bytes.
        starts: The first row of each passage, and after those the number of rows.
    """

    items: Numbers | Sentences | Texts | ImageFiles
    starts: Ints

    @classmethod
    def of(cls, items: Items) -> Self:
        assert not isinstance(items, Table)  # A model gets its text alone.
        if isinstance(items, Sentences):
            return cls(items, np.cumsum([0, *map(len, items.sentences)]))
        if isinstance(items, Numbers):
            items = Numbers(byte_images(items))
        return cls(items, np.arange(len(items) + 1))

    def digests(self, *, as_written: bool = False) -> NDArray[np.bytes_]:
        """16 bytes for each passage, equal for equal content in any data set.

        The spaces between a sentence's words count only if it is read `as_written`.
        """
        contents: Iterable[bytes]
        match self.items:
            case Sentences(sentences, spaces) if spaces and as_written:
                contents = map(_as_bytes, zip(sentences, spaces, strict=True))
            case Sentences(sentences):
                contents = map(_as_bytes, sentences)
            case Texts(texts, spans):
                contents = map(_as_bytes, zip(texts, spans, strict=True) if spans else texts)
            case ImageFiles(paths):
                contents = (path.read_bytes() for path in paths)
            case Numbers(images):
                contents = (str(image.shape).encode() + image.tobytes() for image in images)
        return np.array([hashlib.sha256(each).digest()[:16] for each in contents], "S16")

    def holding(self, rows: Ints) -> Ints:
        """The passage of each row."""
        return self.starts.searchsorted(rows, side="right") - 1

    def lengths(self, passages: Ints) -> Ints:
        """The number of rows in each."""
        return self.starts[passages + 1] - self.starts[passages]

    def rows_of(self, passages: Ints) -> Ints:
        """All the rows of those passages, one passage after another."""
        lengths = self.lengths(passages)
        shifts = self.starts[passages] - (lengths.cumsum() - lengths)
        return np.asarray(np.arange(lengths.sum()) + shifts.repeat(lengths))

    def take(self, passages: Ints) -> Items:
        """Those passages alone."""

        def of(parts: Any) -> Any:
            return parts and tuple(parts[each] for each in passages)

        match self.items:
            case Sentences(sentences, spaces):
                return Sentences(of(sentences), of(spaces))
            case Texts(texts, spans):
                return Texts(of(texts), of(spans))
            case ImageFiles(paths):
                return ImageFiles(of(paths))
            case Numbers(values):
                return Numbers(values[passages])


@plain("hf.layer")
@dataclass(frozen=True, eq=False)
class Pretrained:
    """One layer of a model as a transform. It uses no cache, and keeps the model on `device`."""

    settings: huggingface.Settings
    layer: int
    device: str | None = None

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        passages = Passages.of(items)
        needed = np.unique(passages.holding(rows))
        (encoding,) = self._encoder.encode(passages.take(needed), [self.layer], lambda _: None)
        read = passages.rows_of(needed)
        notices = {message: read[places].tolist() for message, places in encoding.notices.items()}
        return Encoding(encoding.vectors[read.searchsorted(rows)], notices)

    @cached_property
    def _encoder(self) -> huggingface.Encoder:
        return huggingface.load_encoder(self.settings, self.device)


def _as_bytes(value: object) -> bytes:
    return json.dumps(value).encode()
