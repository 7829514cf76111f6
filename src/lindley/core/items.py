"""The raw material that data sets hold and encoders turn into vectors, one for each row."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import NDArray

from lindley.core.digests import digest, file_digest


@dataclass(frozen=True, eq=False)
class Numbers:
    """Rows of finite numbers: `[row, feature]`, or images as `[row, height, width(, colour)]`.

    Attributes:
        values: The numbers, perhaps memory-mapped, in the type they were stored in.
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


@dataclass(frozen=True, eq=False)
class Sentences:
    """Words in their sentences; each word is a row."""

    sentences: tuple[tuple[str, ...], ...]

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
    """A text for each row."""

    texts: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def digest(self) -> str:
        """Equal for equal content."""
        return digest("texts", self.texts)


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


Items: TypeAlias = Numbers | Sentences | Texts | ImageFiles
