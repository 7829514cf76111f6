"""The steps that a sentence-transformers model documents for turning states into one vector."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from safetensors.torch import load_file

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.encoders.huggingface._checkpoint import Checkpoint, without_progress_bars

_Step: TypeAlias = Callable[[Floats], Floats]

_POOLINGS = {
    "cls": "first",
    "cls_token": "first",
    "mean": "mean",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean",
    "weightedmean_tokens": "weightedmean",
    "lasttoken": "last",
}
_ACTIVATIONS: dict[str, _Step] = {"Identity": np.asarray, "Tanh": np.tanh}


@dataclass(frozen=True)
class Recipe:
    """A model's own pooling, the named steps after it, and how it wants its texts."""

    pooling: str
    steps: tuple[tuple[str, _Step], ...]
    limit: int | None
    lower_case: bool

    def finish(self, vectors: Floats, *, trained_output: bool) -> Floats:
        """Apply the steps. A projection has only been learnt for the trained last layer."""
        for name, step in self.steps:
            if trained_output or name != "Dense":
                vectors = step(vectors)
        return vectors


def read_recipe(checkpoint: Checkpoint) -> Recipe | None:
    """The recipe in `modules.json`; None for a model without one."""
    with without_progress_bars():
        if (modules := checkpoint.json("modules.json")) is None:
            return None
        pooling = None
        steps: list[tuple[str, _Step]] = []
        for module in modules:
            kind, folder = module["type"].rpartition(".")[2], module["path"]
            if kind == "Pooling":
                pooling = _pooling(checkpoint, checkpoint.json(f"{folder}/config.json"))
            elif kind == "Normalize":
                steps.append((kind, _normalise))
            elif kind == "Dense":
                steps.append((kind, _dense(checkpoint, folder)))
            elif kind != "Transformer":
                raise _unsupported(checkpoint, f"a {kind} module")
        if pooling is None:
            raise _unsupported(checkpoint, "no pooling module")
        text = checkpoint.json("sentence_bert_config.json") or {}
    return Recipe(
        pooling, tuple(steps), text.get("max_seq_length"), bool(text.get("do_lower_case"))
    )


def _pooling(checkpoint: Checkpoint, config: dict[str, Any]) -> str:
    prefix = "pooling_mode_"
    flags = [
        key.removeprefix(prefix) for key, on in config.items() if key.startswith(prefix) and on
    ]
    modes = config.get("pooling_mode") or flags
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise _unsupported(checkpoint, f"pooling by {mode}")
    return _POOLINGS[mode]


def _normalise(vectors: Floats) -> Floats:
    norms: Floats = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.maximum(norms, 1e-12)


def _dense(checkpoint: Checkpoint, folder: str) -> _Step:
    activation = checkpoint.json(f"{folder}/config.json")["activation_function"].rpartition(".")[2]
    path = checkpoint.file(f"{folder}/model.safetensors")
    if path is None or activation not in _ACTIVATIONS:
        raise _unsupported(checkpoint, f"a projection that is pickled or ends in {activation}")
    weights = {name: tensor.to(torch.float32).numpy() for name, tensor in load_file(path).items()}
    matrix, bias = weights["linear.weight"].T, weights.get("linear.bias", 0)
    return lambda vectors: _ACTIVATIONS[activation](vectors @ matrix + bias)


def _unsupported(checkpoint: Checkpoint, what: str) -> InputError:
    return InputError(
        f"{checkpoint.source} is a sentence-transformers model with {what}, which Lindley cannot "
        "reproduce. Add +mean for plain pooling, or give its own vectors as FILE.npy."
    )
