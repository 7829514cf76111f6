"""A way of turning the examples of one data set into vectors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Floats, Ints, first_non_finite_row, mapping_of
from lindley.core.digests import digest
from lindley.core.errors import InputError, notify
from lindley.core.protocols import Agent
from lindley.datasets import Layout
from lindley.encoders import Notices, Transform, take_rows

VECTORS = "vectors"
"""The kind of the cache entries that hold vectors."""


class VectorSource(ABC):
    """Where the vectors of a data set's rows come from."""

    @cached_property
    def transform(self) -> Transform:
        """What gives the same vectors for new items. A run on cached vectors may never fit it."""
        return self.fit()

    @abstractmethod
    def fit(self) -> Transform: ...

    @abstractmethod
    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""

    def prepare(self, rows: Ints) -> None:  # noqa: B027 - some sources have nothing to do
        """Do any slow work for the sorted, distinct `rows`, and raise the notices about them."""

    def width(self) -> int:
        return int(self.vectors(np.zeros(1, int)).shape[1])


@dataclass(eq=False)
class GivenVectors(VectorSource):
    """Vectors that exist already, and the transform for new ones."""

    values: NDArray[Any]
    for_new: Transform

    def fit(self) -> Transform:
        return self.for_new

    def vectors(self, rows: Ints) -> Floats:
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
    """

    name: str
    key: str
    provenance: Mapping[str, Any]
    source: VectorSource = field(repr=False)
    rows: Ints = field(repr=False)
    model: str | None = None
    layer: int | None = None
    schema: Layout | None = None

    @property
    def width(self) -> int:
        """The number of features in an input."""
        return int(self.source.width() * self.rows.shape[1])

    @property
    def minor_block(self) -> slice | None:
        """If the inputs are two blocks of features, the one that is likely to matter less."""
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


def fitted_on(spec: str, rows: Ints) -> dict[str, Any]:
    """For provenance: the rows that the label-free steps of `spec` see."""
    if not len(rows):
        raise InputError(f"{spec} is fitted on the training rows, and there are none.")
    return {"rows": len(rows), "digest": digest(rows.astype(np.int64))}


class Notifier:
    """Raises the notices about rows, with their counts, unless it has done so for all of them."""

    def __init__(self, name: str, n_rows: int) -> None:
        self._name, self._is_told = name, np.zeros(n_rows, bool)

    def tell(self, rows: Ints, notices_of: Callable[[Ints], Notices]) -> None:
        if self._is_told[rows].all():
            return
        for message, concerned in notices_of(rows).items():
            if count := np.isin(rows, concerned).sum():
                notify(f"{self._name}: " + message.format(count=f"{count:,} of {len(rows):,}"))
        self._is_told[rows] = True
