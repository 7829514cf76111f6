"""Which windows of tokens a model reads for words and texts, whichever library runs it."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from lindley.core.items import Items, Sentences, Texts
from lindley.encoders._encoding import Notices
from lindley.encoders.huggingface._chat import ChatTemplate, holds_messages
from lindley.encoders.huggingface._sentence_transformers import read_pipeline
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._tokens import Excerpt, Splitter
from lindley.encoders.huggingface._windows import Window, pooling_weights, sliding_windows

_USUAL_LIMIT, _LONGEST_WINDOW = 512, 8192
_NO_LIMIT = 10**9  # Many tokenizers state a limit of 1e30.


class Reader:
    """Turns items into the windows that a model is run on, with the weights that pool them.

    Attributes:
        splitter: The model's tokenizer.
        pipeline: What sentence-transformers would do with the model, if that applies.
        limit: The most tokens in a window, special ones included.
        before: The special tokens that start each window.
        after: Those that end it.
    """

    def __init__(self, settings: Settings, tokenizer: Any, n_positions: int | None) -> None:
        self._settings = settings
        self.splitter = splitter = Splitter(tokenizer)
        self.pipeline = pipeline = read_pipeline(settings)
        self._template = (
            ChatTemplate(tokenizer, settings.checkpoint.source) if settings.chat else None
        )
        stated = n_positions, (pipeline and pipeline.limit) or tokenizer.model_max_length
        known = [int(limit) for limit in stated if limit and 0 < limit < _NO_LIMIT]
        self.limit = min(*known, _LONGEST_WINDOW) if known else _USUAL_LIMIT
        # A chat template writes its own special tokens.
        self.before, self.after = ([], []) if settings.chat else (splitter.before, splitter.after)
        self._pooling = pipeline.pooling if pipeline else settings.pooling or "mean"
        self._prompt = splitter.texts([pipeline.prepare("")])[0] if pipeline else []
        self._pools_start = pipeline.pools_prompt if pipeline else True

    def skip_first_token(self) -> None:
        """Start each window with a special token, and leave its state out of the pooling."""
        self._pools_start = False
        if not self.before and not self._template:
            self.before = [self.splitter.start]

    @property
    def facts(self) -> dict[str, Any]:
        """What a result records of it, as JSON values."""
        pipeline = self.pipeline
        return {
            "pooling": self._pooling,
            "after_pooling": [name for name, _ in pipeline.steps] if pipeline else [],
            **({"prompt": pipeline.prompt} if pipeline and pipeline.prompt else {}),
            "window": self.limit,
        }

    def windows(self, items: Items) -> tuple[list[Window], Notices]:
        """The windows of all the items, and what their user should know about some rows."""
        if isinstance(items, Sentences):
            return self._of_words(items)
        assert isinstance(items, Texts)
        if self._template:
            return self._of_excerpts(self._chats(self._template, items))
        if items.spans:
            return self._of_excerpts(self.splitter.excerpts(items.texts, items.spans))
        return self._of_texts(items.texts)

    def _of_words(self, items: Sentences) -> tuple[list[Window], Notices]:
        """Each word is a row. A long sentence is read in overlapping windows."""
        spaces = items.spaces if self._settings.as_written else None
        windows: list[Window] = []
        deleted: list[int] = []
        too_long: list[int] = []
        word_rows = range(0)
        for sentence in self.splitter.sentences(items.sentences, spaces):
            lengths = [len(word) for word in sentence.words]
            word_rows = range(word_rows.stop, word_rows.stop + len(lengths))
            tokens = [token for word in sentence.words for token in word]
            # A word that ends inside a token also reads that one, which follows its own.
            counts = np.add(lengths, sentence.ends_inside)
            rows = np.repeat(word_rows, counts)
            weights = np.concatenate([pooling_weights(self._pooling, n) for n in counts])
            n_shared = np.cumsum(sentence.ends_inside) - sentence.ends_inside
            positions = np.arange(len(rows)) - np.repeat(n_shared, counts)
            for seen, pooled in sliding_windows(lengths, self._room):
                kept = (pooled.start <= positions) & (positions < pooled.stop)
                places = positions[kept] - seen.start + len(self.before)
                windows.append(
                    Window(self._wrapped(tokens[seen]), places, rows[kept], weights[kept])
                )
            deleted.extend(word_rows[position] for position in sentence.deleted)
            if len(tokens) > self._room:
                too_long.extend(word_rows)
        return windows, {
            "{count} words are deleted by the tokenizer, and get its unknown token.": deleted,
            f"{{count}} words are in sentences of more than {self.limit:,} tokens, which are read "
            "in overlapping windows.": too_long,
        }

    def _of_texts(self, texts: Sequence[str]) -> tuple[list[Window], Notices]:
        """Each text is a row. A long one gets the mean over parts, which each repeat the prompt."""
        prepared = [text.strip() for text in texts]
        if self.pipeline:
            prepared = list(map(self.pipeline.prepare, prepared))
        windows, too_long = [], []
        n_unread = 0 if self._pools_start else len(self.before) + len(self._prompt)
        if_blank = [] if self._wrapped(self._prompt)[n_unread:] else [self.splitter.unknown]
        for row, tokens in enumerate(self.splitter.texts(prepared)):
            # A prompt's last space may have become part of the text's first token.
            prompt = _common_start(self._prompt, tokens)[: self._room // 2]
            rest = tokens[len(prompt) :]
            # The parts are equal, so that no short remainder is read with little context.
            n_parts = max(1, -(-len(rest) // (self._room - len(prompt))))
            for part in np.array_split(rest, n_parts) if n_parts > 1 else [rest or if_blank]:
                n = len(wrapped := self._wrapped([*prompt, *part]))
                weights = pooling_weights(self._pooling, n, min(n_unread, n - 1)) / n_parts
                windows.append(Window(wrapped, np.arange(n), np.full(n, row), weights))
            if n_parts > 1:
                too_long.append(row)
        chats = [row for row, text in enumerate(texts) if holds_messages(text)]
        return windows, {
            f"{{count}} texts have more than {self.limit:,} tokens, and get the mean over parts "
            "that fit.": too_long,
            "{count} texts are lists of messages, and are read with their brackets and keys. For "
            "a model's chat template, use hf:MODEL+chat.": chats,
        }

    def _of_excerpts(self, excerpts: Sequence[Excerpt]) -> tuple[list[Window], Notices]:
        """Each excerpt is a row. A long one is read around its pooled tokens."""
        windows, room = [], self._room
        for row, (tokens, pooled) in enumerate(excerpts):
            weights = pooling_weights(self._pooling, len(pooled))
            positions, weights = np.array(pooled)[weights > 0], weights[weights > 0]
            step = room if len(tokens) <= room else max(1, room // 2)
            for part in (slice(at, at + step) for at in range(0, len(positions), step)):
                stop = min(len(tokens), max(room, positions[part][-1] + 1 + room // 4))
                start = max(0, stop - room)
                places = positions[part] - start + len(self.before)
                wrapped = self._wrapped(tokens[start:stop])
                windows.append(Window(wrapped, places, np.full(len(places), row), weights[part]))
        too_long = [row for row, excerpt in enumerate(excerpts) if len(excerpt.tokens) > room]
        return windows, {
            f"{{count}} texts have more than {self.limit:,} tokens, so the model sees only those "
            "around the ones that are pooled.": too_long
        }

    def _chats(self, template: ChatTemplate, items: Texts) -> list[Excerpt]:
        if items.spans or self._settings.last_turn:
            spans = items.spans or [None] * len(items)
            written, places = zip(*map(template.write_around, items.texts, spans), strict=True)
            return self.splitter.excerpts(written, places, are_chats=True)
        chats = self.splitter.texts(list(map(template.write, items.texts)), are_chats=True)
        n_unread = 0 if self._pools_start else 1
        return [Excerpt(each, range(min(n_unread, len(each) - 1), len(each))) for each in chats]

    @property
    def _room(self) -> int:
        return self.limit - len(self.before) - len(self.after)

    def _wrapped(self, tokens: Sequence[int]) -> list[int]:
        return [*self.before, *tokens, *self.after]


def _common_start(first: list[int], second: list[int]) -> list[int]:
    pairs = zip(first, second, strict=False)
    return [token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs)]
