"""The random rows to check, and the `sample` column that says how they were drawn.

The rows follow from the seed, their number, the predictions and the rows that had labels already.
So they can be drawn again to verify a file of checks, and a change to any of these gives a fresh
sample. No model can therefore have learnt from its sample more than from any other rows.
"""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from lindley.core.arrays import Ints
from lindley.core.digests import digest
from lindley.core.seeds import stream
from lindley.labelling.certifying._predictions import Predicted

_MARK = re.compile(r"s(\d{1,40})/(\d{1,12})of(\d{1,12})(?:/e(\d[\d.]*(?:e-\d+)?))?/p([0-9a-f]{8})")
_DIGITS = 8


@dataclass(frozen=True)
class Sample:
    """One draw.

    Attributes:
        seed: Fixes the draw, and the order among equal confidences.
        size: How many rows it has.
        n_open: How many it is drawn from: those with no label from a person. `certify` also leaves
            out those with no prediction.
        max_error: The bound that it was drawn for, as text; None if `estimate` drew it.
        predictions: The start of the digest of the predictions that it was drawn for.
    """

    seed: int
    size: int
    n_open: int
    max_error: str | None
    predictions: str

    @classmethod
    def of(
        cls, predicted: Predicted, seed: int, size: int, n_open: int, max_error: float | None
    ) -> Self:
        """A sample of these predictions."""
        bound = None if max_error is None else str(max_error)
        return cls(int(seed), int(size), n_open, bound, predicted.digest[:_DIGITS])

    @classmethod
    def marked(cls, cell: str) -> Self | None:
        """The sample that a cell of the `sample` column describes, if it describes one."""
        if (found := _MARK.fullmatch(cell.lower())) is None or int(found[2]) > int(found[3]):
            return None
        return cls(int(found[1]), int(found[2]), int(found[3]), found[4], found[5])

    def __str__(self) -> str:
        bound = f"/e{self.max_error}" if self.max_error else ""
        return f"s{self.seed}/{self.size}of{self.n_open}{bound}/p{self.predictions}"

    def is_of(self, predicted: Predicted) -> bool:
        """Whether it was drawn for these very predictions."""
        return predicted.digest.startswith(self.predictions)

    def rows(self, open_rows: Ints) -> Ints:
        """Its positions, in a random order that says nothing of the model's confidence."""
        rng = stream(self.seed, "checks", self.size, self.predictions, digest(open_rows))
        return open_rows[rng.choice(len(open_rows), self.size, replace=False)]

    def by_confidence(self, predicted: Predicted, open_rows: Ints) -> Ints:
        """`open_rows`, surest first. Ties fall at random, as files are often sorted."""
        shuffled = stream(self.seed, "ties", self.predictions).permutation(open_rows)
        return np.asarray(shuffled[np.argsort(-predicted.confidence[shuffled], kind="stable")])
