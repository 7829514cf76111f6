"""The .npz that `embed` writes. Its origin is JSON in the zip comment, which NumPy ignores."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.arrays import Ints
from lindley.core.digests import digest
from lindley.core.errors import InputError
from lindley.core.files import atomic
from lindley.core.items import Numbers
from lindley.datasets import Dataset, load
from lindley.representations._representation import Representation


def origin_of(dataset: Dataset, representation: Representation) -> dict[str, Any]:
    """What an embedding is made from, as JSON values."""
    return {
        "data": dataset.name,
        "task": dataset.task,
        "examples": _examples_digest(dataset),
        "key": digest(dataset.digest, dataset.ids, representation.key),
        "representation": dict(representation.provenance),
    }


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
        with zipfile.ZipFile(path) as archive:
            origin = json.loads(archive.comment)
    except (zipfile.BadZipFile, ValueError):
        return {}
    return origin if isinstance(origin, dict) and "examples" in origin else {}


def read_embedding(path: Path, dataset: Dataset) -> tuple[NDArray[Any], Ints, dict[str, Any]]:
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
    return stored.items.values, rows[:, None], origin["representation"]


def _examples_digest(dataset: Dataset) -> str:
    """Equal for tasks that label the same examples, such as `upos` and `xpos`."""
    return digest(dataset.items.digest, dataset.item_rows)
