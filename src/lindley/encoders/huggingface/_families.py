"""Where each family of models keeps the network that reads our data, and its own embedding."""

from collections.abc import Callable
from typing import Any, TypeAlias

import transformers
from torch import Tensor

from lindley.core.errors import InputError
from lindley.encoders.huggingface._settings import Settings

Embed: TypeAlias = Callable[..., Tensor]
"""From a model's inputs, by name, to `[example, feature]`."""

_TEXT_PARTS = ("text_model", "language_model", "ctx_encoder", "question_encoder", "bert_model")
_IMAGE_PARTS = ("vision_model", "vision_tower")
# These are loaded by name, since AutoModel would build another class and leave weights out.
_BY_NAME = (
    "CLIPTextModelWithProjection",
    "CLIPVisionModelWithProjection",
    "DPRContextEncoder",
    "SiglipTextModel",
)
_DUAL_ENCODERS = (
    "AltCLIPModel",
    "ChineseCLIPModel",
    "CLIPModel",
    "MetaClip2Model",
    "Siglip2Model",
    "SiglipModel",
)
# The output that holds the embedding. Other poolers, such as BERT's, serve a task of pretraining.
_EMBEDDINGS = {
    "CLIPTextModelWithProjection": "text_embeds",
    "CLIPVisionModelWithProjection": "image_embeds",
    "DINOv3ConvNextModel": "pooler_output",
    "DPRContextEncoder": "pooler_output",
    "DPRQuestionEncoder": "pooler_output",
    "SiglipTextModel": "pooler_output",
    "SiglipVisionModel": "pooler_output",
    "TimmWrapperModel": "pooler_output",
}


def model_class(config: Any, for_text: bool) -> Any:
    """The class to load, which has no decoder where transformers has such a class."""
    for name in config.architectures or ():
        if name in _BY_NAME:
            return getattr(transformers, name)
    if for_text and type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        return transformers.AutoModelForTextEncoding
    return transformers.AutoModel


def tower(model: Any, settings: Settings) -> Any:
    """The part that reads our data: an encoder without its decoder, or one half of CLIP."""
    network = model
    while (inner := _inner(network, settings.for_text)) is not None:
        network = inner
    reads, example = (
        ("input_ids", "google-bert/bert-base-cased")
        if settings.for_text
        else ("pixel_values", "facebook/dinov2-small")
    )
    if network.main_input_name != reads:
        raise InputError(
            f"{settings.checkpoint.source} is no model for "
            f"{'text' if settings.for_text else 'images'}, and the data are {settings.kind}. "
            f"Choose one such as {example}."
        )
    return network


def _inner(network: Any, for_text: bool) -> Any:
    names: tuple[str, ...] = _TEXT_PARTS if for_text else _IMAGE_PARTS
    if hasattr(network, "decoder"):
        names += ("encoder",)
    parts = (getattr(network, name, None) for name in names)
    return next((part for part in parts if isinstance(part, transformers.PreTrainedModel)), None)


def own_embedding(model: Any, for_text: bool) -> Embed | None:
    """The one vector that the model was trained to give an input, if it has such a thing."""
    if type(model).__name__ in _DUAL_ENCODERS:
        features = model.get_text_features if for_text else model.get_image_features
        return lambda **inputs: features(**inputs).pooler_output
    output = _EMBEDDINGS.get(type(model).__name__)
    if output is None or not getattr(model, "use_head", True):
        return None
    return lambda **inputs: model(**inputs)[output]
