"""Matching vectors that the user brings to the examples of a data set."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley import encoders
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.datasets import Dataset, Schema
from lindley.representations._embedding_file import read_embedding
from lindley.representations._representation import Representation


def represent_given(dataset: Dataset, given: Any, name: str | None) -> Representation:
    """The representation by an array, the path of one, or a function of all the items."""
    rows = None
    origin: dict[str, Any] = {}
    transform: encoders.Transform = encoders.Flat()  # New rows must come as vectors too.
    if isinstance(given, str | os.PathLike):
        spec, path = os.fspath(given), Path(given).expanduser()
        if not path.is_file():
            raise InputError(f"There is no file {spec!r}. Give the path of the stored vectors.")
        if path.suffix.lower() == ".npz":
            vectors, rows, origin["embedded"] = read_embedding(path, dataset)
        else:
            vectors = encoders.as_vectors(encoders.read_array(path), spec)
    elif callable(given):
        spec = getattr(given, "__name__", type(given).__name__).strip("<>")
        vectors = encoders.call_encoder(given, dataset.items, name or spec)
        transform = encoders.UserFunction(given, name or spec)
    else:
        spec = "array"
        vectors = encoders.as_vectors(given, name or "The array")
    if rows is None:
        rows = _match_rows(dataset, len(vectors), name or spec)
    content = digest(vectors)
    provenance = {"spec": spec, "fitted": [], "digest": content, **origin}
    source = GivenVectors(vectors, transform)
    width = vectors.shape[1] * rows.shape[1]
    schema = None if callable(given) else Schema("numbers", dataset.task, shape=(width,))
    return Representation(
        name or spec, digest(content, rows), provenance, source, rows, schema=schema
    )


@dataclass(frozen=True, eq=False)
class GivenVectors:
    """Vectors that exist already."""

    values: NDArray[Any]
    transform: encoders.Transform

    def prepare(self, rows: Ints) -> None:
        """Nothing is slow, and there is nothing to tell."""

    def vectors(self, rows: Ints) -> Floats:
        """A new float32 array, `[row, feature]`."""
        return encoders.take_rows(self.values, rows)


def _match_rows(dataset: Dataset, n_vectors: int, name: str) -> Ints:
    """`[example, part]`: the vectors that belong to each example."""
    n_items = len(dataset.items)
    if n_vectors == n_items:
        return dataset.item_rows
    if n_vectors == len(dataset):
        return np.arange(n_vectors)[:, None]
    unit = "word" if encoders.kind_of(dataset.items) == "words" else "row"
    other = "" if len(dataset) == n_items else f", or for each of its {len(dataset):,} examples"
    raise InputError(
        f"{name} has {n_vectors:,} rows, but {dataset.name} has {n_items:,} {unit}s. Give a "
        f"vector for each {unit} of all splits, in the order of the data{other}."
    )
