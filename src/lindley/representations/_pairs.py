"""Representations of pairs of texts, from those of single texts."""

from dataclasses import dataclass, replace

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.datasets import Dataset
from lindley.encoders import Paired, compared
from lindley.execution import code_digest
from lindley.representations._representation import Representation, VectorSource


def paired(text: Representation, dataset: Dataset) -> Representation:
    """For `dataset`, from a representation in which each example has the rows of its two texts."""
    own = {key: value for key, value in text.provenance.items() if key != "width"}
    return replace(
        text,
        key=digest(text.key, code_digest("lindley.encoders._pairs")),
        provenance={**own, "pair": True},
        source=_Compared(text.source, text.rows),
        rows=dataset.item_rows,
    )


@dataclass(frozen=True, eq=False)
class _Compared:
    text: VectorSource
    positions: Ints

    @property
    def transform(self) -> Paired:
        return Paired(self.text.transform)

    def prepare(self, rows: Ints) -> None:
        self.text.prepare(np.unique(self.positions[rows]))

    def vectors(self, rows: Ints) -> Floats:
        return compared(self.text.vectors(self.positions[rows].ravel()))
