"""Loading a model. Only these functions import the code that needs torch or ONNX Runtime."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from lindley.core.items import Items
from lindley.encoders._encoding import Encoding
from lindley.encoders.huggingface._checkpoint import DEFAULT, require_revision
from lindley.encoders.huggingface._settings import Settings

if TYPE_CHECKING:
    from lindley.encoders.huggingface._language_model import LanguageModel


class Encoder(Protocol):
    """A loaded model."""

    @property
    def facts(self) -> Mapping[str, Any]:
        """For provenance: its `depth` and `pooling`, and the `new_weights` that it had to draw."""

    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        """The items at each of `layers`, in one pass; `advance` is told each share that is done."""


def load_encoder(settings: Settings, device: str | None = None) -> Encoder:
    """Load exactly the checkpoint's revision: by torch on `device`, or an export on the CPU."""
    require_revision(settings.checkpoint)
    if settings.checkpoint.onnx:
        from lindley.encoders.huggingface._onnx import OnnxEncoder, kept_encoder

        return (kept_encoder if settings.checkpoint == DEFAULT else OnnxEncoder)(settings)
    from lindley.encoders.huggingface._loading import explained
    from lindley.encoders.huggingface._text import TextEncoder
    from lindley.encoders.huggingface._vision import ImageEncoder

    with explained(settings.checkpoint):
        return (TextEncoder if settings.for_text else ImageEncoder)(settings, device)


def load_language_model(settings: Settings, device: str | None = None) -> "LanguageModel":
    """Likewise, with the head that predicts tokens."""
    require_revision(settings.checkpoint)
    from lindley.encoders.huggingface._language_model import LanguageModel
    from lindley.encoders.huggingface._loading import explained

    with explained(settings.checkpoint):
        return LanguageModel(settings, device)
