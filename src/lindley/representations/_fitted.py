"""The representations that need no model, fitted to a data set."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.items import Items, Numbers, Table
from lindley.datasets import Dataset
from lindley.encoders import Flat, Notices, Transform, Unfitted, built_in
from lindley.execution import code_digest
from lindley.representations._outlying_cells import warn_of_outlying_cell
from lindley.representations._representation import (
    VECTORS,
    GivenVectors,
    Notifier,
    Representation,
    VectorSource,
    fitted_on,
)
from lindley.store import Cache, Entry

_ROWS_AT_ONCE = 10_000


def represent_built_in(
    dataset: Dataset, spec: str, name: str, fit_on: Ints, seed: int
) -> Representation:
    """The representation `spec`, which is fitted on the examples `fit_on` when it is first used."""
    items, rows = dataset.items, dataset.item_rows
    unfitted, fit_rows = built_in(spec, items, seed), np.unique(rows[fit_on]).astype(np.int64)
    warn_of_outlying_cell(items, fit_rows)
    provenance = {"spec": spec, "fitted": list(unfitted.steps), **unfitted.settings}
    if unfitted.steps:
        provenance["fitted_on"] = fitted_on(spec, fit_rows)
    key = digest(items.digest, provenance, code_digest("lindley.encoders"))
    parts = items, unfitted, fit_rows, Notifier(name, len(items))
    source: VectorSource = _Computed(*parts)
    if unfitted.is_slow:
        source = _Cached(*parts, key, f"{provenance['spec']} of {dataset.name}")
    elif spec == "raw" and isinstance(items, Numbers) and _are_vectors(items):
        source = GivenVectors(items.values, Flat())
    return Representation(name, digest(key, rows), provenance, source, rows)


def _are_vectors(items: Numbers) -> bool:
    return items.columns is None and items.values.ndim == 2 and items.values.dtype == np.float32


@dataclass(eq=False)
class _Computed(VectorSource):
    """Vectors that are quick enough to be computed on each use."""

    items: Items
    unfitted: Unfitted
    fit_rows: Ints
    notifier: Notifier

    def fit(self) -> Transform:
        return self.unfitted.fit(self.items, self.fit_rows)

    def prepare(self, rows: Ints) -> None:
        self.notifier.tell(rows, self._notices)

    def vectors(self, rows: Ints) -> Floats:
        return self.transform(self.items, rows).vectors

    def _notices(self, rows: Ints) -> Notices:
        """Only a table has any: about blanks and categories that the training rows lack."""
        notices: dict[str, list[int]] = defaultdict(list)
        others = np.setdiff1d(rows, self.fit_rows) if isinstance(self.items, Table) else rows[:0]
        for start in range(0, len(others), _ROWS_AT_ONCE):
            encoding = self.transform(self.items, others[start : start + _ROWS_AT_ONCE])
            for message, concerned in encoding.notices.items():
                notices[message] += concerned
        return notices


@dataclass(eq=False)
class _Cached(_Computed):
    """Vectors that are computed for all the rows at once, and kept in the cache."""

    key: str
    description: str

    def vectors(self, rows: Ints) -> Floats:
        return np.asarray(self._entry().arrays["vectors"][rows])

    def _notices(self, rows: Ints) -> Notices:
        return self._entry().facts

    def _entry(self) -> Entry:
        def compute() -> Entry:
            encoding = self.transform(self.items, np.arange(len(self.items)))
            return Entry({"vectors": encoding.vectors}, encoding.notices)

        return Cache().fetch(VECTORS, self.key, compute, self.description)
