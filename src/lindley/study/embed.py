"""`lindley.embed`: the vectors of a data set, for other tools."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from lindley.core.array_files import SUFFIXES, read_array
from lindley.core.arrays import Ints
from lindley.core.errors import InputError
from lindley.core.files import StrPath, claim_file
from lindley.core.label_types import type_of
from lindley.core.options import documents_options
from lindley.datasets import DataOptions, Dataset, Source, load
from lindley.execution import Runtime, Scheduler
from lindley.representations import (
    RepresentationSpec,
    example_ids,
    file_in,
    origin_of,
    read_origin,
    represent_all,
    require_room,
    stacked,
    write_activations,
    write_embedding,
)
from lindley.store import claim


@dataclass(frozen=True, eq=False)
class Embedding:
    """The result of `embed`.

    Attributes:
        arrays: `x` (float32, `[example, feature]` or `[example, layer, feature]`) and `ids`, with
            `y` and `groups` where the data have them. With a test split, each name comes twice,
            ending in `_train` and `_test`, except for an `.npy` or `.safetensors` file. Every
            function that takes data takes this mapping.
        provenance: The data, the task and the representation, with a model's revision.
    """

    arrays: Mapping[str, NDArray[Any]]
    provenance: Mapping[str, Any]

    def __repr__(self) -> str:
        title = f"{self.provenance['representation']['spec']} of {self.provenance['data']}"
        width = max(map(len, self.arrays))
        lines = [
            f"  {name:<{width}}  {' × '.join(f'{size:,}' for size in array.shape)}"
            for name, array in self.arrays.items()
        ]
        return "\n".join([title, *lines])


@documents_options
def embed(
    data: Source,
    *,
    rep: RepresentationSpec = None,
    out: StrPath | None = None,
    seed: int = 0,
    device: str | None = None,
    jobs: int = 1,
    scheduler: Scheduler | None = None,
    force: bool = False,
    progress: bool = True,
    **data_options: Unpack[DataOptions],
) -> Embedding:
    """The vectors of the training and test examples, labelled or not, in the order of the data.

    Args:
        rep: One representation, such as `hf:google-bert/bert-base-cased@8`, or several layers of
            one model. Label-free steps are fitted on the training examples.
        out: An `.npz` file for the arrays; or an `.npy` or `.safetensors` file for `x` alone, of
            all splits together, which may be larger than the memory.
    """
    path = (
        None if out is None else _destination(out, [data, file_in(rep), data_options.get("test")])
    )
    with Runtime(device, jobs, scheduler, progress) as runtime:
        dataset = load(data, **data_options)
        layers = represent_all(dataset, [rep], fit_on=dataset.train, seed=seed, runtime=runtime)
        origin = origin_of(dataset, layers)
        if path:
            claim(
                path, force=force, is_spare=lambda at: read_origin(at).get("key") == origin["key"]
            )
        if path and path.suffix.lower() != ".npz":
            layers[0].prepare(everything := np.arange(len(dataset)))
            write_activations(path, layers, origin)
            return Embedding({"x": read_array(path), **_columns(dataset, everything)}, origin)
        require_room(dataset, layers)
        layers[0].prepare(np.r_[dataset.train, dataset.test])

    splits = {"_train": dataset.train, "_test": dataset.test}
    if not len(dataset.test):
        splits = {"": dataset.train}
    arrays = {
        name + suffix: array
        for suffix, examples in splits.items()
        for name, array in {"x": stacked(layers, examples), **_columns(dataset, examples)}.items()
    }
    if path:
        write_embedding(path, arrays, origin)
    return Embedding(arrays, origin)


def _columns(dataset: Dataset, examples: Ints) -> dict[str, NDArray[Any]]:
    labels = type_of(dataset).exported(dataset.labels, dataset.classes)
    columns = {"y": labels, "groups": dataset.groups, "ids": example_ids(dataset)}
    return {name: column[examples] for name, column in columns.items() if column is not None}


def _destination(out: StrPath, inputs: list[object]) -> Path:
    path = Path(out).expanduser()
    if path.suffix.lower() not in (".npz", *SUFFIXES) or path.is_dir():
        raise InputError(
            f"The vectors go into an .npz, .npy or .safetensors file, not {path}. Give --out "
            "FILE.npz."
        )
    return claim_file(path, inputs)
