"""Labelled examples, as agents see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lindley.core.arrays import Floats, Ints
from lindley.core.errors import InputError

UNLABELLED = -1
"""The label of a row in a data set or pool that has none. `Examples` never holds it."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs with their labels.

    Attributes:
        inputs: `[example, feature]`.
        labels: `[example]`, positions in `classes`; or floats, where the labels are numbers; or
            booleans, `[example, tag]`, where they are tags.
        classes: The whole label set, including labels that no example here has. Empty for numbers.
        groups: `[example]`, equal for examples that are not independent, such as the words of
            one sentence.
    """

    inputs: NDArray[Any]
    labels: NDArray[Any]
    classes: tuple[str, ...]
    groups: Ints | None = None

    def __post_init__(self) -> None:
        n, label_kinds = len(self.inputs), "b" if self.are_tags else "iu" if self.classes else "iuf"
        for name, values, kinds, shape in (
            ("labels", self.labels, label_kinds, (n, self.n_classes) if self.are_tags else (n,)),
            ("groups", self.groups, "iu", (n,)),
        ):
            if values is None:
                continue
            if not isinstance(values, np.ndarray) or values.dtype.kind not in kinds:
                raise InputError(
                    f"The {name} must be an array of integers; `Examples.of` takes any others."
                )
            if values.shape != shape:
                raise InputError(
                    f"There are {n} inputs, but {name} of shape {values.shape}; "
                    "give one for each input."
                )
        if self.are_numbers:
            if not np.isfinite(self.labels).all():
                raise InputError("A label is NaN or infinite; leave that example out.")
            return
        if self.are_tags:
            return
        if not self.classes:
            raise InputError("The label set is empty; name the classes that may occur.")
        if len(self) and not 0 <= self.labels.min() <= self.labels.max() < self.n_classes:
            raise InputError(
                f"Labels run from {self.labels.min()} to {self.labels.max()}, but must be "
                f"positions in the {self.n_classes} classes."
            )

    @classmethod
    def of(cls, inputs: ArrayLike, labels: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Examples from labels and groups of any sortable type; the classes are those present."""
        classes, positions = np.unique(labels, return_inverse=True)
        codes = None if groups is None else np.unique(groups, return_inverse=True)[1]
        return cls(np.asarray(inputs), positions, tuple(str(name) for name in classes), codes)

    @property
    def n_classes(self) -> int:
        """The size of the whole label set."""
        return len(self.classes)

    @property
    def are_numbers(self) -> bool:
        """Whether the labels are quantities, and not classes."""
        return self.labels.dtype.kind == "f"

    @property
    def are_tags(self) -> bool:
        """Whether an example may have any number of the classes."""
        return np.ndim(self.labels) == 2 and np.asarray(self.labels).dtype == bool

    @property
    def blocks(self) -> Ints:
        """The groups, numbered from 0. Without any, each example is a group of its own."""
        groups = np.arange(len(self)) if self.groups is None else self.groups
        return np.unique(groups, return_inverse=True)[1]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        groups = None if self.groups is None else self.groups[rows]
        return type(self)(self.inputs[rows], self.labels[rows], self.classes, groups)


def among_classes(values: Floats, old: Sequence[str], new: Sequence[str]) -> Floats:
    """`values`, whose last axis has the `old` classes, with the `new` there: 0 for any added."""
    places = {name: place for place, name in enumerate(old)}
    found = np.array([places.get(name, -1) for name in new], np.intp)
    return np.where(found < 0, 0, values[..., found])
