"""Two representations of the same examples, side by side."""

from dataclasses import dataclass, replace

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.encoders import Beside
from lindley.representations._representation import Representation, VectorSource


def beside(text: Representation, rest: Representation) -> Representation:
    """Both as one, under the name of `text`."""
    own = {key: value for key, value in text.provenance.items() if key != "width"}
    return replace(
        text,
        key=digest(text.key, rest.key),
        provenance={**rest.provenance, **own, "fitted": rest.provenance["fitted"]},
        source=_Both(text.source, rest.source),
        blocks=(text, rest),
    )


@dataclass(frozen=True, eq=False)
class _Both:
    text: VectorSource
    rest: VectorSource

    @property
    def transform(self) -> Beside:
        return Beside(self.text.transform, self.rest.transform)

    def prepare(self, rows: Ints) -> None:
        self.text.prepare(rows)
        self.rest.prepare(rows)

    def vectors(self, rows: Ints) -> Floats:
        return np.hstack([self.text.vectors(rows), self.rest.vectors(rows)])
