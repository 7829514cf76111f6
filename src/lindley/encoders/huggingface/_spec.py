"""The notation `hf:MODEL[@LAYERS][+OPTION]...`."""

import re
from dataclasses import dataclass
from pathlib import Path

from lindley.core.errors import InputError, unknown_name
from lindley.encoders._encoding import Kind
from lindley.encoders.huggingface._checkpoint import Checkpoint
from lindley.encoders.huggingface._settings import Settings

_POOLINGS = ("mean", "first", "last")
_OPTIONS = (*_POOLINGS, "untrained", "written")
_SIDE = re.compile(r"([1-9][0-9]{0,3})px")


@dataclass(frozen=True)
class Spec:
    """A parsed spec. `layers` is as it was written, and None where it was left out."""

    model: str
    layers: str | None
    options: tuple[str, ...]

    @property
    def pooling(self) -> str | None:
        """The pooling that was asked for, if any."""
        return next((option for option in self.options if option in _POOLINGS), None)

    @property
    def image_side(self) -> int | None:
        """The size in pixels at which the model is to see images, if not its own."""
        return next((int(found[1]) for found in map(_SIDE.fullmatch, self.options) if found), None)

    def settings(self, checkpoint: Checkpoint, kind: Kind, seed: int) -> Settings:
        """How this spec uses `checkpoint` on items of that `kind`. Only `+untrained` is seeded."""
        if "written" in self.options and kind != "words":
            raise InputError(f"+written is for words in sentences; leave it out for {kind}.")
        pooling = self.pooling or ("mean" if kind == "words" else None)
        return Settings(
            checkpoint,
            kind,
            pooling=pooling,
            untrained_seed=seed if "untrained" in self.options else None,
            image_side=self.image_side,
            own_embedding=self.layers is None and pooling is None,
            as_written="written" in self.options,
        )

    def choose_layers(self, depth: int) -> tuple[int, ...]:
        """The layers asked for, in rising order, where 0 is the embedding and `depth` the last."""
        if self.layers is None:
            return (depth,)
        if self.layers == "all":
            return tuple(range(depth + 1))
        layers = sorted({int(layer) for layer in self.layers.split(",")})
        if layers[-1] > depth:
            raise InputError(
                f"{self.model} has no layer {layers[-1]}. Choose from 0, its embeddings, "
                f"to {depth}."
            )
        return tuple(layers)

    def written(self, layer: int | None = None) -> str:
        """The spec of one layer, or of the model as a whole."""
        at = "" if layer is None else f"@{layer}"
        return "+".join([f"hf:{self.model}{at}", *self.options])


def parse_spec(text: str) -> Spec:
    """Parse a spec that starts with `hf:`."""
    model, rest = _split_model(text.removeprefix("hf:"))
    if not model:
        raise InputError(f"{text!r} names no model. Write hf:MODEL, with a name or a folder.")
    layers, *options = rest.split("+")
    if layers and not re.fullmatch(r"@(all|[0-9]{1,9}(, ?[0-9]{1,9})*)", layers):
        raise InputError(
            f"{layers!r} in {text!r} names no layers. Write @8, @0,4,8 or @all, or leave it out "
            "for the last layer."
        )
    for option in options:
        if "@" in option:
            raise InputError(f"In {text!r}, the layers come before the options: hf:MODEL@8+first.")
        if option not in _OPTIONS and not _SIDE.fullmatch(option):
            raise unknown_name("option", option, (*_OPTIONS, "224px"))
    for rivals in ([o for o in options if o in _POOLINGS], list(filter(_SIDE.fullmatch, options))):
        if len(rivals) > 1:
            raise InputError(
                f"{text!r} has both +{rivals[0]} and +{rivals[1]}. To compare them, give one "
                "representation for each."
            )
    return Spec(model, layers.removeprefix("@") or None, tuple(options))


def _split_model(text: str) -> tuple[str, str]:
    """Cut before the first @ or +, unless a folder has it in its name."""
    after_last_slash = max(text.rfind("/"), text.rfind("\\")) + 1
    cuts = [i for i in range(after_last_slash, len(text)) if text[i] in "@+"] + [len(text)]
    cut = next((i for i in reversed(cuts) if Path(text[:i]).expanduser().is_dir()), cuts[0])
    return text[:cut], text[cut:]
