"""One vector for each word of a sentence, or for each text."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.items import Items
from lindley.encoders._encoding import Encoding
from lindley.encoders.huggingface._chat import ChatTemplate
from lindley.encoders.huggingface._checkpoint import Checkpoint
from lindley.encoders.huggingface._layers import Layers, common_width
from lindley.encoders.huggingface._loading import Loaded, load_network, quietly
from lindley.encoders.huggingface._pieces import Splitter
from lindley.encoders.huggingface._reader import Reader, window_limit
from lindley.encoders.huggingface._recipe import read_recipe
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._windows import batches, padded, pooling_matrix

# What a batch costs beyond its pieces, in pieces. A CPU reads the weights once more; an accelerator
# is taken to idle on all but large batches.
_CPU_OVERHEAD, _ACCELERATOR_OVERHEAD = 32, 1024


class TextEncoder:
    """An encoder, a decoder, or the encoder half of a model that has both."""

    def __init__(self, settings: Settings, device: str | None) -> None:
        if settings.image_side:
            raise InputError(f"+{settings.image_side}px is for images; leave it out for text.")
        checkpoint = settings.checkpoint
        loaded = self._load(settings, device)
        self._tokenizer = tokenizer = _load_tokenizer(checkpoint, loaded.network)
        self._recipe = recipe = read_recipe(settings)
        self._settings, splitter = settings, Splitter(tokenizer)
        template = ChatTemplate(tokenizer, checkpoint.source) if settings.chat else None
        self._pad = tokenizer.pad_token_id or 0

        trial = [*splitter.before, *splitter.sample, *splitter.after]
        self._layers = Layers(loaded.network, self._inputs([trial]))
        on_cpu = self._layers.device.type == "cpu"
        self._overhead = _CPU_OVERHEAD if on_cpu else _ACCELERATOR_OVERHEAD
        limit = _limit(loaded.network, (recipe and recipe.limit) or tokenizer.model_max_length)
        self._embed = embed = None if recipe else loaded.embed
        self._embed_inputs = {"input_ids", "attention_mask"} & set(tokenizer.model_input_names)
        self._least_width, self._shares_start = 0, False
        self._may_pad = self._ignores_padding(trial, limit)
        if embed and not self._may_pad:  # SigLIP reads its last position, and always had them all.
            self._least_width, self._may_pad = limit, True
        # A decoder's first state is huge and says little, so a start piece takes that place and
        # is not read. A model with a recipe or an embedding was trained to do without.
        needs_start = not recipe and not embed and self._is_decoder(trial)
        self._shares_start = needs_start and self._can_share_start(trial)
        self._reader = Reader.of(
            settings, splitter, recipe, limit, template=template, needs_start=needs_start
        )
        self.facts = self._describe(trial) | {"new_weights": loaded.new_weights}

    @quietly()
    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        """The items at each of `layers`, in one pass; `advance` is told each share that is done."""
        windows, notices = self._reader.windows(items)
        n_pieces = sum(len(window.pieces) for window in windows)
        sums: dict[int, Floats] = {}
        for batch in batches(windows, may_pad=self._may_pad, overhead=self._overhead):
            inputs = self._inputs([window.pieces for window in batch], self._least_width)
            mask = inputs["attention_mask"].numpy()
            rows, pool = pooling_matrix(batch, mask.shape[1])
            for layer, state in zip(layers, self._states(inputs, layers), strict=True):
                if state.shape[:2] != mask.shape:
                    raise InputError(
                        f"At layer {layer} this model has no state for each piece, since it merges "
                        "them. Choose another layer."
                    )
                if layer not in sums:
                    sums[layer] = np.zeros((len(items), state.shape[-1]), np.float32)
                sums[layer][rows] += pool @ state.flatten(0, 1).float().numpy()
            advance(mask.sum() / n_pieces)
        return [Encoding(self._finish(sums[layer], layer), notices) for layer in layers]

    def _load(self, settings: Settings, device: str | None) -> Loaded:
        return load_network(settings, device)

    def _describe(self, trial: list[int]) -> dict[str, Any]:
        depth = self._layers.depth
        layers = [depth] if self._embed else range(depth + 1)
        states = self._states(self._inputs([trial]), layers)
        pooled = (state[:, 0].float().numpy() for state in states)
        return {
            "depth": depth,
            **self._reader.facts,
            **({"pooling": "own"} if self._embed else {}),
            **common_width(list(map(self._finish, pooled, layers))),
        }

    def _states(self, inputs: dict[str, torch.Tensor], layers: Sequence[int]) -> list[torch.Tensor]:
        """`[window, piece, feature]`. A model's own embedding stands in for every state."""
        if self._shares_start:
            return self._layers.sharing_start(inputs, layers)
        if self._embed is None:
            return self._layers(inputs, layers)
        vectors = self._layers.embedded(self._embed, {k: inputs[k] for k in self._embed_inputs})
        return [vectors[:, None].expand(*inputs["input_ids"].shape, -1)]

    def _finish(self, vectors: Floats, layer: int) -> Floats:
        if self._recipe is None:
            return vectors
        trained_output = self._settings.untrained_seed is None and layer == self._layers.depth
        return self._recipe.finish(vectors, trained_output=trained_output)

    def _inputs(
        self, sequences: Sequence[Sequence[int]], width: int = 0
    ) -> dict[str, torch.Tensor]:
        pieces, mask = padded(sequences, self._pad, width)
        return {"input_ids": torch.from_numpy(pieces), "attention_mask": torch.from_numpy(mask)}

    def _is_decoder(self, trial: list[int]) -> bool:
        """Whether a state is blind to the pieces after it, which few configurations say."""
        other_piece = abs(trial[0] - 1)
        (states,) = self._layers(self._inputs([[*trial, trial[0]], [*trial, other_piece]]), [1])
        return _alike(states[0, :-1], states[1, :-1], tolerance=1e-6)

    def _ignores_padding(self, trial: list[int], limit: int) -> bool:
        """A model that mixes by convolution or by Fourier transform does not."""
        last = [self._layers.depth]
        (alone,) = self._states(self._inputs([trial]), last)
        (together,) = self._states(self._inputs([trial], min(2 * len(trial), limit)), last)
        return _alike(alone[0], together[0, : len(trial)], tolerance=self._rounding)

    def _can_share_start(self, trial: list[int]) -> bool:
        """A decoder with a recurrent state, or a cache of its own kind, may not."""
        inputs = self._inputs([[*trial, trial[0]], [*trial[:-1], abs(trial[-1] - 1), trial[0]]])
        last = [self._layers.depth]
        try:
            (shared,) = self._layers.sharing_start(inputs, last, least=1)
        except (AttributeError, TypeError, ValueError, IndexError, RuntimeError):
            return False
        return _alike(self._layers(inputs, last)[0], shared, tolerance=self._rounding)

    @property
    def _rounding(self) -> float:
        """How far two ways to compute the same states may differ, relative to their norm."""
        return max(1e-4, 4 * torch.finfo(self._layers.dtype).eps)


def _alike(first: torch.Tensor, second: torch.Tensor, *, tolerance: float) -> bool:
    return bool((first - second).float().norm() <= tolerance * first.float().norm())


def _load_tokenizer(checkpoint: Checkpoint, network: Any) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(**checkpoint.arguments)
    # Without its files, a tokenizer is built all the same, and knows only its special pieces.
    is_empty = len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1
    if is_empty or tokenizer.vocab_size > getattr(network.config, "vocab_size", len(tokenizer)):
        raise InputError(
            f"{checkpoint.source} has no tokenizer that fits the model. Save the model's own "
            "there, with save_pretrained."
        )
    return tokenizer


def _limit(network: Any, stated: int) -> int:
    """The most pieces that the model takes."""
    positions = getattr(network.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa counts positions from after its padding piece.
    return window_limit(positions, stated)
