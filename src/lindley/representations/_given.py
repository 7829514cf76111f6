"""Matching vectors that the user brings to the examples of a data set."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley import encoders
from lindley.core.arrays import Floats, Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.datasets import Dataset
from lindley.representations._embedding_file import read_embedding
from lindley.representations._representation import Computed, Representation


def represent_given(dataset: Dataset, given: Any, name: str | None) -> Representation:
    """The representation by an array, the path of one, or a function of all the items."""
    rows = None
    origin: dict[str, Any] = {}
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
    else:
        spec = "array"
        vectors = encoders.as_vectors(given, name or "The array")
    if rows is None:
        rows = _match_rows(dataset, len(vectors), name or spec)
    content = digest(vectors)
    provenance = {"spec": spec, "fitted": [], "digest": content, **origin}
    source = Computed(lambda: lambda chosen: _take(vectors, chosen))
    return Representation(name or spec, digest(content, rows), provenance, source, rows)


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


def _take(vectors: NDArray[Any], rows: Ints) -> Floats:
    with np.errstate(over="ignore"):  # `Representation.inputs` names the row.
        return np.asarray(vectors[rows], np.float32)
