"""One vector for each word of a sentence, or for each text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.items import Items, Sentences, Texts
from lindley.encoders._encoding import Encoding
from lindley.encoders.huggingface._layers import Layers
from lindley.encoders.huggingface._loading import load_network, quietly
from lindley.encoders.huggingface._pieces import Splitter
from lindley.encoders.huggingface._recipe import read_recipe
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._windows import (
    Window,
    batches,
    padded,
    pooling_matrix,
    pooling_weights,
    spans,
)

_USUAL_LIMIT = 512
_LONGEST_WINDOW = 8192
_NO_LIMIT = 10**9

_Notices = defaultdict[str, list[int]]


class TextEncoder:
    """An encoder, a decoder, or the encoder half of a model that has both."""

    def __init__(self, settings: Settings, device: str | None) -> None:
        if settings.image_side:
            raise InputError(f"+{settings.image_side}px is for images; leave it out for text.")
        checkpoint = settings.checkpoint
        network, new_weights = load_network(settings, device)
        tokenizer = transformers.AutoTokenizer.from_pretrained(**checkpoint.arguments)
        if len(tokenizer) <= len(set(tokenizer.all_special_ids)) + 1:
            raise InputError(
                f"{checkpoint.source} has no tokenizer. Save it there too, with save_pretrained."
            )
        own_recipe = settings.kind == "texts" and settings.pooling is None
        self._recipe = read_recipe(checkpoint) if own_recipe else None
        self._pooling = self._recipe.pooling if self._recipe else settings.pooling or "mean"
        self._trained = settings.untrained_seed is None
        self._splitter = Splitter(tokenizer)
        self._before, self._after = self._splitter.before, self._splitter.after
        self._pad = tokenizer.pad_token_id or 0

        trial = [*self._before, *self._splitter.texts(["a b c"])[0], *self._after]
        self._layers = Layers(network, self._inputs([trial]))
        is_decoder, self._may_pad = self._try_out(trial)
        # A decoder's first state is huge and says little, so a start piece takes that place and
        # is not read. A model with a recipe was trained to do without.
        self._n_unread = 0
        if is_decoder and not self._recipe:
            starts = (tokenizer.bos_token_id, tokenizer.eos_token_id, self._splitter.filler)
            self._before = self._before or [next(each for each in starts if each is not None)]
            self._n_unread = len(self._before)
        self._limit = _limit(
            network, (self._recipe and self._recipe.limit) or tokenizer.model_max_length
        )
        self._room = self._limit - len(self._before) - len(self._after)
        self.facts = {
            "depth": self._layers.depth,
            "pooling": self._pooling,
            "after_pooling": [name for name, _ in self._recipe.steps] if self._recipe else [],
            "window": self._limit,
            "new_weights": new_weights,
        }

    def encode(
        self, items: Items, layers: Sequence[int], advance: Callable[[float], None]
    ) -> list[Encoding]:
        """The items at each of `layers`, in one pass; `advance` is told each share that is done."""
        assert isinstance(items, Sentences | Texts)
        notices: _Notices = defaultdict(list)
        if isinstance(items, Sentences):
            windows = self._word_windows(items, notices)
        else:
            windows = self._text_windows(items, notices)
        n_pieces = sum(len(window.pieces) for window in windows)
        sums: dict[int, Floats] = {}
        for batch in batches(windows, may_pad=self._may_pad):
            inputs = self._inputs([window.pieces for window in batch])
            mask = inputs["attention_mask"].numpy()
            rows, pool = pooling_matrix(batch, mask)
            with quietly():
                states = self._layers(inputs, layers)
            for layer, state in zip(layers, states, strict=True):
                if layer not in sums:
                    sums[layer] = np.zeros((len(items), state.shape[-1]), np.float32)
                sums[layer][rows] += pool @ state.flatten(0, 1).cpu().numpy()
            advance(mask.sum() / n_pieces)
        return [Encoding(self._finish(sums[layer], layer), notices) for layer in layers]

    def _word_windows(self, items: Sentences, notices: _Notices) -> list[Window]:
        windows, first_row = [], 0
        for sentence in self._splitter.sentences([words for words in items.sentences if words]):
            lengths = [len(word) for word in sentence.words]
            word_rows = range(first_row, first_row + len(lengths))
            pieces = [piece for word in sentence.words for piece in word]
            rows = np.repeat(word_rows, lengths)
            weights = np.concatenate([pooling_weights(self._pooling, n) for n in lengths])
            for span in spans(lengths, self._room):
                read = np.zeros(len(pieces))
                read[span.kept] = weights[span.kept]
                inside, margins = (
                    slice(span.start, span.stop),
                    (len(self._before), len(self._after)),
                )
                wrapped = [*self._before, *pieces[inside], *self._after]
                windows.append(
                    Window(wrapped, np.pad(rows[inside], margins), np.pad(read[inside], margins))
                )
            if sentence.deleted:
                message = "{count} words are deleted by the tokenizer, and get its unknown piece."
                notices[message].extend(word_rows[position] for position in sentence.deleted)
            if len(pieces) > self._room:
                notices[
                    f"{{count}} words are in sentences of more than {self._limit:,} pieces, which "
                    "are read in overlapping windows."
                ].extend(word_rows)
            first_row = word_rows.stop
        return windows

    def _text_windows(self, items: Texts, notices: _Notices) -> list[Window]:
        lower_case = self._recipe and self._recipe.lower_case
        texts = [text.strip().lower() if lower_case else text.strip() for text in items.texts]
        windows = []
        for row, pieces in enumerate(self._splitter.texts(texts)):
            if not pieces and len(self._before) + len(self._after) == self._n_unread:
                pieces = [self._splitter.filler]
            # Equal parts, so that no short remainder is read with little context.
            n_parts = max(1, -(-len(pieces) // self._room))
            for part in np.array_split(np.array(pieces, np.int64), n_parts):
                wrapped = [*self._before, *part.tolist(), *self._after]
                weights = pooling_weights(self._pooling, len(wrapped) - self._n_unread) / n_parts
                rows = np.full(len(wrapped), row)
                windows.append(Window(wrapped, rows, np.pad(weights, (self._n_unread, 0))))
            if n_parts > 1:
                notices[
                    f"{{count}} texts have more than {self._limit:,} pieces, and get the mean over "
                    "parts that fit."
                ].append(row)
        return windows

    def _finish(self, vectors: Floats, layer: int) -> Floats:
        if self._recipe is None:
            return vectors
        trained_output = self._trained and layer == self._layers.depth
        return self._recipe.finish(vectors, trained_output=trained_output)

    def _inputs(self, sequences: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        pieces, mask = padded(sequences, self._pad)
        return {"input_ids": torch.from_numpy(pieces), "attention_mask": torch.from_numpy(mask)}

    def _try_out(self, trial: list[int]) -> tuple[bool, bool]:
        """Whether a state is blind to the pieces after it, and whether it is blind to padding."""
        last = [self._layers.depth]
        alone = self._layers(self._inputs([trial]), last)[0][0]
        padded_state, continued = self._layers(self._inputs([trial, trial * 2]), last)[0]

        def unchanged(state: torch.Tensor) -> bool:
            return bool((state[: len(trial)] - alone).norm() <= 1e-4 * alone.norm())

        return unchanged(continued), unchanged(padded_state)


def _limit(network: Any, stated: int) -> int:
    """The most pieces that the model takes. Many tokenizers state 1e30 for it."""
    positions = getattr(network.config, "max_position_embeddings", None) or 0
    table = getattr(getattr(network, "embeddings", None), "position_embeddings", None)
    if (padding := getattr(table, "padding_idx", None)) is not None:
        positions -= padding + 1  # RoBERTa counts positions from after its padding piece.
    known = [int(limit) for limit in (positions, stated) if 0 < limit < _NO_LIMIT]
    return min(*known, _LONGEST_WINDOW) if known else _USUAL_LIMIT
