"""One layer of a Hugging Face model, named by its revision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.items import Items
from lindley.core.values import plain
from lindley.encoders import huggingface
from lindley.encoders._encoding import Encoding
from lindley.encoders._passages import Passages


@plain("hf.layer")
@dataclass(frozen=True, eq=False)
class Pretrained:
    """A transform that loads its model when it is first used, on `device`, and keeps it."""

    settings: huggingface.Settings
    layer: int
    device: str | None = None

    def __call__(self, items: Items, rows: Ints, /) -> Encoding:
        """The vectors, computed now: no cache is read or written."""
        passages = Passages.of(items)
        needed = np.unique(passages.holding(rows))
        (encoding,) = self._encoder.encode(passages.take(needed), [self.layer], lambda _: None)
        read = passages.rows_of(needed)
        notices = {message: read[places].tolist() for message, places in encoding.notices.items()}
        return Encoding(encoding.vectors[read.searchsorted(rows)], notices)

    @cached_property
    def _encoder(self) -> huggingface.Encoder:
        return huggingface.load_encoder(self.settings, self.device)
