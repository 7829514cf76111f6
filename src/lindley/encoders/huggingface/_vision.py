"""One vector for each image."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image, ImageOps

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.items import ImageFiles, Items, Numbers
from lindley.encoders._encoding import Encoding
from lindley.encoders._pictures import read_image
from lindley.encoders.huggingface._layers import Layers, common_width
from lindley.encoders.huggingface._loading import load_network, quietly
from lindley.encoders.huggingface._settings import Settings

_BATCH_PIXELS = 8 * 224 * 224
_CLASS_TOKENS = ("cls_token", "class_embedding", "distillation_token")


class ImageEncoder:
    """A vision transformer or a convolutional network, behind its own preprocessing."""

    def __init__(self, settings: Settings, device: str | None) -> None:
        loaded = load_network(settings, device)
        network, self._embed = loaded.network, loaded.embed
        # We ask for Pillow, so that installing torchvision changes no vector.
        self._processor = transformers.AutoImageProcessor.from_pretrained(
            **settings.checkpoint.arguments, backend="pil"
        )
        self._side, self._dtype = settings.image_side, getattr(torch, settings.precision)
        can_resize = "interpolate_pos_encoding" in inspect.signature(network.forward).parameters
        self._options = {"interpolate_pos_encoding": True} if self._side and can_resize else {}
        n_class_tokens = sum(name.endswith(_CLASS_TOKENS) for name, _ in network.named_parameters())
        self._pooling = settings.pooling or ("first" if n_class_tokens else "mean")
        if self._pooling == "last" or (self._pooling == "first" and not n_class_tokens):
            raise InputError(
                f"+{self._pooling} has no meaning for {settings.checkpoint.source}. For images, "
                "+mean is the mean over patches, and +first the class token of a model with one."
            )
        self._first_patch = n_class_tokens + getattr(network.config, "num_register_tokens", 0)
        sample = self._prepare(Image.new("RGB", (32, 32), "grey"))
        inputs = {"pixel_values": sample[None], **self._options}
        self._layers = Layers(network, inputs)
        if hasattr(network, "timm_model") and not self._embed:
            (last,) = self._layers(inputs, [self._layers.depth])
            if last.ndim != 4 or last.shape[1] != network.timm_model.num_features:
                raise InputError(
                    f"{settings.checkpoint.source} is a timm model, whose layers can be read only "
                    "if it is convolutional. Leave out the layers and the pooling to get its own "
                    "embedding."
                )
        self.facts = {
            "depth": self._layers.depth,
            "pooling": "own" if self._embed else self._pooling,
            "image_size": list(sample.shape[1:]),
            "new_weights": loaded.new_weights,
            **common_width(self._vectors(sample[None], range(self._layers.depth + 1))),
        }

    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        assert isinstance(items, Numbers | ImageFiles)
        pooled = []
        with quietly():
            for batch in _batches(map(self._prepare, _pictures(items))):
                pooled.append(self._vectors(batch, layers))
                advance(len(batch) / len(items))
        return [Encoding(np.concatenate(parts)) for parts in zip(*pooled, strict=True)]

    def _vectors(self, batch: torch.Tensor, layers: Sequence[int]) -> list[Floats]:
        inputs = {"pixel_values": batch, **self._options}
        if self._embed:
            return [self._layers.embedded(self._embed, inputs).numpy()]
        return [self._pool(each.float()).numpy().copy() for each in self._layers(inputs, layers)]

    def _prepare(self, picture: Image.Image) -> torch.Tensor:
        """`[channel, height, width]`, sized and normalised."""
        options: dict[str, Any] = {}
        if self._side:
            picture = ImageOps.fit(picture, (self._side, self._side))
            options = {"do_resize": False, "do_center_crop": False}
        prepared = self._processor(picture, return_tensors="pt", **options)
        pixels: torch.Tensor = prepared["pixel_values"][0]
        return pixels.to(self._dtype)

    def _pool(self, state: torch.Tensor) -> torch.Tensor:
        if state.ndim == 4:  # [image, feature, height, width]
            return state.mean(dim=(2, 3))
        if self._pooling == "first":
            return state[:, 0]
        return state[:, self._first_patch :].mean(dim=1)


def _pictures(items: Numbers | ImageFiles) -> Iterator[Image.Image]:
    if isinstance(items, ImageFiles):
        return map(read_image, items.paths)
    images = items.values[..., 0] if items.values.shape[-1] == 1 else items.values
    return (Image.fromarray(image).convert("RGB") for image in images)


def _batches(images: Iterator[torch.Tensor]) -> Iterator[torch.Tensor]:
    """Runs of images of one size, under a budget of pixels."""
    for shape, run in groupby(images, key=lambda image: image.shape):
        size = max(1, _BATCH_PIXELS // (shape[-2] * shape[-1]))
        while batch := list(islice(run, size)):
            yield torch.stack(batch)
