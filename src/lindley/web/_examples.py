"""Examples as the page shows them. All of it is plain text, which the page never reads as HTML."""

from typing import Any

from lindley.core.arrays import Ints
from lindley.core.items import Sentences, Texts
from lindley.datasets import Dataset, describe, sentence_of
from lindley.encoders import are_pictures

_BRIEF_CHARACTERS = 160
_BRIEF_WORDS_EACH_SIDE = 6


def contents_of(
    dataset: Dataset, positions: Ints, *, briefly: bool = False
) -> list[dict[str, Any]]:
    """For each of those training examples, what a person needs to label it.

    That is its `text`, as pieces with their roles; its `fields`; or a `picture` to ask for.
    """
    examples, longest = dataset.train[positions], _BRIEF_CHARACTERS if briefly else None
    described = describe(dataset, examples).drop("label", "file", strict=False)
    contents = []
    for position, example, cells in zip(positions, examples, described.to_dicts(), strict=True):
        row, name, text = cells.pop("row"), cells.pop("id"), cells.pop("text", None)
        if isinstance(dataset.items, Sentences):
            pieces = _in_sentence(dataset.items, dataset.item_rows[example], briefly)
        elif isinstance(dataset.items, Texts) and dataset.items.spans and not briefly:
            whole, (start, end) = dataset.items.texts[row], dataset.items.spans[row]
            pieces = [(whole[:start], None), (whole[start:end], "word"), (whole[end:], None)]
        else:
            pieces = [(_cut(text, longest), None)] if text else []
        contents.append(
            {
                "position": int(position),
                "name": f"Row {row}" if name in (None, str(row)) else name,
                "text": pieces,
                "fields": [(column, _cut(cell or "", longest)) for column, cell in cells.items()],
                "picture": are_pictures(dataset.items),
            }
        )
    return contents


def _in_sentence(items: Sentences, rows: Ints, briefly: bool) -> list[tuple[str, str | None]]:
    """The words around an example, which is a `word` and, for an arc, its `head`."""
    sentence = int(sentence_of(items, rows[:1])[0])
    places = (rows - sum(map(len, items.sentences[:sentence]))).tolist()
    roles = dict(zip(places, ("word", "head"), strict=False))
    return [
        piece
        for place, word in enumerate(items.sentences[sentence])
        if not briefly or abs(place - places[0]) <= _BRIEF_WORDS_EACH_SIDE
        for piece in ((word, roles.get(place)), (" ", None))
    ]


def _cut(text: str, longest: int | None) -> str:
    return text if longest is None or len(text) <= longest else f"{text[:longest]}…"
