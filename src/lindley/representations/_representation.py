"""A way of turning the examples of one data set into vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints, first_non_finite_row, mapping_of
from lindley.core.errors import InputError, notify
from lindley.core.protocols import Agent
from lindley.datasets import Layout
from lindley.encoders import Transform, count_notices, take_rows

VECTORS = "vectors"
"""The kind of the cache entries that hold vectors."""


class VectorSource(Protocol):
    """Where the vectors of a data set's rows come from."""

    @property
    def transform(self) -> Transform:
        """What gives the same vectors for new items."""

    def prepare(self, rows: Ints) -> None:
        """Do any slow work for the sorted, distinct `rows`, and raise the notices about them."""

    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""


@dataclass(frozen=True, eq=False)
class GivenVectors:
    """Vectors that exist already."""

    values: NDArray[Any]
    transform: Transform

    def prepare(self, rows: Ints) -> None:
        """Nothing is slow, and there is nothing to tell."""

    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""
        return take_rows(self.values, rows)

    def mapped(self, rows: Ints) -> Floats | None:
        """The same without a copy, if those rows are a stretch of a mapped float32 file."""
        if mapping_of(self.values) is None or not len(rows) or (np.diff(rows) != 1).any():
            return None
        stretch = np.asarray(self.values[rows[0] : rows[-1] + 1])
        is_ready = stretch.dtype == np.float32 and stretch.flags.c_contiguous
        return stretch if is_ready and stretch.flags.aligned else None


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
        schema: The form that new rows must have, where they must come as vectors.
        blocks: The representations that it sets side by side, if any.
    """

    name: str
    key: str
    provenance: Mapping[str, Any]
    source: VectorSource = field(repr=False)
    rows: Ints = field(repr=False)
    model: str | None = None
    layer: int | None = None
    schema: Layout | None = None
    blocks: tuple["Representation", ...] = field(default=(), repr=False)

    @property
    def width(self) -> int:
        """The number of features in an input. Unless it is on record, one vector is computed."""
        if self.blocks:
            return sum(block.width for block in self.blocks)
        of_row = self.provenance.get("width") or self.source.vectors(self.rows[0, :1]).shape[1]
        return int(of_row * self.rows.shape[1])

    @property
    def minor_block(self) -> slice | None:
        """If the inputs are two blocks of features, the one of which less is expected."""
        ends = self.provenance.get("embedded", self.provenance).get("minor_block")
        return slice(*ends) if ends else None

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
        return joined(self.source.vectors(rows.ravel()), rows, self.name)

    def pool(self, examples: Ints) -> Floats:
        """The same, only to be read, so that a large file of vectors can stay on the disk."""
        rows = self.rows[examples]
        mapped = self.source.mapped(rows.ravel()) if isinstance(self.source, GivenVectors) else None
        return self.inputs(examples) if mapped is None else joined(mapped, rows, self.name)

    def vectors_in(self, inputs: Floats) -> Floats:
        """The part of its `inputs` that an agent adapts to: all, unless it has priors."""
        return inputs

    def informing(self, agent: Agent) -> Agent:
        """That adapted agent, as one for the whole inputs."""
        return agent


def joined(vectors: Floats, rows: Ints, name: str) -> Floats:
    """The inputs of examples, from the vectors of their `rows`, `[example, part]`."""
    if (bad := first_non_finite_row(vectors)) is not None:
        raise InputError(
            f"{name} gives row {rows.flat[bad]} a vector that is not finite in float32. "
            "Scale the values down, or choose another representation."
        )
    return vectors.reshape(len(rows), rows.shape[1] * vectors.shape[1])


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
