"""How a model is used, and its notation: `hf:MODEL[@LAYERS][+OPTION]`, `onnx:MODEL[+OPTION]`."""

import re
from dataclasses import dataclass
from pathlib import Path

from lindley.core.errors import InputError, unknown_name
from lindley.core.values import plain
from lindley.encoders._encoding import Kind
from lindley.encoders._layer_choice import check_layers, choose_layers
from lindley.encoders.huggingface._checkpoint import Checkpoint

PREFIXES = ("hf:", "onnx:")
"""How the specs of pretrained models start."""

_POOLINGS = ("mean", "first", "last")
_PRECISIONS = ("float32", "bfloat16", "float16")
_OPTIONS = (*_POOLINGS, *_PRECISIONS, "chat", "turn", "untrained", "written")
_ONNX_OPTIONS = (*_POOLINGS, "written")
_SIDE = re.compile(r"[1-9][0-9]{0,3}px")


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
        last_turn: Whether only the tokens of a conversation's last message are pooled.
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


@dataclass(frozen=True)
class Spec:
    """A parsed spec. `layers` is as it was written, and None where it was left out."""

    model: str
    layers: str | None
    options: tuple[str, ...]
    onnx: bool = False

    def settings(
        self, checkpoint: Checkpoint, kind: Kind, seed: int, *, has_spans: bool = False
    ) -> Settings:
        """How this spec uses `checkpoint` on items of that `kind`. Only `+untrained` is seeded."""
        chat, last_turn = "chat" in self.options, "turn" in self.options
        sides = list(filter(_SIDE.fullmatch, self.options))
        if self.onnx and kind not in ("words", "texts"):
            raise InputError(f"onnx: is for words or texts, but the data are {kind}. Try hf:.")
        if "written" in self.options and kind != "words":
            raise InputError(f"+written is for words in sentences; leave it out for {kind}.")
        if chat and kind != "texts":
            raise InputError(f"+chat is for texts and lists of messages; leave it out for {kind}.")
        if sides and kind in ("words", "texts"):
            raise InputError(f"+{sides[0]} is for images; leave it out for {kind}.")
        if last_turn and has_spans:
            raise InputError("+turn and --span both choose the tokens to pool; leave one out.")
        reads_a_part = kind == "words" or last_turn or has_spans
        pooling = self._one_of(_POOLINGS) or ("mean" if reads_a_part else "last" if chat else None)
        return Settings(
            checkpoint,
            kind,
            pooling=pooling,
            untrained_seed=seed if "untrained" in self.options else None,
            image_side=int(sides[0].removesuffix("px")) if sides else None,
            own_embedding=self.layers is None and pooling is None,
            as_written="written" in self.options,
            chat=chat,
            last_turn=last_turn,
            precision=self._one_of(_PRECISIONS) or "float32",
        )

    def choose_layers(self, depth: int) -> tuple[int, ...]:
        """The layers asked for, in rising order, where 0 is the embedding and `depth` the last."""
        return choose_layers(self.layers or "-1", range(depth + 1), self.model)

    def written(self, layer: int | None = None) -> str:
        """The spec of one layer, or of the model as a whole."""
        at = "" if layer is None else f"@{layer}"
        return "+".join([f"{PREFIXES[self.onnx]}{self.model}{at}", *self.options])

    def _one_of(self, rivals: tuple[str, ...]) -> str | None:
        return next((option for option in self.options if option in rivals), None)


def parse_spec(text: str) -> Spec:
    """Parse a spec that starts with one of the `PREFIXES`."""
    prefix, _, named = text.partition(":")
    (model, rest), onnx = _split_model(named), prefix == "onnx"
    if not model:
        raise InputError(f"{text!r} names no model. Write {prefix}:MODEL, with a name or a folder.")
    layers, *options = rest.split("+")
    if onnx and (layers or not set(options) <= set(_ONNX_OPTIONS)):
        raise InputError(
            f"{text!r} asks for more than an ONNX model gives: it has one layer, and the options "
            f"+{', +'.join(_ONNX_OPTIONS)}. For others, use hf:."
        )
    if layers:
        check_layers(layers.removeprefix("@"), text)
    for option in options:
        if "@" in option:
            raise InputError(f"In {text!r}, the layers come before the options: hf:MODEL@8+first.")
        if option not in _OPTIONS and not _SIDE.fullmatch(option):
            raise unknown_name("option", option, (*_OPTIONS, "224px"))
    if "turn" in options and "chat" not in options:
        raise InputError(f"+turn reads the last message of a chat. Write {text}+chat.")
    for group in (_POOLINGS, _PRECISIONS, list(filter(_SIDE.fullmatch, options))):
        if len(rivals := [option for option in options if option in group]) > 1:
            raise InputError(
                f"{text!r} has both +{rivals[0]} and +{rivals[1]}. To compare them, give one "
                "representation for each."
            )
    return Spec(model, layers.removeprefix("@") or None, tuple(options), onnx)


def _split_model(text: str) -> tuple[str, str]:
    """Cut before the first @ or +, unless a folder has it in its name."""
    after_last_slash = max(text.rfind("/"), text.rfind("\\")) + 1
    cuts = [i for i in range(after_last_slash, len(text)) if text[i] in "@+"] + [len(text)]
    cut = next((i for i in reversed(cuts) if Path(text[:i]).expanduser().is_dir()), cuts[0])
    return text[:cut], text[cut:]
