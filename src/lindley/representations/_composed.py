"""Representations that are made of others: side by side, for pairs of texts, and projected."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from lindley import encoders
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.execution import code_digest
from lindley.representations._representation import Representation, VectorSource, fitted_on


def beside(text: Representation, rest: Representation) -> Representation:
    """Both as one, under the name of `text`."""
    provenance = {**rest.provenance, **_inherited(text), "fitted": rest.provenance["fitted"]}
    source = _Beside(text.source, rest.source)
    return replace(text, key=_key(text, rest.key), provenance=provenance, source=source)


def paired(text: Representation, rows: Ints) -> Representation:
    """Pairs in `rows`, from a representation in which each example has the rows of two texts."""
    provenance, source = {**_inherited(text), "pair": True}, _Paired(text.source, text.rows)
    return replace(text, key=_key(text), provenance=provenance, source=source, rows=rows)


def reduced(base: Representation, width: int, fit_on: Ints, name: str) -> Representation:
    """The first principal components of `base` among the examples `fit_on`."""
    spec, rows = f"pca:{width}", np.unique(base.rows[fit_on])
    provenance = _inherited(base) | {"spec": spec, "of": base.provenance["spec"], "width": width}
    provenance["fitted"] = [*base.provenance["fitted"], "principal axes"]
    provenance["fitted_on"] = fitted_on(spec, rows)
    provenance.pop("minor_block", None)
    source = _Reduced(base.source, width, rows)
    return Representation(name, _key(base, width, rows), provenance, source, base.rows)


def _inherited(base: Representation) -> dict[str, Any]:
    return {key: value for key, value in base.provenance.items() if key != "width"}


def _key(base: Representation, *settings: object) -> str:
    return digest(base.key, settings, code_digest("lindley.encoders._composed"))


@dataclass(eq=False)
class _Beside(VectorSource):
    text: VectorSource
    rest: VectorSource

    def fit(self) -> encoders.Beside:
        return encoders.Beside(self.text.transform, self.rest.transform)

    def width(self) -> int:
        return self.text.width() + self.rest.width()

    def prepare(self, rows: Ints) -> None:
        self.text.prepare(rows)
        self.rest.prepare(rows)

    def vectors(self, rows: Ints) -> Floats:
        return np.hstack([self.text.vectors(rows), self.rest.vectors(rows)])


@dataclass(eq=False)
class _Paired(VectorSource):
    text: VectorSource
    positions: Ints

    def fit(self) -> encoders.Paired:
        return encoders.Paired(self.text.transform)

    def width(self) -> int:
        return int(encoders.compared(np.zeros((2, self.text.width()))).shape[1])

    def prepare(self, rows: Ints) -> None:
        self.text.prepare(np.unique(self.positions[rows]))

    def vectors(self, rows: Ints) -> Floats:
        return encoders.compared(self.text.vectors(self.positions[rows].ravel()))


@dataclass(eq=False)
class _Reduced(VectorSource):
    base: VectorSource
    n_components: int
    fit_rows: Ints

    def fit(self) -> encoders.Projection:
        return encoders.Projection(self.base.transform, *self._mean_and_axes)

    def width(self) -> int:
        return self.n_components

    def prepare(self, rows: Ints) -> None:
        self.base.prepare(np.union1d(rows, self.fit_rows))

    def vectors(self, rows: Ints) -> Floats:
        def of_base(chunk: Ints) -> encoders.Encoding:
            return encoders.Encoding(self.base.vectors(chunk))

        return encoders.projected(of_base, *self._mean_and_axes, rows).vectors

    @cached_property
    def _mean_and_axes(self) -> tuple[Floats, Floats]:
        return encoders.principal_axes(self.base.vectors(self.fit_rows), self.n_components)
