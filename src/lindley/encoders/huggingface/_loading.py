"""Loading the part of a model that we use: quietly, in float32, from safetensors only."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers.utils import logging

from lindley.core.errors import InputError, LindleyError
from lindley.core.seeds import stream
from lindley.encoders.huggingface._checkpoint import Checkpoint
from lindley.encoders.huggingface._settings import Settings

_UNUSED_WEIGHTS = ("pooler", "mask_token")
_WEIGHTS = "model.safetensors"
# In place of any kernel that the configuration names, which would be code from the Hub.
_OWN_ATTENTION = {"attn_implementation": None}


def load_network(settings: Settings, device: str | None) -> tuple[Any, list[str]]:
    """The network in evaluation mode, and the names of its weights that the checkpoint lacks."""
    target = _device(device)
    for_text = settings.for_text
    config = transformers.AutoConfig.from_pretrained(**settings.checkpoint.arguments)
    if hasattr(config, "mask_ratio"):
        config.mask_ratio = 0.0  # A masked autoencoder would hide patches at random.
    has_text_encoder = for_text and type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    auto = transformers.AutoModelForTextEncoding if has_text_encoder else transformers.AutoModel
    with torch.random.fork_rng(devices=[]):
        seed = stream(settings.untrained_seed or 0, "model weights").integers(2**63)
        torch.default_generator.manual_seed(int(seed))
        if settings.untrained_seed is None:
            _require_safetensors(settings.checkpoint, config)
            model, report = auto.from_pretrained(
                **settings.checkpoint.arguments,
                config=config,
                dtype=torch.float32,
                use_safetensors=True,
                output_loading_info=True,
                **_OWN_ATTENTION,
            )
            missing = report["missing_keys"]
        else:
            model = auto.from_config(
                config, dtype=torch.float32, trust_remote_code=False, **_OWN_ATTENTION
            )
            missing = []
    network = _tower(model, for_text, settings)
    used = {id(weight) for weight in network.parameters()}
    new_weights = [
        name
        for name, weight in model.named_parameters()
        if name in missing and id(weight) in used and not any(s in name for s in _UNUSED_WEIGHTS)
    ]
    for each in (network.config, config):
        each.use_cache = False
    return network.eval().requires_grad_(False).to(target), new_weights


def _require_safetensors(checkpoint: Checkpoint, config: Any) -> None:
    """Whatever it is told, transformers reads a pickle that the configuration or an index names."""
    name = getattr(config, "transformers_weights", None)
    name = name or (_WEIGHTS if checkpoint.file(_WEIGHTS) else f"{_WEIGHTS}.index.json")
    index = checkpoint.json(name) if name.endswith(".index.json") else None
    files = index["weight_map"].values() if index else [name]
    if not all(file.endswith(".safetensors") for file in files):
        raise _unloadable(
            checkpoint,
            f"it has no {_WEIGHTS} with its weights, and pickled weights can run code "
            "(save_pretrained converts a model that you trust)",
        )


def _tower(model: Any, for_text: bool, settings: Settings) -> Any:
    """The encoder of an encoder-decoder, or the half of a model like CLIP that reads our data."""
    network = getattr(model, "text_model" if for_text else "vision_model", model)
    if hasattr(network, "encoder") and hasattr(network, "decoder"):
        network = network.encoder
    if network.main_input_name != ("input_ids" if for_text else "pixel_values"):
        example = "google-bert/bert-base-cased" if for_text else "facebook/dinov2-small"
        raise InputError(
            f"{settings.checkpoint.source} is no model for {'text' if for_text else 'images'}, "
            f"and the data are {settings.kind}. Choose one such as {example}."
        )
    return network


def _device(name: str | None) -> torch.device:
    try:
        return torch.empty(0, device=name or "cpu").device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"The device {name!r} cannot be used ({_first_line(error)}). Choose cpu, or a device "
            "that this installation of torch supports, such as cuda, cuda:1 or mps."
        ) from error


@contextmanager
def quietly() -> Iterator[None]:
    """Hide the load reports and advice of transformers. Downloads keep their bars."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity(logging.CRITICAL)
    hook = logging.set_tqdm_hook(
        lambda make, args, kwargs: make(*args, **{**kwargs, "disable": True})
    )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        logging.set_tqdm_hook(hook)
        logging.set_verbosity(verbosity)


@contextmanager
def explained(checkpoint: Checkpoint) -> Iterator[None]:
    """Load quietly, and turn the many ways in which that fails into a message."""
    try:
        with quietly():
            yield
    except LindleyError:
        raise
    except (
        OSError,
        ValueError,
        TypeError,
        KeyError,
        ImportError,
        RuntimeError,
        SafetensorError,
    ) as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise InputError(
                f"{checkpoint.source} does not fit in the device's memory. Free some of it, choose "
                "a smaller model, or use --device cpu."
            ) from error
        if "trust_remote_code" in str(error):
            reason = "it needs code of its own, which Lindley does not run"
        else:
            reason = _first_line(error)
        raise _unloadable(checkpoint, reason) from error


def _unloadable(checkpoint: Checkpoint, reason: str) -> InputError:
    return InputError(
        f"{checkpoint.source} cannot be loaded: {reason}. Choose another model, or compute its "
        "vectors yourself and give them as FILE.npy."
    )


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
