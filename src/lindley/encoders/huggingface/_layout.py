"""Which windows a model must read, and how they are pooled, for words, texts and parts of texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lindley.encoders._encoding import Notices
from lindley.encoders.huggingface._pieces import Excerpt, WordPieces
from lindley.encoders.huggingface._windows import Window, pooling_weights, spans


@dataclass(frozen=True)
class Layout:
    """The form of one model's inputs.

    Attributes:
        before: The special pieces that start each window.
        after: Those that end it.
        limit: The most pieces in a window, with those.
        pooling: How the pieces of a word or a text become one vector.
        pools_start: Whether the pieces `before` and the prompt count as part of a text.
        filler: The piece for a text that would otherwise have none.
        prompt: The pieces that texts start with, which each part of a long one repeats.
    """

    before: Sequence[int]
    after: Sequence[int]
    limit: int
    pooling: str
    pools_start: bool
    filler: int
    prompt: Sequence[int] = ()

    def of_words(self, sentences: Sequence[WordPieces]) -> tuple[list[Window], Notices]:
        """Windows in which each word is a row."""
        windows: list[Window] = []
        deleted: list[int] = []
        too_long: list[int] = []
        first_row = 0
        for sentence in sentences:
            lengths = [len(word) for word in sentence.words]
            word_rows = range(first_row, first_row + len(lengths))
            pieces = [piece for word in sentence.words for piece in word]
            # A word that ends inside a piece also reads that one, which follows its own.
            counts = np.add(lengths, sentence.ends_inside)
            rows = np.repeat(word_rows, counts)
            weights = np.concatenate([pooling_weights(self.pooling, n) for n in counts])
            n_shared = np.cumsum(sentence.ends_inside) - sentence.ends_inside
            positions = np.arange(len(rows)) - np.repeat(n_shared, counts)
            for span in spans(lengths, self._room):
                kept = (span.kept.start <= positions) & (positions < span.kept.stop)
                wrapped = self._wrapped(pieces[span.start : span.stop])
                places = positions[kept] - span.start + len(self.before)
                windows.append(Window(wrapped, rows[kept], weights[kept], places))
            deleted.extend(word_rows[position] for position in sentence.deleted)
            if len(pieces) > self._room:
                too_long.extend(word_rows)
            first_row = word_rows.stop
        return windows, {
            "{count} words are deleted by the tokenizer, and get its unknown piece.": deleted,
            f"{{count}} words are in sentences of more than {self.limit:,} pieces, which are read "
            "in overlapping windows.": too_long,
        }

    def of_texts(self, texts: Sequence[Sequence[int]]) -> tuple[list[Window], Notices]:
        """Windows in which each text is a row."""
        windows, too_long = [], []
        n_unread = 0 if self.pools_start else len(self.before) + len(self.prompt)
        if_blank = [] if self._wrapped(self.prompt)[n_unread:] else [self.filler]
        for row, pieces in enumerate(texts):
            # A prompt's last space may have become part of the text's first piece.
            n_repeated = min(_n_shared(self.prompt, pieces), self._room // 2)
            prompt, rest = pieces[:n_repeated], pieces[n_repeated:]
            # Equal parts, so that no short remainder is read with little context.
            n_parts = max(1, -(-len(rest) // (self._room - n_repeated)))
            for part in np.array_split(rest, n_parts) if n_parts > 1 else [rest or if_blank]:
                wrapped = self._wrapped([*prompt, *part])
                skipped = min(n_unread, len(wrapped) - 1)
                weights = pooling_weights(self.pooling, len(wrapped), skipped) / n_parts
                windows.append(Window(wrapped, np.full(len(wrapped), row), weights))
            if n_parts > 1:
                too_long.append(row)
        return windows, {
            f"{{count}} texts have more than {self.limit:,} pieces, and get the mean over parts "
            "that fit.": too_long
        }

    def of_excerpts(self, excerpts: Sequence[Excerpt]) -> tuple[list[Window], Notices]:
        """Windows in which each excerpt is a row. A long one is read around its pooled pieces."""
        windows, room = [], self._room
        for row, excerpt in enumerate(excerpts):
            weights = pooling_weights(self.pooling, len(excerpt.pooled))
            positions, weights = np.array(excerpt.pooled)[weights > 0], weights[weights > 0]
            step = room if len(excerpt.pieces) <= room else max(1, room // 2)
            for part in (slice(at, at + step) for at in range(0, len(positions), step)):
                read = positions[part]
                stop = min(len(excerpt.pieces), max(room, read[-1] + 1 + room // 4))
                start = max(0, stop - room)
                wrapped, rows = self._wrapped(excerpt.pieces[start:stop]), np.full(len(read), row)
                windows.append(
                    Window(wrapped, rows, weights[part], read - start + len(self.before))
                )
        too_long = [row for row, excerpt in enumerate(excerpts) if len(excerpt.pieces) > room]
        return windows, {
            f"{{count}} texts have more than {self.limit:,} pieces, so the model sees only those "
            "around the ones that are pooled.": too_long
        }

    @property
    def _room(self) -> int:
        return self.limit - len(self.before) - len(self.after)

    def _wrapped(self, pieces: Sequence[int]) -> list[int]:
        return [*self.before, *pieces, *self.after]


def _n_shared(first: Sequence[int], second: Sequence[int]) -> int:
    """The length of the start that both have."""
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
