"""Arrays: from Python, from `.npz`, and from `.npy`."""

import struct
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from lindley.core.arrays import first_non_finite_row
from lindley.core.errors import InputError, notify
from lindley.core.items import ImageFiles, Items, Numbers, Texts
from lindley.core.limits import require_memory
from lindley.datasets._rows import Rows, Split, join
from lindley.datasets.tables._cells import as_text, series_of
from lindley.datasets.tables._reading import is_frame, read_frame
from lindley.datasets.tables._roles import table_rows

_KEYS = ("x", "y", "groups", "ids")
_LAYOUTS = "x_train, y_train, x_test, y_test, or x, y and perhaps groups"
_BYTES_READ_INTO_MEMORY = 1 << 26
_ZIP_HEADER = struct.Struct("<26xHH")


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of an `.npz`, or an `.npy` as `x`. Large ones are memory-mapped."""
    try:
        if path.suffix.lower() == ".npy":
            return {"x": npy.open_memmap(path, mode="r")}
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


def array_rows(arrays: Mapping[str, Any], name: str) -> Rows:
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
    first, *rest = (_part(arrays, suffix, name) for suffix in suffixes)
    return join(first, rest[0], np.concatenate([first.splits, rest[0].splits])) if rest else first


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


def _part(arrays: Mapping[str, Any], suffix: str, name: str) -> Rows:
    items = _items(arrays[f"x{suffix}"], f"x{suffix}")
    labels, groups, ids = (
        _column(arrays[key + suffix], key + suffix, len(items)) if key + suffix in arrays else None
        for key in _KEYS[1:]
    )
    if labels is not None and labels.dtype.is_numeric():
        _notice_minus_one(labels)
    splits = np.full(len(items), Split.TEST if suffix == "_test" else Split.TRAIN)
    return Rows(name, "label", items, splits, labels, groups, ids)


def _items(inputs: Any, key: str) -> Items:
    if is_frame(inputs):
        return table_rows(read_frame(inputs), key, {}).items
    if hasattr(inputs, "toarray"):
        raise InputError(f"{key} is sparse; give a dense array, such as {key}.toarray().")
    is_list = isinstance(inputs, list | tuple)
    if is_list and inputs and all(isinstance(each, Path) for each in inputs):
        return ImageFiles(tuple(inputs))
    try:
        # An array of text would give every text the room of the longest.
        has_text = is_list and any(isinstance(each, str) for each in inputs)
        values = np.array(inputs, dtype=object) if has_text else np.asanyarray(inputs)
        if values.ndim == 1 and any(isinstance(each, str | bytes) for each in values[:100]):
            return Texts(tuple(as_text(series_of(inputs, key)).fill_null("")))
        if values.dtype.kind == "O" and values.ndim:
            values = np.array(values.tolist(), dtype=np.float64)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{key} needs texts, or numbers in rows of one length: {error}") from error
    return _numbers(values, key)


def _numbers(values: NDArray[Any], key: str) -> Numbers:
    if values.dtype.kind not in "biuf" or not values.ndim or not values.size:
        raise InputError(
            f"{key} has shape {values.shape} and type {values.dtype}, but needs a row of real "
            "numbers, or a text, for each example."
        )
    if np.ma.is_masked(values):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    if not isinstance(values, np.memmap):
        values = np.asarray(values)
    if values.ndim == 1:
        values = values[:, None]
    if values.dtype.kind == "f" and (row := first_non_finite_row(values)) is not None:
        column = int(np.isfinite(values[row]).argmin())
        raise InputError(
            f"Row {row}, column {column} of {key} (counting from 0) is {values[row].flat[column]}, "
            "but needs a finite number. Correct it, or remove the row."
        )
    return Numbers(values)


def _column(values: Any, key: str, n: int) -> pl.Series:
    if not isinstance(values, pl.Series) and not (hasattr(values, "isna") and values.ndim == 1):
        values = (
            np.array(values, dtype=object)
            if isinstance(values, list | tuple)
            else np.asanyarray(values)
        )
    if values.shape not in ((n,), (n, 1)):
        hint = " For one-hot labels, take the argmax of each row." if len(values.shape) == 2 else ""
        raise InputError(
            f"{key} has shape {values.shape}, but needs one value for each of {n} rows.{hint}"
        )
    return series_of(values.reshape(n) if len(values.shape) == 2 else values, key)


def _notice_minus_one(labels: pl.Series) -> None:
    if {-1, 0} <= set(labels.filter(labels <= 0).unique()) and labels.min() == -1:
        notify(f"In {labels.name}, -1 is a class. Mark unlabelled rows with NaN, None or ''.")
