"""What determines a model's vectors."""

from dataclasses import dataclass

from lindley.core.values import plain
from lindley.encoders._encoding import Kind
from lindley.encoders.huggingface._checkpoint import Checkpoint


@plain("hf.settings")
@dataclass(frozen=True)
class Settings:
    """A model, and how it is used. It is the key of cached vectors, so it leaves out no choice.

    Attributes:
        checkpoint: The model.
        kind: What it is to encode; numbers are taken for images, and must be bytes.
        pooling: `mean`, `first` or `last`; None for the model's own, or the usual one.
        untrained_seed: Draws fresh weights in place of the trained ones.
        image_side: The size in pixels at which it sees images; None for its own.
        own_embedding: Whether a model that has an embedding of its own, as CLIP does, gives that
            as its last layer, which is then the only one to ask for.
        as_written: Whether words have a space between them only where their text had one.
        chat: Whether texts go through the model's chat template.
        last_turn: Whether only the pieces of a conversation's last message are pooled.
        precision: The type of the weights and states. Pooled vectors are always float32.
    """

    checkpoint: Checkpoint
    kind: Kind
    pooling: str | None = None
    untrained_seed: int | None = None
    image_side: int | None = None
    own_embedding: bool = False
    as_written: bool = False
    chat: bool = False
    last_turn: bool = False
    precision: str = "float32"

    @property
    def for_text(self) -> bool:
        """Whether the model reads words or texts, and not images."""
        return self.kind in ("words", "texts")
