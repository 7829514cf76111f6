"""Loading the part of a model that we use: quietly, and from safetensors only."""

import textwrap
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers
from transformers.utils import logging

from lindley.core.devices import is_out_of_memory
from lindley.core.errors import InputError, LindleyError
from lindley.core.seeds import stream
from lindley.encoders.huggingface._checkpoint import Checkpoint
from lindley.encoders.huggingface._families import Embed, model_class, own_embedding, tower
from lindley.encoders.huggingface._settings import Settings

_UNUSED_WEIGHTS = ("pooler", "mask_token")
_WEIGHTS = "model.safetensors"
_LONGEST_REASON = 600
# This overrides any kernel that the configuration names, which would be code from the Hub.
_OWN_ATTENTION = {"attn_implementation": None}


@dataclass(frozen=True)
class Loaded:
    """The parts of a model that we use, in evaluation mode.

    Attributes:
        network: The part that has the layers.
        embed: Gives the model's own embedding, if it has one and the settings ask for it.
        new_weights: The names of the network's weights that the checkpoint lacks.
    """

    network: Any
    embed: Embed | None
    new_weights: list[str]


def load_network(settings: Settings, device: str | None) -> Loaded:
    """Load the model, and move what is needed of it to the device."""
    target = device_named(device)
    model, missing = load_model(settings, lambda config: model_class(config, settings.for_text))
    network = tower(model, settings)
    in_network = {id(weight) for weight in network.parameters()}
    lacking = {name: id(weight) for name, weight in model.named_parameters() if name in missing}
    new_weights = [
        name
        for name, weight in lacking.items()
        if weight in in_network and not any(part in name for part in _UNUSED_WEIGHTS)
    ]
    # A classifier that was made from CLIP has lost the projection, and with it the embedding.
    is_whole = in_network.issuperset(lacking.values())
    embed = own_embedding(model, settings.for_text) if settings.own_embedding and is_whole else None
    for each in (network, model):
        each.config.use_cache = False
    (model if embed else network).eval().requires_grad_(False).to(target)
    return Loaded(network, embed, new_weights)


def load_model(settings: Settings, family_of: Callable[[Any], Any]) -> tuple[Any, Collection[str]]:
    """The model of the class that `family_of` its configuration is, and the weights it lacks."""
    config = transformers.AutoConfig.from_pretrained(
        **settings.checkpoint.arguments, **_OWN_ATTENTION
    )
    if hasattr(config, "mask_ratio"):
        config.mask_ratio = 0.0  # A masked autoencoder would hide patches at random.
    family = family_of(config)
    if family is transformers.AutoModelForTextEncoding:
        config.is_encoder_decoder = False  # Or T5Gemma would not load without its decoder.
    dtype = getattr(torch, settings.precision)
    with torch.random.fork_rng(devices=[]):
        seed = stream(settings.untrained_seed or 0, "model weights").integers(2**63)
        torch.default_generator.manual_seed(int(seed))
        if settings.untrained_seed is not None:
            if issubclass(family, transformers.PreTrainedModel):
                return family(config).to(dtype), []
            options = {"dtype": dtype, "trust_remote_code": False, **_OWN_ATTENTION}
            return family.from_config(config, **options), []
        _require_safetensors(settings.checkpoint, config)
        model, report = family.from_pretrained(
            **settings.checkpoint.arguments,
            config=config,
            dtype=dtype,
            use_safetensors=True,
            output_loading_info=True,
            **_OWN_ATTENTION,
        )
    return model, report["missing_keys"]


def _require_safetensors(checkpoint: Checkpoint, config: Any) -> None:
    """Even with `use_safetensors`, transformers reads a pickle that a config or an index names."""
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


def device_named(name: str | None) -> torch.device:
    """That device, if torch can use it; by default the CPU."""
    try:
        return torch.empty(0, device=name or "cpu").device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"The device {name!r} cannot be used ({_gist(error)}). Choose cpu, or a device "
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
    except Exception as error:  # Each family of models fails in ways of its own.
        if is_out_of_memory(error):
            raise InputError(
                f"{checkpoint.source} does not fit in the device's memory. Free some of it, add "
                "+bfloat16, choose a smaller model, or use --device cpu."
            ) from error
        if "trust_remote_code" in str(error):
            reason = "it needs code of its own, which Lindley does not run"
        else:
            reason = _gist(error)
        raise _unloadable(checkpoint, reason) from error


def _unloadable(checkpoint: Checkpoint, reason: str) -> InputError:
    return InputError(
        f"{checkpoint.source} cannot be loaded: {reason}. Choose another model, or compute its "
        "vectors yourself and give them as FILE.npy."
    )


def _gist(error: Exception) -> str:
    """The first paragraph in one line. Some go on to list every model that transformers has."""
    paragraph = str(error).strip().partition("\n\n")[0]
    return textwrap.shorten(paragraph, _LONGEST_REASON).rstrip(".") or type(error).__name__
