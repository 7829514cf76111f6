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
from lindley.encoders.huggingface._checkpoint import Checkpoint
from lindley.encoders.huggingface._layers import Layers, common_width
from lindley.encoders.huggingface._loading import Loaded, load_network, quietly
from lindley.encoders.huggingface._reader import Reader
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._windows import batches, padded, pooling_matrix

# The fixed cost of a batch, in tokens. A CPU must read the weights once more, and an accelerator
# is assumed to be partly idle on all but large batches.
_CPU_OVERHEAD, _ACCELERATOR_OVERHEAD = 32, 1024


class TextEncoder:
    """An encoder, a decoder, or the encoder half of a model that has both."""

    def __init__(self, settings: Settings, device: str | None) -> None:
        loaded = self._load(settings, device)
        self._tokenizer = tokenizer = _load_tokenizer(settings.checkpoint, loaded.network)
        self._reader = reader = Reader(settings, tokenizer, _n_positions(loaded.network))
        self._is_trained = settings.untrained_seed is None
        # What the network can do is found by trying it on a few tokens.
        splitter = reader.splitter
        self._sample = [*splitter.before, *splitter.sample, *splitter.after]
        self._layers = Layers(loaded.network, self._inputs([self._sample]))
        on_cpu = self._layers.device.type == "cpu"
        self._overhead = _CPU_OVERHEAD if on_cpu else _ACCELERATOR_OVERHEAD
        self._embed = None if reader.pipeline else loaded.embed
        self._least_width, self._shares_start = 0, False
        self._may_pad = self._ignores_padding()
        if self._embed and not self._may_pad:
            # SigLIP reads its last position, and was trained on inputs padded to its full length.
            self._least_width, self._may_pad = reader.limit, True
        # A decoder's first state is huge and says little, so a start token takes that place. A
        # model with a pipeline or an embedding of its own was trained without one.
        if not reader.pipeline and not self._embed and self._is_decoder():
            reader.skip_first_token()
            self._shares_start = self._can_share_start()
        self.facts = self._describe() | {"new_weights": loaded.new_weights}

    @quietly()
    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        windows, notices = self._reader.windows(items)
        n_tokens = sum(len(window.tokens) for window in windows)
        sums: dict[int, Floats] = {}
        for batch in batches(windows, may_pad=self._may_pad, overhead=self._overhead):
            inputs = self._inputs([window.tokens for window in batch], self._least_width)
            mask = inputs["attention_mask"].numpy()
            rows, pool = pooling_matrix(batch, mask.shape[1])
            for layer, state in zip(layers, self._states(inputs, layers), strict=True):
                if state.shape[:2] != mask.shape:
                    raise InputError(
                        f"At layer {layer} this model has no state for each token, since it merges "
                        "them. Choose another layer."
                    )
                if layer not in sums:
                    sums[layer] = np.zeros((len(items), state.shape[-1]), np.float32)
                sums[layer][rows] += pool @ state.flatten(0, 1).float().numpy()
            advance(mask.sum() / n_tokens)
        return [Encoding(self._finish(sums[layer], layer), notices) for layer in layers]

    def _load(self, settings: Settings, device: str | None) -> Loaded:
        return load_network(settings, device)

    def _describe(self) -> dict[str, Any]:
        depth = self._layers.depth
        layers = [depth] if self._embed else range(depth + 1)
        states = self._states(self._inputs([self._sample]), layers)
        pooled = (state[:, 0].float().numpy() for state in states)
        return {
            "depth": depth,
            **self._reader.facts,
            **({"pooling": "own"} if self._embed else {}),
            **common_width(list(map(self._finish, pooled, layers))),
        }

    def _states(self, inputs: dict[str, torch.Tensor], layers: Sequence[int]) -> list[torch.Tensor]:
        """`[window, token, feature]`. A model's own embedding stands in for every state."""
        if self._shares_start:
            return self._layers.sharing_start(inputs, layers)
        if self._embed is None:
            return self._layers(inputs, layers)
        taken = {name: inputs[name] for name in inputs if name in self._tokenizer.model_input_names}
        vectors = self._layers.embedded(self._embed, taken)
        return [vectors[:, None].expand(*inputs["input_ids"].shape, -1)]

    def _finish(self, vectors: Floats, layer: int) -> Floats:
        if (pipeline := self._reader.pipeline) is None:
            return vectors
        is_output = self._is_trained and layer == self._layers.depth
        return pipeline.finish(vectors, trained_output=is_output)

    def _inputs(
        self, sequences: Sequence[Sequence[int]], width: int = 0
    ) -> dict[str, torch.Tensor]:
        tokens, mask = padded(sequences, self._tokenizer.pad_token_id or 0, width)
        return {"input_ids": torch.from_numpy(tokens), "attention_mask": torch.from_numpy(mask)}

    def _is_decoder(self) -> bool:
        """Whether a state is blind to the tokens after it, which few configurations say."""
        sample = self._sample
        inputs = self._inputs([[*sample, sample[0]], [*sample, abs(sample[0] - 1)]])
        (states,) = self._layers(inputs, [1])
        return _alike(states[0, :-1], states[1, :-1], tolerance=1e-6)

    def _ignores_padding(self) -> bool:
        """A model that mixes by convolution or by Fourier transform does not."""
        last, n = [self._layers.depth], len(self._sample)
        (alone,) = self._states(self._inputs([self._sample]), last)
        (longer,) = self._states(self._inputs([self._sample], min(2 * n, self._reader.limit)), last)
        return _alike(alone[0], longer[0, :n], tolerance=self._rounding)

    def _can_share_start(self) -> bool:
        """A decoder with a recurrent state, or a cache of its own kind, may not."""
        sample, last = self._sample, [self._layers.depth]
        inputs = self._inputs(
            [[*sample, sample[0]], [*sample[:-1], abs(sample[-1] - 1), sample[0]]]
        )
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
    # Without its files, a tokenizer is built all the same, and knows only its special tokens.
    is_empty = len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1
    if is_empty or tokenizer.vocab_size > getattr(network.config, "vocab_size", len(tokenizer)):
        raise InputError(
            f"{checkpoint.source} has no tokenizer that fits the model. Save the model's own "
            "there, with save_pretrained."
        )
    return tokenizer


def _n_positions(network: Any) -> int:
    """The most tokens that the network has positions for; 0 if it does not say."""
    positions: int = getattr(network.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa counts positions from after its padding token.
    return positions
