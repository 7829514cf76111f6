"""The representations that need no model, fitted to a data set."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from lindley import encoders
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.core.items import Items, Table
from lindley.datasets import Dataset
from lindley.encoders import Transform
from lindley.execution import code_digest
from lindley.representations._outlying_cells import warn_of_outlying_cell
from lindley.representations._representation import (
    VECTORS,
    GivenVectors,
    Notifier,
    Representation,
    VectorSource,
)
from lindley.store import Cache, Entry

_ROWS_AT_ONCE = 10_000


def represent_built_in(
    dataset: Dataset, spec: str, name: str, fit_on: Ints, seed: int
) -> Representation:
    """The representation `spec`, which is fitted on the examples `fit_on` when it is first used."""
    items, rows = dataset.items, dataset.item_rows
    settings = encoders.built_in(spec, items, seed)
    fit_rows = np.unique(rows[fit_on]).astype(np.int64)
    warn_of_outlying_cell(items, fit_rows)
    provenance: dict[str, Any] = {"spec": spec, **settings.provenance(items)}
    if provenance["fitted"]:
        if not len(fit_rows):
            raise InputError(f"{spec} is fitted on the training rows, and there are none.")
        provenance["fitted_on"] = {"rows": len(fit_rows), "digest": digest(fit_rows)}
    key = digest(items.digest, provenance, code_digest("lindley.encoders"))
    notifier = Notifier(name, len(items))
    fit = partial(settings.fit, items, fit_rows)
    source: VectorSource = _Computed(items, fit, notifier)
    if settings.is_slow(items):
        source = _Cached(items, fit, notifier, key, f"{provenance['spec']} of {dataset.name}")
    elif (vectors := settings.unchanged(items)) is not None:
        source = GivenVectors(vectors, encoders.Flat())
    return Representation(name, digest(key, rows), provenance, source, rows)


class _Computed:
    """Vectors that are quick enough to be computed on each use."""

    def __init__(self, items: Items, fit: Callable[[], Transform], notifier: Notifier) -> None:
        self._items, self._fit, self._notifier = items, fit, notifier

    @cached_property
    def transform(self) -> Transform:
        return self._fit()

    def prepare(self, rows: Ints) -> None:
        """Only mixed columns have something to tell, such as a category that training lacks."""
        if isinstance(self._items, Table) and not self._notifier.covers(rows):
            notices: dict[str, list[int]] = defaultdict(list)
            for chunk in np.array_split(rows, -(-len(rows) // _ROWS_AT_ONCE)):
                for message, concerned in self.transform(self._items, chunk).notices.items():
                    notices[message] += concerned
            self._notifier.tell(notices, rows)

    def vectors(self, rows: Ints) -> Floats:
        return self.transform(self._items, rows).vectors


class _Cached(_Computed):
    """Vectors that are computed for all the rows at once, and kept in the cache."""

    def __init__(
        self,
        items: Items,
        fit: Callable[[], Transform],
        notifier: Notifier,
        key: str,
        description: str,
    ) -> None:
        super().__init__(items, fit, notifier)
        self._key, self._description = key, description

    def prepare(self, rows: Ints) -> None:
        if not self._notifier.covers(rows):
            self._notifier.tell(self._entry().facts, rows)

    def vectors(self, rows: Ints) -> Floats:
        return np.asarray(self._entry().arrays["vectors"][rows])

    def _entry(self) -> Entry:
        def compute() -> Entry:
            encoding = self.transform(self._items, np.arange(len(self._items)))
            return Entry({"vectors": encoding.vectors}, encoding.notices)

        return Cache().fetch(VECTORS, self._key, compute, self._description)
