"""A way of turning the examples of one data set into vectors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from lindley.core.arrays import Floats, Ints, first_non_finite_row
from lindley.core.errors import InputError, notify
from lindley.encoders import Encode, Encoding, count_notices
from lindley.store import Cache, Entry

VECTORS = "vectors"
"""The kind of the cache entries that hold vectors."""


class VectorSource(Protocol):
    """Where the vectors of a data set's rows come from."""

    def prepare(self, rows: Ints) -> None:
        """Do any slow work for the sorted, distinct `rows`, and raise the notices about them."""

    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""


@dataclass(frozen=True, eq=False)
class Representation:
    """Vectors for the examples of a data set, computed when they are asked for.

    Attributes:
        name: For tables and legends.
        key: A digest of all that determines the vectors.
        provenance: The settings, the model's revision and the fitted steps, as JSON values.
        source: The vectors of single rows.
        rows: `[example, part]`, the rows of `source` that are joined into an example's input.
        model: What the layers of one sweep share; None unless layers were asked for.
        layer: The layer in that sweep.
    """

    name: str
    key: str
    provenance: Mapping[str, Any]
    source: VectorSource = field(repr=False)
    rows: Ints = field(repr=False)
    model: str | None = None
    layer: int | None = None

    def prepare(self, examples: Ints) -> None:
        """Extract what `examples` need in one pass, and raise the notices about them.

        `inputs` does the same for its own examples. Calling this first, with all that a run will
        use, loads a model once and sums each notice. It is cheap once the vectors are cached.
        """
        self.source.prepare(np.unique(self.rows[examples]))

    def inputs(self, examples: Ints) -> Floats:
        """A new float32 array, `[example, feature]`."""
        self.prepare(examples)
        rows = self.rows[examples]
        vectors = self.source.vectors(rows.ravel())
        if (bad := first_non_finite_row(vectors)) is not None:
            raise InputError(
                f"{self.name} gives row {rows.flat[bad]} a vector that is not finite in float32. "
                "Scale the values down, or choose another representation."
            )
        return vectors.reshape(len(rows), rows.shape[1] * vectors.shape[1])


@dataclass(frozen=True)
class Computed:
    """A source that is quick enough to be computed on each use, after being fitted once."""

    fit: Callable[[], Encode]

    def prepare(self, rows: Ints) -> None:
        """Nothing is slow, and there is nothing to tell."""

    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""
        return self._encode(rows)

    @cached_property
    def _encode(self) -> Encode:
        return self.fit()


class Notifier:
    """Raises notices with their counts, unless it has already covered those rows."""

    def __init__(self, name: str, n_rows: int) -> None:
        self._name = name
        self._covered = np.zeros(n_rows, bool)

    def covers(self, rows: Ints) -> bool:
        """Whether the notices about all of `rows` have been raised."""
        return bool(self._covered[rows].all())

    def tell(self, notices: Mapping[str, Sequence[int]], rows: Ints) -> None:
        """Raise those of `notices` that concern any of `rows`."""
        for message in count_notices(notices, rows):
            notify(f"{self._name}: {message}")
        self._covered[rows] = True


@dataclass(frozen=True)
class Cached:
    """A source that encodes all the rows at once, and keeps them in the cache."""

    encode: Callable[[], Encoding]
    key: str
    description: str
    notifier: Notifier

    def prepare(self, rows: Ints) -> None:
        """Encode the rows if the cache lacks them, and raise the notices about them."""
        if not self.notifier.covers(rows):
            self.notifier.tell(self._entry().facts, rows)

    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""
        return np.asarray(self._entry().arrays["vectors"][rows])

    def _entry(self) -> Entry:
        def compute() -> Entry:
            encoding = self.encode()
            return Entry({"vectors": encoding.vectors}, encoding.notices)

        return Cache().fetch(VECTORS, self.key, compute, self.description)
