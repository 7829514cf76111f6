"""Which windows a model must read, and how they are pooled, for words and for whole texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lindley.encoders._encoding import Notices
from lindley.encoders.huggingface._pieces import WordPieces
from lindley.encoders.huggingface._windows import Window, pooling_weights, spans


@dataclass(frozen=True)
class Layout:
    """The form of one model's inputs.

    Attributes:
        before: The special pieces that start each window.
        after: Those that end it.
        limit: The most pieces in a window, with those.
        pooling: How the pieces of a word or a text become one vector.
        pools_start: Whether the pieces `before` count as part of a text.
        filler: The piece for a text that would otherwise have none.
    """

    before: Sequence[int]
    after: Sequence[int]
    limit: int
    pooling: str
    pools_start: bool
    filler: int

    def of_words(self, sentences: Sequence[WordPieces]) -> tuple[list[Window], Notices]:
        """Windows in which each word is a row."""
        windows: list[Window] = []
        deleted: list[int] = []
        too_long: list[int] = []
        margins, first_row = (len(self.before), len(self.after)), 0
        for sentence in sentences:
            lengths = [len(word) for word in sentence.words]
            word_rows = range(first_row, first_row + len(lengths))
            pieces = [piece for word in sentence.words for piece in word]
            rows = np.repeat(word_rows, lengths)
            weights = np.concatenate([pooling_weights(self.pooling, n) for n in lengths])
            for span in spans(lengths, self._room):
                read = np.zeros(len(pieces))
                read[span.kept] = weights[span.kept]
                inside = slice(span.start, span.stop)
                targets = np.pad(rows[inside], margins), np.pad(read[inside], margins)
                windows.append(Window(self._wrapped(pieces[inside]), *targets))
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
        n_unread = 0 if self.pools_start else len(self.before)
        if_blank = [] if self._wrapped([])[n_unread:] else [self.filler]
        for row, pieces in enumerate(texts):
            # Equal parts, so that no short remainder is read with little context.
            n_parts = max(1, -(-len(pieces) // self._room))
            for part in np.array_split(np.array(pieces or if_blank, np.int64), n_parts):
                wrapped = self._wrapped(part.tolist())
                weights = pooling_weights(self.pooling, len(wrapped) - n_unread) / n_parts
                rows = np.full(len(wrapped), row)
                windows.append(Window(wrapped, rows, np.pad(weights, (n_unread, 0))))
            if n_parts > 1:
                too_long.append(row)
        return windows, {
            f"{{count}} texts have more than {self.limit:,} pieces, and get the mean over parts "
            "that fit.": too_long
        }

    @property
    def _room(self) -> int:
        return self.limit - len(self.before) - len(self.after)

    def _wrapped(self, pieces: Sequence[int]) -> list[int]:
        return [*self.before, *pieces, *self.after]
