"""What every representation that needs no model has in common."""

import re
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError
from lindley.core.items import Items
from lindley.encoders._encoding import Kind, Transform

_WIDEST = 65_536


class BuiltIn(ABC):
    """The settings of a representation, before it has seen any data.

    Attributes:
        form: How its spec is written, such as `pca:DIM`.
        reads: The kinds of items that it is for.
    """

    form: ClassVar[str]
    reads: ClassVar[tuple[Kind, ...]]

    @classmethod
    def parse(cls, argument: str | None, seed: int) -> Self:
        """The settings, from what follows the colon of the spec, if it has one."""
        if argument is not None:
            raise InputError(f"The representation {cls.form} takes nothing after a colon.")
        return cls()

    @abstractmethod
    def fit(self, items: Any, rows: Ints) -> Transform:
        """Fit the label-free steps on those `rows` of `items`, and on no others."""

    def provenance(self, items: Items) -> dict[str, Any]:
        """The names of the `fitted` steps, and whatever else determines the vectors, as JSON."""
        return {"fitted": []}

    def is_slow(self, items: Items) -> bool:
        """Whether its vectors are worth keeping in the cache."""
        return False

    def unchanged(self, items: Items) -> Floats | None:
        """The items' own array, if its rows are already the vectors."""
        return None


def parse_width(name: str, argument: str | None) -> int:
    """The number of features that a spec such as `pca:50` asks for."""
    if not re.fullmatch(r"[0-9]{1,9}", argument or "") or not 1 <= int(argument or 0) <= _WIDEST:
        spec = name if argument is None else f"{name}:{argument}"
        raise InputError(
            f"{spec!r} needs a width from 1 to {_WIDEST:,} after the colon, as in {name}:50."
        )
    return int(argument or 0)
