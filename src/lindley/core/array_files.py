"""`.npy` and `.safetensors` files of vectors, memory-mapped and without torch.

The safetensors library gives NumPy neither a mapping nor bfloat16, so its header is read here.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from lindley.core.arrays import Floats
from lindley.core.errors import InputError
from lindley.core.files import atomic
from lindley.core.limits import require_memory

SUFFIXES = (".npy", ".safetensors")

Layers: TypeAlias = dict[int, NDArray[Any]]
"""`[row, feature]` for each layer, by its number, rising."""

# NumPy has no bfloat16. Two bare bytes stand for it, as in the files that JAX's arrays give.
_BFLOAT16 = "V2"
_FLOATS = {"BF16": _BFLOAT16, "F16": "<f2", "F32": "<f4", "F64": "<f8"}
_METADATA = "__metadata__"
_NUMBERS = r"\[[0-9, ]+\]"
_LENGTH_BYTES = 8
_LONGEST_HEADER = 100_000_000


def widened(values: NDArray[Any]) -> NDArray[Any]:
    """bfloat16 as float32, of which it is the upper half; any other array as it is."""
    if values.dtype.kind != "V" or values.dtype.itemsize != 2:
        return values
    return (np.asarray(values).view("<u2").astype(np.uint32) << 16).view(np.float32)


def read_vectors(path: Path) -> NDArray[Any] | Layers:
    """The file's array; or its layers, if it numbers them in its metadata or in tensors' names."""
    with _explained(path):
        values = _read(path)
        numbers = read_metadata(path).get("layers", "")
        if isinstance(values, dict) or values.ndim != 3 or not re.fullmatch(_NUMBERS, numbers):
            return values
        return layers_of(values, json.loads(numbers))


def read_array(path: Path) -> NDArray[Any]:
    """The file's content as one array, which is mapped unless it has to be widened or stacked."""
    with _explained(path):
        values = _read(path)
        if isinstance(values, dict) or values.dtype == _BFLOAT16:
            require_memory(4 * path.stat().st_size, f"Reading {path}", "Save it as float32 .npy.")
        return widened(np.stack([*values.values()], axis=1) if isinstance(values, dict) else values)


def read_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """The floats in a `.safetensors` file, mapped, by their names."""
    header, start = _header(path)
    header.pop(_METADATA, None)
    content = np.memmap(path, mode="r", offset=start)
    return {
        name: content[slice(*each["data_offsets"])]
        .view(_FLOATS[each["dtype"]])
        .reshape(each["shape"])
        for name, each in header.items()
        if each["dtype"] in _FLOATS
    }


def read_metadata(path: Path) -> dict[str, str]:
    """The metadata of a `.safetensors` file; empty for any other file."""
    try:
        return dict(_header(path)[0].get(_METADATA) or {})
    except (ValueError, TypeError):
        return {}


def write_vectors(
    path: Path, shape: tuple[int, ...], blocks: Iterable[Floats], metadata: Mapping[str, str]
) -> None:
    """Write float32 rows block by block. Only `.safetensors` has room for the `metadata`."""
    with atomic(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() == ".npy":
            npy.write_array_header_1_0(
                file, {"descr": "<f4", "fortran_order": False, "shape": shape}
            )
        else:
            tensor = {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * math.prod(shape)]}
            header = json.dumps({_METADATA: dict(metadata), "x": tensor}).encode()
            header += b" " * (-len(header) % _LENGTH_BYTES)  # So that the numbers are aligned.
            file.write(len(header).to_bytes(_LENGTH_BYTES, "little") + header)
        for block in blocks:
            file.write(np.ascontiguousarray(block, "<f4").data)


def layers_of(values: NDArray[Any], numbers: Sequence[int] | None = None) -> Layers:
    """Views of `[row, layer, feature]`. Without `numbers`, the layers count from 0."""
    return dict(zip(numbers or range(values.shape[1]), values.swapaxes(0, 1), strict=True))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, EOFError, LookupError, TypeError) as error:
        raise InputError(
            f"{path} cannot be read as an array of numbers ({error}). It may be cut short. Save "
            "one array with numpy.save or safetensors."
        ) from error


def _read(path: Path) -> NDArray[Any] | Layers:
    if path.suffix.lower() != ".safetensors":
        return npy.open_memmap(path, mode="r")
    # Labels, masks and ids may lie beside the vectors.
    tensors = {name: each for name, each in read_tensors(path).items() if each.ndim > 1}
    if len(tensors) == 1:
        return next(iter(tensors.values()))
    numbered = {name: re.fullmatch(r"(\D*)([0-9]+)(\D*)", name) for name in tensors}
    layers = {int(found[2]): tensors[name] for name, found in numbered.items() if found}
    patterns = {found and (found[1], found[3]) for found in numbered.values()}
    if len(patterns) != 1 or len(layers) < len(tensors):
        header = {name: each for name, each in _header(path)[0].items() if name != _METADATA}
        held = ", ".join(
            f"{name} ({each['dtype']} {each['shape']})" for name, each in [*header.items()][:4]
        )
        raise InputError(
            f"{path} holds {len(header):,} tensor(s), such as {held}. It needs one of floats, as "
            "[row, feature] or [row, layer, feature], or one for each layer, named like layer_8."
        )
    return dict(sorted(layers.items()))


def _header(path: Path) -> tuple[dict[str, Any], int]:
    """A `.safetensors` file's list of tensors, and where their bytes start."""
    with path.open("rb") as file:
        length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
        if length > _LONGEST_HEADER:
            raise ValueError("it has no safetensors header")
        return dict(json.loads(file.read(length))), _LENGTH_BYTES + length
