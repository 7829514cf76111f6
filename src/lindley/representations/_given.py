"""Matching vectors that the user brings to the examples of a data set."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley import encoders
from lindley.core.array_files import Layers, layers_of, read_vectors
from lindley.core.arrays import Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.datasets import Dataset, Layout
from lindley.representations._embedding_file import read_embedding, read_origin
from lindley.representations._representation import GivenVectors, Representation

_FILE_SPEC = re.compile(r"(?is)(?!vectors:|hf:|onnx:)(.+\.(?:npy|npz|safetensors))(?:@([^/\\]*))?")


def file_in(spec: object) -> str | None:
    """The file of vectors that a spec names, without its `@LAYERS`; None if it names none."""
    if not isinstance(spec, str | os.PathLike):
        return None
    if found := _FILE_SPEC.fullmatch(os.fspath(spec)):
        return found[1]
    return None if isinstance(spec, str) else os.fspath(spec)


def represent_given(dataset: Dataset, given: Any, name: str | None) -> list[Representation]:
    """A representation for each layer of an array, of its file, or of a function's result."""
    if (file := file_in(given)) is not None:
        return _from_file(dataset, file, os.fspath(given), name)
    if not callable(given):
        values = encoders.as_ndarray(given, name or "The array")
        return _each_layer(_Given(dataset, "array", name), values, None)
    spec = getattr(given, "__name__", type(given).__name__).strip("<>")
    function = encoders.UserFunction(given, name or spec)
    vectors = function.of_all(dataset.items)
    found = _Given(dataset, spec, name).representation(vectors)
    return [replace(found, source=GivenVectors(vectors, function), schema=None)]


@dataclass(frozen=True, eq=False)
class _Given:
    """What the layers of an array share. `rows` and `origin` are known for a file of `embed`."""

    dataset: Dataset
    spec: str
    name: str | None
    rows: Ints | None = None
    origin: Mapping[str, Any] | None = None

    def representation(self, vectors: NDArray[Any], suffix: str = "") -> Representation:
        """The representation by checked `vectors`. New rows must come as vectors too."""
        name, content = (self.name or self.spec) + suffix, digest(vectors)
        rows = _match_rows(self.dataset, len(vectors), name) if self.rows is None else self.rows
        provenance = {"spec": self.spec + suffix, "fitted": [], "digest": content}
        return Representation(
            name,
            digest(content, rows, (self.origin or {}).get("minor_block")),
            provenance | ({"embedded": self.origin} if self.origin else {}),
            GivenVectors(vectors, encoders.Flat()),
            rows,
            schema=Layout("numbers", self.dataset.task, shape=(vectors.shape[1] * rows.shape[1],)),
        )


def _from_file(dataset: Dataset, file: str, spec: str, name: str | None) -> list[Representation]:
    written = None if spec == file else spec.removeprefix(f"{file}@")
    if written is not None:
        encoders.check_layers(written, spec)
    if not (path := Path(file).expanduser()).is_file():
        raise InputError(f"There is no file {file!r}. Give the path of the stored vectors.")
    if path.suffix.lower() == ".npz":
        values, rows, origin = read_embedding(path, dataset)
        return _each_layer(_Given(dataset, file, name, rows, origin), values, written)
    given = _Given(dataset, file, name, origin=read_origin(path).get("representation"))
    return _each_layer(given, read_vectors(path), written)


def _each_layer(
    given: _Given, values: NDArray[Any] | Layers, written: str | None
) -> list[Representation]:
    """One for each layer that is `written`, or for all; just one if there are no layers."""
    model = given.name or given.spec
    if not isinstance(values, dict) and values.ndim == 3 and values.size:
        counts = (len(given.dataset), len(given.dataset.items))
        if len(values) not in counts and values.shape[1] in counts:
            raise InputError(
                f"{model} has the shape {values.shape}, which looks like [layer, row, feature]. "
                "Put the rows first, with swapaxes(0, 1)."
            )
        values = layers_of(values)
    if not isinstance(values, dict):
        if written is not None:
            raise InputError(f"{model} has no layers, so leave out @{written}.")
        return [given.representation(encoders.as_vectors(values, model))]
    found, available = [], list(values)
    for layer in encoders.choose_layers(written or "all", available, model):
        vectors = encoders.as_vectors(values[layer], f"Layer {layer} of {model}")
        each = given.representation(vectors, f"@{layer}")
        schema = each.schema and replace(each.schema, layer=(available.index(layer), len(values)))
        provenance = {**each.provenance, "layer": layer}
        found.append(replace(each, provenance=provenance, model=model, layer=layer, schema=schema))
    return [replace(found[0], name=given.name)] if given.name and len(found) == 1 else found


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
