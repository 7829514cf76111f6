"""What every encoder is, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import numpy as np

from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.items import ImageFiles, Items, Sentences, Table, Texts
from lindley.core.limits import require_memory

Notices: TypeAlias = Mapping[str, Sequence[int]]
"""The rows that each message concerns. In a message, `{count}` stands for their number."""

Kind: TypeAlias = Literal["numbers", "mixed columns", "words", "texts", "images"]


@dataclass(frozen=True)
class Encoding:
    """Vectors, `[row, feature]`, and what their user should know about some rows."""

    vectors: Floats
    notices: Notices = field(default_factory=dict)


class Transform(Protocol):
    """A fitted representation: a plain value that applies to any items of the same kind."""

    def __call__(self, items: Any, rows: Ints, /) -> Encoding:
        """A new float32 vector for each of `rows`. The notices name rows of `items`."""


@dataclass(frozen=True)
class Unfitted:
    """A representation that needs no model, before it has seen the training rows.

    Attributes:
        fit: Makes the transform from some rows of the items, and reads no others.
        steps: The names of the label-free steps that it fits.
        settings: Whatever else determines the vectors, as JSON values.
        is_slow: Whether its vectors are worth keeping in the cache.
    """

    fit: Callable[[Any, Ints], Transform]
    steps: Sequence[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    is_slow: bool = False


@runtime_checkable
class Rescaling(Protocol):
    """A transform that gives `(x - centre) / scale` for the numbers x; either may be absent."""

    @property
    def centre(self) -> Floats | None: ...

    @property
    def scale(self) -> Floats | None: ...


def kind_of(items: Items) -> Kind:
    """What the items are called in messages. Images in an array count as numbers."""
    if isinstance(items, Sentences):
        return "words"
    if isinstance(items, Texts):
        return "texts"
    if isinstance(items, Table):
        return "mixed columns"
    return "images" if isinstance(items, ImageFiles) else "numbers"


def require_room_for_vectors(n_rows: int, width: int) -> None:
    """Refuse to make float32 vectors that cannot fit."""
    require_memory(
        4 * n_rows * width,
        f"Holding {n_rows:,} vectors of {width:,} numbers",
        "Use fewer rows, or a narrower representation.",
    )


def in_chunks(
    encode: Callable[[Ints], Floats | Encoding], rows: Ints, width: int, row_size: int
) -> Encoding:
    """`encode(rows)`, in float32 and bounded memory, where a row takes `row_size` numbers."""
    require_room_for_vectors(len(rows), width)
    vectors = np.empty((len(rows), width), np.float32)
    notices: dict[str, list[int]] = {}
    for chunk in row_chunks(len(rows), max(width, row_size)):
        with np.errstate(over="ignore"):  # Vectors are checked for infinities where used.
            part = encode(rows[chunk])
            part = part if isinstance(part, Encoding) else Encoding(part)
            vectors[chunk] = part.vectors
        for message, concerned in part.notices.items():
            notices.setdefault(message, []).extend(concerned)
    return Encoding(vectors, notices)
