"""The steps by which a sentence-transformers model turns a text into one vector.

A setting that is not known here might change the vectors, so it is refused and never ignored.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from lindley.core.array_files import read_tensors, widened
from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.encoders.huggingface._checkpoint import CONFIG, MODULES, Checkpoint
from lindley.encoders.huggingface._settings import Settings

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
_POOLING_FLAG = "pooling_mode_"
_ACTIVATIONS: dict[str, _Step] = {"Identity": np.asarray, "Tanh": np.tanh}
_ON_THE_POOLED_VECTOR = dict.fromkeys(
    ("module_input_name", "module_output_name"), "sentence_embedding"
)
_ARCHITECTURES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_HARMLESS = ("unpad_inputs", "query_length", "document_length", "query_expansion")
_METADATA = ("__version__", "requirements", "similarity_fn_name")


@dataclass(frozen=True)
class Pipeline:
    """A model's own pooling, the named steps after it, and how it wants its texts.

    Attributes:
        pooling: How the states of a text's tokens become one vector.
        steps: What is done to that vector, in order.
        limit: The most tokens that it reads at once, if it says.
        lower_case: Whether it reads texts in lower case.
        prompt: What it puts before each text.
        pools_prompt: Whether the prompt's tokens are pooled with the text's.
    """

    pooling: str
    steps: tuple[tuple[str, _Step], ...]
    limit: int | None
    lower_case: bool
    prompt: str
    pools_prompt: bool

    def prepare(self, text: str) -> str:
        prompted = self.prompt + text
        return prompted.lower() if self.lower_case else prompted

    def finish(self, vectors: Floats, *, trained_output: bool) -> Floats:
        """Apply the steps. All but normalising were learnt for the `trained_output` only."""
        for name, step in self.steps:
            if trained_output or name == "Normalize":
                vectors = step(vectors)
        return vectors


class _UnsupportedError(Exception):
    """Its argument names the part of a pipeline that we cannot follow."""


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))


# An export for transformers.js leaves the pipeline out, and names its original in config.json.
_OF_ORIGINALS = {
    "sentence-transformers/all-MiniLM-L6-v2": Pipeline(
        "mean", (("Normalize", _unit),), limit=256, lower_case=False, prompt="", pools_prompt=True
    )
}


def read_pipeline(settings: Settings) -> Pipeline | None:
    """The pipeline in `modules.json`; None without one, or if the settings choose the pooling."""
    checkpoint = settings.checkpoint
    if settings.kind != "texts" or settings.pooling is not None:
        return None
    if (modules := checkpoint.json(MODULES)) is None:
        original = checkpoint.json(CONFIG).get("_name_or_path")
        return _OF_ORIGINALS.get(original) if checkpoint.onnx else None
    try:
        return _pipeline(checkpoint, modules)
    except _UnsupportedError as error:
        raise InputError(
            f"{checkpoint.source} is a sentence-transformers model with {error}, which Lindley "
            "cannot reproduce. Add +mean for plain pooling, or give its own vectors as FILE.npy."
        ) from None


def _pipeline(checkpoint: Checkpoint, modules: list[dict[str, Any]]) -> Pipeline:
    kinds = [_kind(module["type"]) for module in modules]
    if kinds[:2] != ["Transformer", "Pooling"] or not {"Dense", "Normalize"} >= set(kinds[2:]):
        raise _UnsupportedError(f"the modules {', '.join(kinds)}")
    pooling, pools_prompt = _pooling(checkpoint.json(f"{modules[1]['path']}/config.json"))
    steps = [
        (kind, (_dense if kind == "Dense" else _normalise)(checkpoint, module["path"]))
        for kind, module in zip(kinds[2:], modules[2:], strict=True)
    ]
    text = _transformer_config(checkpoint)
    model = _checked(
        checkpoint.json("config_sentence_transformers.json"),
        *("prompts", "default_prompt_name", "truncate_dim", *_METADATA),
        model_type="SentenceTransformer",
    )
    if width := model.get("truncate_dim"):
        steps.append(("Truncate", lambda vectors: vectors[:, :width]))
    prompt = (model.get("prompts") or {}).get(model.get("default_prompt_name")) or ""
    return Pipeline(
        pooling,
        tuple(steps),
        text.get("max_seq_length"),
        bool(text.get("do_lower_case")),
        prompt,
        pools_prompt or not prompt,
    )


def _kind(module_type: str) -> str:
    """The short name of a standard module. Any other keeps its path, and so is refused."""
    is_standard = module_type.startswith("sentence_transformers.")
    return module_type.rpartition(".")[2] if is_standard else module_type


def _checked(config: Any, *free: str, **fixed: str) -> dict[str, Any]:
    """`config`, unless a setting in it is neither empty, nor `free`, nor at its `fixed` value."""
    for name, value in (config or {}).items():
        if name not in free and value not in (None, {}, [], fixed.get(name)):
            raise _UnsupportedError(f"the setting {name} = {value!r}")
    return config or {}


def _transformer_config(checkpoint: Checkpoint) -> dict[str, Any]:
    # Early releases named the file after the architecture.
    files = (checkpoint.json(f"sentence_{name}_config.json") for name in _ARCHITECTURES)
    config = _checked(
        next((file for file in files if file is not None), None),
        *("max_seq_length", "do_lower_case", "modality_config", *_HARMLESS),
        transformer_task="feature-extraction",
        module_output_name="token_embeddings",
    )
    modalities = config.get("modality_config") or {}
    if "message" in modalities:
        raise _UnsupportedError("a chat template")
    _checked(modalities.get("text"), method="forward", method_output_name="last_hidden_state")
    return config


def _pooling(config: dict[str, Any] | None) -> tuple[str, bool]:
    """The pooling, and whether it takes in a prompt."""
    if config is None:
        raise _UnsupportedError("a pooling module that lacks its config.json")
    flags = [name for name in config if name.startswith(_POOLING_FLAG)]
    widths = ("embedding_dimension", "word_embedding_dimension")
    _checked(config, "pooling_mode", "include_prompt", *flags, *widths)
    flagged = [name.removeprefix(_POOLING_FLAG) for name in flags if config[name]]
    modes = config.get("pooling_mode") or flagged or "mean"
    mode = modes if isinstance(modes, str) else " and ".join(modes)
    if mode not in _POOLINGS:
        raise _UnsupportedError(f"pooling by {mode}")
    return _POOLINGS[mode], config.get("include_prompt", True)


def _normalise(checkpoint: Checkpoint, folder: str) -> _Step:
    _checked(checkpoint.json(f"{folder}/config.json"), **_ON_THE_POOLED_VECTOR)
    return _unit


def _dense(checkpoint: Checkpoint, folder: str) -> _Step:
    config = checkpoint.json(f"{folder}/config.json")
    path = checkpoint.file(f"{folder}/model.safetensors")
    if config is None or path is None:
        raise _UnsupportedError("a projection that lacks its config.json or model.safetensors")
    followed = ("in_features", "out_features", "bias", "activation_function", "use_residual")
    _checked(config, *followed, **_ON_THE_POOLED_VECTOR)
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise _UnsupportedError(f"a projection that ends in {activation}")
    weights = {
        name: np.array(widened(each), np.float32) for name, each in read_tensors(path).items()
    }
    matrix, bias = weights["linear.weight"].T, weights.get("linear.bias", 0)

    def project(vectors: Floats) -> Floats:
        projected = _ACTIVATIONS[activation](vectors @ matrix + bias)
        if not config.get("use_residual"):
            return projected
        same_width = vectors.shape == projected.shape
        return projected + (vectors if same_width else vectors @ weights["residual.weight"].T)

    return project
