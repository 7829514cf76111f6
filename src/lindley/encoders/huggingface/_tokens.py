"""Tokenising words and texts, so that every word and span has a token."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from lindley.core.errors import InputError


class WordTokens(NamedTuple):
    """The tokens of a sentence.

    Attributes:
        words: For each word, the tokens that end in it.
        ends_inside: For each word, whether the token after those starts in it, as `don` does in
            the first word of `do` `n't`.
        deleted: The positions of the words that the tokenizer left nothing of.
    """

    words: list[list[int]]
    ends_inside: list[bool]
    deleted: list[int]


class Excerpt(NamedTuple):
    """The tokens of a text, and the positions of those that are pooled."""

    tokens: list[int]
    pooled: range


class Splitter:
    """A tokenizer that adds no special tokens, and reads any in a text as ordinary text.

    Only what a chat template has written keeps its special tokens.

    Attributes:
        before: The special tokens that the tokenizer would put before a text.
        after: Those that it would put after it.
        unknown: The unknown token, or the nearest thing that the tokenizer has.
        start: Likewise, the token that starts a document.
        sample: The tokens of a short text, to try a model with.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._reserved = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self.unknown = _first_given(tokenizer.unk_token_id, tokenizer.pad_token_id, 0)
        self.start = _first_given(tokenizer.bos_token_id, tokenizer.eos_token_id, self.unknown)
        # We add a token from the vocabulary, which need not know Latin letters.
        text = f"a b {tokenizer.decode([tokenizer.vocab_size // 2])}"
        whole = tokenizer([text], split_special_tokens=True)["input_ids"][0]
        self.sample: list[int] = self._tokenize([text])["input_ids"][0]
        size = len(self.sample)
        offset = next(i for i in range(len(whole)) if whole[i : i + size] == self.sample)
        self.before: list[int] = whole[:offset]
        self.after: list[int] = whole[offset + size :]

    def texts(self, texts: Sequence[str], *, are_chats: bool = False) -> list[list[int]]:
        """The tokens of each text."""
        found = self._tokenize(texts, are_chats=are_chats)["input_ids"]
        return list(found if are_chats else map(self._ordinary, found))

    def excerpts(
        self, texts: Sequence[str], spans: Sequence[tuple[int, int]], *, are_chats: bool = False
    ) -> list[Excerpt]:
        """Each text, with the tokens that overlap its span; if none does, the one before it."""
        if not self._tokenizer.is_fast:
            raise InputError(
                "This model's tokenizer does not say where its tokens lie in a text. Leave out "
                "--span and +turn, or choose another model."
            )
        found = self._tokenize(texts, are_chats=are_chats, return_offsets_mapping=True)
        excerpts = []
        for tokens, offsets, (start, stop) in zip(
            found["input_ids"], found["offset_mapping"], spans, strict=True
        ):
            last = sum(begin < stop for begin, _ in offsets)
            first = min(sum(end <= start for _, end in offsets), max(last - 1, 0))
            parts = (tokens[:first], tokens[first:last] or [self.unknown], tokens[last:])
            before, inside, after = parts if are_chats else map(self._ordinary, parts)
            pooled = range(len(before), len(before) + len(inside))
            excerpts.append(Excerpt([*before, *inside, *after], pooled))
        return excerpts

    def sentences(
        self, sentences: Sequence[Sequence[str]], spaces: Sequence[Sequence[bool]] | None = None
    ) -> list[WordTokens]:
        """The tokens of each sentence. A space follows each word, unless `spaces` says not."""
        spaces = spaces or [[True] * len(words) for words in sentences]
        spaced = list(map(_with_spaces, sentences, spaces))
        if not self._tokenizer.is_fast:  # It gives no offsets.
            return [self._filled(self.texts(words), [False] * len(words)) for words in spaced]
        found = self._tokenize(["".join(words) for words in spaced], return_offsets_mapping=True)
        aligned = map(_align, spaced, found["input_ids"], found["offset_mapping"])
        return [self._filled(list(map(self._ordinary, words)), inside) for words, inside in aligned]

    def _tokenize(self, texts: Sequence[str], *, are_chats: bool = False, **options: bool) -> Any:
        return self._tokenizer(
            list(texts),
            add_special_tokens=False,
            split_special_tokens=not are_chats,
            return_attention_mask=False,
            return_token_type_ids=False,
            verbose=False,
            **options,
        )

    def _filled(self, words: list[list[int]], ends_inside: list[bool]) -> WordTokens:
        deleted = [i for i, tokens in enumerate(words) if not tokens and not ends_inside[i]]
        for position in deleted:
            words[position] = [self.unknown]
        return WordTokens(words, ends_inside, deleted)

    def _ordinary(self, tokens: list[int]) -> list[int]:
        """Spell out special tokens, which a unigram vocabulary matches even when told not to."""
        if self._reserved.isdisjoint(tokens):
            return tokens
        convert = self._tokenizer.convert_tokens_to_ids
        spelled: list[int] = []
        for token in tokens:
            if token in self._reserved:
                letters = convert(list(self._tokenizer.convert_ids_to_tokens(token)))
                spelled.extend(self.unknown if letter is None else letter for letter in letters)
            else:
                spelled.append(token)
        return spelled


def _first_given(*tokens: int | None) -> int:
    return next(token for token in tokens if token is not None)


def _with_spaces(words: Sequence[str], spaces: Sequence[bool]) -> list[str]:
    """Each word with the space before it, where a tokenizer counts it."""
    return [" " * space + word for word, space in zip(words, [False, *spaces[:-1]], strict=True)]


def _align(
    words: Sequence[str], tokens: Sequence[int], offsets: Sequence[tuple[int, int]]
) -> tuple[list[list[int]], list[bool]]:
    """Give each token to the word of its last character, and mark words that end inside one."""
    ends = list(accumulate(map(len, words[:-1])))
    aligned: list[list[int]] = [[] for _ in words]
    ends_inside = [False] * len(words)
    for token, (start, end) in zip(tokens, offsets, strict=True):
        word = bisect_right(ends, max(start, end - 1))
        aligned[word].append(token)
        while word and start < ends[word - 1] and not words[word].startswith(" "):
            word -= 1
            ends_inside[word] = True
    return aligned, ends_inside
