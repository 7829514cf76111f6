"""The raw material that data sets hold and encoders turn into vectors, one for each row."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Bools, Ints, row_chunks
from lindley.core.digests import digest, file_digest

ColumnType: TypeAlias = Literal["number", "category", "date", "text", "vector"]

BIO_TAG = re.compile(r"O|[BIESLUM]([-_].+)?")
"""A word's tag: begin, inside or outside; also end, single, last, unit or middle."""

_MOST_CATEGORIES, _RAREST_SHARE = 100, 0.001


@dataclass(frozen=True, eq=False)
class Numbers:
    """Rows of finite numbers: `[row, feature]`, or images as `[row, height, width(, colour)]`.

    Attributes:
        values: The numbers, perhaps memory-mapped, in the type they were stored in. Only where new
            rows are read like an earlier table can there be NaN, for a blank cell.
        columns: The features' names, where they come from a table.
    """

    values: NDArray[Any]
    columns: tuple[str, ...] | None = None

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def digest(self) -> str:
        """Equal for equal content."""
        return digest("numbers", self.values)

    def row_keys(self, rows: Ints) -> list[str]:
        """A key for each of `rows`, equal for equal content in any process."""
        values = np.asarray(self.values)
        chunks = (values[rows[chunk]] for chunk in row_chunks(len(rows), values[:1].size))
        return [key for chunk in chunks for key in _keys(_as_floats(chunk))]


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a `Table`.

    Attributes:
        name: As in the table's header.
        type: What its cells are.
        values: Numbers; dates as seconds since 1970; or vectors, `[row, element]`: all with NaN
            for a blank. For categories and texts, positions in `words`.
        words: The distinct categories or texts, sorted, with `""` for a blank.
    """

    name: str
    type: ColumnType
    values: NDArray[Any]
    words: tuple[str, ...] = ()

    def blanks(self) -> Bools:
        """Whether each cell is blank."""
        if self.words:
            return np.asarray((self.values == 0) & (self.words[0] == ""))
        return np.asarray(np.isnan(self.values.reshape(len(self.values), -1)[:, 0]))

    def commonest(self, rows: Ints) -> dict[str, int]:
        """The categories that `rows` have often enough to learn from, each with its count."""
        counts = np.bincount(self.values[rows], minlength=len(self.words))
        kept = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        kept = kept[counts[kept] >= max(1, _RAREST_SHARE * len(rows))]
        return {self.words[each]: int(counts[each]) for each in kept}


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of several types, or with blank cells."""

    columns: tuple[Column, ...]

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @cached_property
    def digest(self) -> str:
        """Equal for equal content."""
        return digest("table", [(each.type, each.values, each.words) for each in self.columns])

    def row_keys(self, rows: Ints) -> list[str]:
        """A key for each of `rows`, equal for equal content. Numbers get those of `Numbers`."""
        keys = []
        for chunk in row_chunks(len(rows), sum(each.values[:1].size for each in self.columns)):
            blocks = [_fixed_width(column, rows[chunk]) for column in self.columns]
            keys += _keys(np.hstack(blocks))
        return keys


class Pairs(Table):
    """Two columns of texts that are compared, such as a premise and a hypothesis."""


@dataclass(frozen=True, eq=False)
class Sentences:
    """Words in their sentences; each word is a row.

    Attributes:
        sentences: The words.
        spaces: Whether a space follows each word, where the source says so. Not in `digest`.
    """

    sentences: tuple[tuple[str, ...], ...]
    spaces: tuple[tuple[bool, ...], ...] | None = None

    def __len__(self) -> int:
        return sum(map(len, self.sentences))

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The word of each row."""
        return tuple(word for sentence in self.sentences for word in sentence)

    @cached_property
    def digest(self) -> str:
        """Equal for equal content."""
        return digest("sentences", self.sentences)


@dataclass(frozen=True, eq=False)
class Texts:
    """A text for each row.

    Attributes:
        texts: The texts.
        spans: Where a row is about a part of its text: the start and the end, as for a slice.
    """

    texts: tuple[str, ...]
    spans: tuple[tuple[int, int], ...] | None = None

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def digest(self) -> str:
        """Equal for equal content."""
        return digest("texts", self.texts, *filter(None, [self.spans]))

    def row_keys(self, rows: Ints) -> list[str]:
        """A key for each of `rows`, equal for equal content: the text, and any span."""
        if self.spans:
            return [f"{self.spans[row]} {self.texts[row]}" for row in rows]
        return [self.texts[row] for row in rows]


@dataclass(frozen=True, eq=False)
class ImageFiles:
    """An image file for each row."""

    paths: tuple[Path, ...]

    def __len__(self) -> int:
        return len(self.paths)

    @cached_property
    def digest(self) -> str:
        """Equal for equal content, wherever the files lie."""
        return digest("images", [file_digest(path) for path in self.paths])

    def row_keys(self, rows: Ints) -> list[str]:
        """A key for each of `rows`, equal for equal content: the digest of the file."""
        return [file_digest(self.paths[row]) for row in rows]


Items: TypeAlias = Numbers | Table | Sentences | Texts | ImageFiles


def _keys(rows: Iterable[Any]) -> list[str]:
    return [hashlib.sha256(row).hexdigest()[:32] for row in rows]


def _as_floats(values: NDArray[Any]) -> NDArray[np.uint8]:
    """The bytes of each row as float64, with one spelling for zero and one for NaN."""
    floats = values.astype("<f8", order="C").reshape(len(values), -1) + 0.0
    floats[np.isnan(floats)] = np.nan
    return np.asarray(floats.view(np.uint8))


def _fixed_width(column: Column, rows: Ints) -> NDArray[np.uint8]:
    """`[row, byte]`: the cells, with a word as its digest."""
    if not column.words:
        return _as_floats(column.values[rows])
    present, positions = np.unique(column.values[rows], return_inverse=True)
    digests = b"".join(hashlib.sha256(column.words[each].encode()).digest() for each in present)
    return np.frombuffer(digests, np.uint8).reshape(len(present), -1).take(positions, axis=0)
