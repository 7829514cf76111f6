"""What a pretrained model reads at once: a sentence, a text or an image."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.items import ImageFiles, Items, Numbers, Sentences, Table, Texts
from lindley.encoders._encoding import Kind, kind_of
from lindley.encoders._images import byte_images


@dataclass(frozen=True, eq=False)
class Passages:
    """Items, cut where a model's context ends. A sentence has a row for each word; the rest one.

    Attributes:
        items: With numbers as images of bytes.
        starts: The first row of each passage, and after those the number of rows.
    """

    items: Numbers | Sentences | Texts | ImageFiles
    starts: Ints

    @classmethod
    def of(cls, items: Items) -> Self:
        """The passages of `items`."""
        assert not isinstance(items, Table)  # A model gets its text alone.
        if isinstance(items, Sentences):
            return cls(items, np.cumsum([0, *map(len, items.sentences)]))
        if isinstance(items, Numbers):
            items = Numbers(byte_images(items))
        return cls(items, np.arange(len(items) + 1))

    @property
    def kind(self) -> Kind:
        """The kind of the items."""
        return kind_of(self.items)

    @property
    def has_spans(self) -> bool:
        """Whether they are texts of which a part is pooled."""
        return isinstance(self.items, Texts) and self.items.spans is not None

    def digests(self, *, as_written: bool = False) -> NDArray[np.bytes_]:
        """16 bytes for each passage, equal for equal content in any data set.

        The spaces between a sentence's words count only if it is read `as_written`.
        """
        contents: Iterable[bytes]
        match self.items:
            case Sentences(sentences, spaces) if spaces and as_written:
                contents = (
                    json.dumps(both).encode() for both in zip(sentences, spaces, strict=True)
                )
            case Sentences(sentences):
                contents = (json.dumps(words).encode() for words in sentences)
            case Texts(texts, None):
                contents = (text.encode("utf-8", "surrogatepass") for text in texts)
            case Texts(texts, tuple() as spans):  # No text has the first byte.
                contents = (
                    b"\xff" + json.dumps(both).encode() for both in zip(texts, spans, strict=True)
                )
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
        match self.items:
            case Sentences(sentences, spaces):
                return Sentences(
                    tuple(sentences[each] for each in passages),
                    spaces and tuple(spaces[each] for each in passages),
                )
            case Texts(texts, spans):
                return Texts(
                    tuple(texts[each] for each in passages),
                    spans and tuple(spans[each] for each in passages),
                )
            case ImageFiles(paths):
                return ImageFiles(tuple(paths[each] for each in passages))
            case Numbers(values):
                return Numbers(values[passages])
