"""The files that `embed` writes.

Their origin is JSON: in the zip comment of an .npz, which NumPy ignores, or in the metadata of a
.safetensors. An .npy has no room for it.
"""

import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.array_files import Layers, layers_of, read_metadata, write_vectors
from lindley.core.arrays import Floats, Ints, row_chunks
from lindley.core.digests import digest
from lindley.core.errors import InputError, notify
from lindley.core.files import atomic
from lindley.core.items import Numbers
from lindley.datasets import Dataset, load
from lindley.representations._representation import Representation

_BLOCKS_AT_ONCE = 8  # Each block opens the cached shards of every layer anew.


def origin_of(dataset: Dataset, layers: Sequence[Representation]) -> dict[str, Any]:
    """What an embedding of one representation, or of several layers, is made from, as JSON."""
    provenance = dict(layers[0].provenance)
    if len(layers) > 1:
        del provenance["layer"]
        provenance |= {"spec": layers[0].model, "layers": [each.layer for each in layers]}
    return {
        "data": dataset.name,
        "task": dataset.task,
        "examples": _examples_digest(dataset),
        "key": digest(dataset.digest, dataset.ids, *(each.key for each in layers)),
        "representation": provenance,
    }


def stacked(layers: Sequence[Representation], examples: Ints) -> Floats:
    """`[example, layer, feature]`, without the middle axis for a single representation."""
    first = layers[0].inputs(examples)
    if len(layers) == 1:
        return first
    inputs = np.empty((len(examples), len(layers), first.shape[1]), np.float32)
    for position, layer in enumerate(layers):
        vectors = layer.inputs(examples) if position else first
        if vectors.shape != first.shape:
            raise InputError(
                f"{layer.name} has {vectors.shape[1]:,} features and {layers[0].name} has "
                f"{first.shape[1]:,}, so they make no one array. Embed one layer at a time."
            )
        inputs[:, position] = vectors
    return inputs


def write_activations(
    path: Path, layers: Sequence[Representation], origin: Mapping[str, Any]
) -> None:
    """Write `stacked` for every example to an .npy or a .safetensors, in bounded memory."""
    examples = np.arange(len(layers[0].rows))
    shape = (len(examples), *stacked(layers, examples[:1]).shape[1:])
    metadata, numbers = {"lindley": json.dumps(origin)}, origin["representation"].get("layers")
    if numbers:
        metadata["layers"] = json.dumps(numbers)
        if path.suffix.lower() == ".npy" and numbers[-1] >= len(numbers):
            notify(
                f"An .npy file keeps no layer numbers, so in {path} they will count from 0. A "
                ".safetensors file keeps them."
            )
    chunks = row_chunks(len(examples), math.prod(shape[1:]) // _BLOCKS_AT_ONCE)
    write_vectors(path, shape, (stacked(layers, examples[each]) for each in chunks), metadata)


def example_ids(dataset: Dataset) -> NDArray[np.str_]:
    """The user's name for each example, or else its row."""
    return np.array(dataset.ids or [str(row) for row in range(len(dataset))])


def write_embedding(path: Path, arrays: Mapping[str, Any], origin: Mapping[str, Any]) -> None:
    """Write uncompressed, so that the vectors can be memory-mapped."""
    with atomic(path) as scratch:
        with scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        with zipfile.ZipFile(scratch, "a") as archive:
            archive.comment = json.dumps(origin).encode()


def read_origin(path: Path) -> dict[str, Any]:
    """The origin that was written; empty for any other file."""
    try:
        if path.suffix.lower() != ".npz":
            origin = json.loads(read_metadata(path).get("lindley", ""))
        else:
            with zipfile.ZipFile(path) as archive:
                origin = json.loads(archive.comment)
    except (zipfile.BadZipFile, ValueError):
        return {}
    return origin if isinstance(origin, dict) and "examples" in origin else {}


def read_embedding(
    path: Path, dataset: Dataset
) -> tuple[NDArray[Any] | Layers, Ints, dict[str, Any]]:
    """The vectors, the `[example, 1]` rows of them that `dataset` needs, and their provenance."""
    if not (origin := read_origin(path)):
        raise InputError(
            f"{path} was not written by lindley embed. Save vectors as FILE.npy with numpy.save, "
            "or give this file as the data."
        )
    again = f"Run lindley embed on {dataset.name} with the same options."
    if origin["examples"] != _examples_digest(dataset):
        raise InputError(
            f"{path} holds other examples: {origin['data']}, {origin['task']}. {again}"
        )
    stored, ids = load(path), example_ids(dataset)
    assert isinstance(stored.items, Numbers)
    row_of = {name: row for row, name in enumerate(example_ids(stored))}
    if len(row_of) < len(stored):
        raise InputError(f"Some ids in {path} are equal, so give this file as the data instead.")
    rows = np.array([row_of.get(name, -1) for name in ids])
    used = np.concatenate([dataset.train, dataset.test])
    if len(absent := used[rows[used] < 0]):
        raise InputError(f"{path} has no vector for {str(ids[absent[0]])!r}. {again}")
    values, provenance = stored.items.values, origin["representation"]
    layers = provenance.get("layers")
    return layers_of(values, layers) if layers else values, rows[:, None], provenance


def _examples_digest(dataset: Dataset) -> str:
    """Equal for tasks that label the same examples, such as `upos` and `xpos`."""
    return digest(dataset.items.digest, dataset.item_rows)
