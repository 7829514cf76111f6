"""What determines a model's vectors, and the one door to the code that needs torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from lindley.core.items import Items
from lindley.encoders._encoding import Encoding, Kind
from lindley.encoders.huggingface._checkpoint import Checkpoint


@dataclass(frozen=True)
class Settings:
    """A model, and how it is used.

    Attributes:
        checkpoint: The model.
        kind: What it is to encode; numbers are taken for images, and must be bytes.
        pooling: `mean`, `first` or `last`; None for the model's own, or the usual one.
        untrained_seed: Draws fresh weights in place of the trained ones.
        image_side: The size in pixels at which it sees images; None for its own.
    """

    checkpoint: Checkpoint
    kind: Kind
    pooling: str | None = None
    untrained_seed: int | None = None
    image_side: int | None = None


class Encoder(Protocol):
    """A loaded model."""

    @property
    def facts(self) -> Mapping[str, Any]:
        """JSON: its last layer `depth`, its `pooling`, and `new_weights` that it had to draw."""

    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        """The items at each of `layers`, in one pass; `advance` is told each share that is done."""


def load_encoder(settings: Settings, device: str | None = None) -> Encoder:
    """Load the model, on the CPU unless a torch `device` is named."""
    from lindley.encoders.huggingface._loading import explained

    with explained(settings.checkpoint):
        if settings.kind in ("words", "texts"):
            from lindley.encoders.huggingface._text import TextEncoder

            return TextEncoder(settings, device)
        from lindley.encoders.huggingface._vision import ImageEncoder

        return ImageEncoder(settings, device)
