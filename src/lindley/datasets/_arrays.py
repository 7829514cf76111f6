"""Arrays under the names `x` and `y`: from Python, from `.npz`, and from `.npy`."""

import struct
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from lindley.core.array_files import read_array, widened
from lindley.core.errors import InputError, notify
from lindley.core.limits import require_memory
from lindley.datasets._containers import as_column, as_labels, input_rows, notice_other_order
from lindley.datasets._layout import Layout
from lindley.datasets._options import DataOptions
from lindley.datasets._rows import Rows, Split, join

_KEYS = ("x", "y", "groups", "ids")
_LAYOUTS = "x_train, y_train, x_test, y_test, or x, y and perhaps groups"
_BYTES_READ_INTO_MEMORY = 1 << 26
_ZIP_HEADER = struct.Struct("<26xHH")


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of an `.npz`, or that of another file as `x`. Large ones are memory-mapped."""
    try:
        if path.suffix.lower() == ".npy":
            return {"x": widened(npy.open_memmap(path, mode="r"))}
        if path.suffix.lower() == ".safetensors":
            return {"x": read_array(path)}
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if each.filename.endswith(".npy")]
            require_memory(
                sum(each.file_size for each in members if not _stays_on_disk(each)),
                f"Unpacking {path}",
                "Save it with numpy.savez, whose arrays stay on disk.",
            )
            return {
                each.filename.removesuffix(".npy"): _read_member(archive, each, path)
                for each in members
            }
    except InputError:
        raise
    except (ValueError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} is damaged, or holds Python objects, which are never loaded ({error}). "
            "Save arrays of numbers or text with numpy.savez; for labels, y.astype(str)."
        ) from error


def array_rows(
    arrays: Mapping[str, Any], name: str, options: DataOptions, like: Layout | None
) -> Rows:
    """The examples of `x, y, groups, ids`, or of those names with `_train` and `_test`."""
    arrays = {str(key).lower(): values for key, values in arrays.items() if values is not None}
    suffixes = [suffix for suffix in ("_train", "_test") if f"x{suffix}" in arrays]
    if "x" in arrays and suffixes:
        raise InputError(f"{name} has both x and x{suffixes[0]}; give {_LAYOUTS}.")
    if "x" not in arrays and not suffixes:
        raise InputError(f"{name} holds {', '.join(arrays) or 'nothing'}, but needs {_LAYOUTS}.")
    suffixes = suffixes or [""]
    if unused := arrays.keys() - {key + suffix for key in _KEYS for suffix in suffixes}:
        notify(f"Not used in {name}: {', '.join(sorted(unused))}. The names are {_LAYOUTS}.")
    first = _part(arrays, suffixes[0], name, options, like)
    if len(suffixes) == 1:
        return first
    test = _part(arrays, suffixes[1], name, options, first.read_as)
    return join(first, test, np.concatenate([first.splits, test.splits]))


def _stays_on_disk(member: zipfile.ZipInfo) -> bool:
    is_packed = member.compress_type != zipfile.ZIP_STORED
    return not is_packed and member.file_size >= _BYTES_READ_INTO_MEMORY


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> NDArray[Any]:
    with archive.open(member) as file:
        if not _stays_on_disk(member):
            return npy.read_array(file, allow_pickle=False)
        is_first_version = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(file)
        offset = member.header_offset + _ZIP_HEADER.size + file.tell()
    if dtype.hasobject:
        raise ValueError(f"{member.filename} is pickled")
    with path.open("rb") as file:
        file.seek(member.header_offset)
        offset += sum(_ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size)))
    return np.memmap(path, dtype, "r", offset, shape, "F" if is_fortran else "C")


def _part(
    arrays: Mapping[str, Any], suffix: str, name: str, options: DataOptions, like: Layout | None
) -> Rows:
    rows = input_rows(arrays[f"x{suffix}"], f"x{suffix}", options, like)
    n = len(rows.items)
    groups, ids = (
        as_column(arrays[key], key, n) if key in arrays else None
        for key in (f"groups{suffix}", f"ids{suffix}")
    )
    labels, tags = None if like is None else rows.labels, rows.tags
    if (key := f"y{suffix}") in arrays:
        labels, tags = as_labels(arrays[key], key, n, options.get("label_type"))
    notice_other_order(arrays[f"x{suffix}"], arrays.get(f"y{suffix}"))
    return replace(
        rows,
        name=name,
        splits=np.full(n, Split.TEST if suffix == "_test" else Split.TRAIN),
        labels=labels,
        tags=tags,
        groups=rows.groups if groups is None else groups,
        ids=rows.ids if ids is None else ids,
    )
