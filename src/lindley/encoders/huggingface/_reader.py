"""How a model reads words and texts, whichever library runs it."""

from dataclasses import dataclass
from typing import Any, Self

from lindley.core.items import Items, Sentences, Texts
from lindley.encoders._encoding import Notices
from lindley.encoders.huggingface._chat import ChatTemplate, holds_messages
from lindley.encoders.huggingface._layout import Layout
from lindley.encoders.huggingface._pieces import Excerpt, Splitter
from lindley.encoders.huggingface._recipe import Recipe
from lindley.encoders.huggingface._settings import Settings
from lindley.encoders.huggingface._windows import Window

_USUAL_LIMIT = 512
_LONGEST_WINDOW = 8192
_NO_LIMIT = 10**9
_MESSAGES_AS_TEXT = (
    "{count} texts are lists of messages, and are read with their brackets and keys. For a "
    "model's chat template, use hf:MODEL+chat."
)


@dataclass(frozen=True)
class Reader:
    """Turns items into the windows of pieces that a model is run on."""

    settings: Settings
    splitter: Splitter
    recipe: Recipe | None
    template: ChatTemplate | None
    layout: Layout

    @classmethod
    def of(
        cls,
        settings: Settings,
        splitter: Splitter,
        recipe: Recipe | None,
        limit: int,
        *,
        template: ChatTemplate | None = None,
        needs_start: bool = False,
    ) -> Self:
        """For windows of at most `limit` pieces; with `needs_start`, the first is never pooled."""
        before = [splitter.start] if needs_start and not splitter.before else splitter.before
        layout = Layout(
            before=() if template else before,  # A template writes its own.
            after=() if template else splitter.after,
            limit=limit,
            pooling=recipe.pooling if recipe else settings.pooling or "mean",
            pools_start=recipe.pools_prompt if recipe else not needs_start,
            filler=splitter.filler,
            prompt=splitter.texts([recipe.prepare("")])[0] if recipe else (),
        )
        return cls(settings, splitter, recipe, template, layout)

    @property
    def facts(self) -> dict[str, Any]:
        """What a result records of it, as JSON values."""
        recipe = self.recipe
        return {
            "pooling": self.layout.pooling,
            "after_pooling": [name for name, _ in recipe.steps] if recipe else [],
            **({"prompt": recipe.prompt} if recipe and recipe.prompt else {}),
            "window": self.layout.limit,
        }

    def windows(self, items: Items) -> tuple[list[Window], Notices]:
        """The windows of all the items, and what their user should know about some rows."""
        if isinstance(items, Sentences):
            spaces = items.spaces if self.settings.as_written else None
            return self.layout.of_words(self.splitter.sentences(items.sentences, spaces))
        assert isinstance(items, Texts)
        if self.template:
            return self.layout.of_excerpts(self._chats(self.template, items))
        if items.spans:
            return self.layout.of_excerpts(self.splitter.excerpts(items.texts, items.spans))
        texts = [text.strip() for text in items.texts]
        if self.recipe:
            texts = list(map(self.recipe.prepare, texts))
        windows, notices = self.layout.of_texts(self.splitter.texts(texts))
        chats = [row for row, text in enumerate(items.texts) if holds_messages(text)]
        return windows, {**notices, _MESSAGES_AS_TEXT: chats}

    def _chats(self, template: ChatTemplate, items: Texts) -> list[Excerpt]:
        if items.spans or self.settings.last_turn:
            spans = items.spans or [None] * len(items)
            written, places = zip(*map(template.write_around, items.texts, spans), strict=True)
            return self.splitter.excerpts(written, places, are_chats=True)
        chats = self.splitter.chats(list(map(template.write, items.texts)))
        n_unread = 0 if self.layout.pools_start else 1
        return [Excerpt(each, range(min(n_unread, len(each) - 1), len(each))) for each in chats]


def window_limit(*stated: float | None) -> int:
    """The most pieces that a model takes, by its stated limits. Many tokenizers say 1e30."""
    known = [int(limit) for limit in stated if limit and 0 < limit < _NO_LIMIT]
    return min(*known, _LONGEST_WINDOW) if known else _USUAL_LIMIT
