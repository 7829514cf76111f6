"""Sending a function to workers, with its arrays and texts left in a folder that they share.

Only the small remainder is pickled, and that never reaches a disk.
"""

import io
import json
import pickle
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from lindley.core.errors import InputError
from lindley.core.files import explain_full_disk
from lindley.store import write_array

_STAGED_FROM_BYTES = 1024
# Each mapping holds a file open, and there may be thousands of small arrays.
_MAPPED_FROM_BYTES = 2**20


def pack(value: object, folder: Path) -> bytes:
    """`value` for `unpack`, with its bulk written to `folder` as `.npy` and JSON files."""
    payload = io.BytesIO()
    try:
        with explain_full_disk(folder):
            _Packer(payload, folder).dump(value)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise InputError(
            f"The agent cannot be sent to workers ({error}). Let it open files and connections "
            "when it is used, or run without --jobs and --scheduler."
        ) from error
    return payload.getvalue()


def unpack(payload: bytes, folder: Path) -> Any:
    """A copy of what was packed. Its large arrays are mapped, and copied only if written to."""
    return _Unpacker(io.BytesIO(payload), folder).load()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, folder: Path) -> None:
        super().__init__(file)
        self._folder = folder
        # We keep each value alive, so that Python cannot reuse its id for another.
        self._staged: dict[int, tuple[str, object]] = {}

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Path):  # A worker has its own working directory.
            return Path, (str(value.absolute()),)
        return super().reducer_override(value)

    def persistent_id(self, value: Any) -> str | None:
        if id(value) in self._staged:
            return self._staged[id(value)][0]
        file = self._folder / str(len(self._staged))
        if type(value) in (np.ndarray, np.memmap):
            if value.dtype.hasobject or value.nbytes < _STAGED_FROM_BYTES:
                return None
            write_array(value, file := file.with_suffix(".npy"))
        elif type(value) is tuple and _is_text(value):
            text = json.dumps(value, default=lambda path: {"path": str(path.absolute())})
            if len(text) < _STAGED_FROM_BYTES:
                return None
            (file := file.with_suffix(".json")).write_text(text, encoding="ascii")
        else:
            return None
        self._staged[id(value)] = file.name, value
        return file.name


class _Unpacker(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, folder: Path) -> None:
        super().__init__(file)
        self._folder = folder
        self._loaded: dict[str, Any] = {}

    def persistent_load(self, name: str) -> Any:
        if name not in self._loaded:
            self._loaded[name] = _load(self._folder / name)
        return self._loaded[name]


def _load(file: Path) -> Any:
    if file.suffix == ".json":
        return _as_tuples(json.loads(file.read_bytes()))
    is_large = file.stat().st_size >= _MAPPED_FROM_BYTES
    return np.asarray(np.load(file, mmap_mode="c" if is_large else None, allow_pickle=False))


def _is_text(value: object) -> bool:
    """Whether it is strings or paths, in tuples of any depth, as all items but numbers are."""
    if type(value) is tuple:
        return all(map(_is_text, value))
    return type(value) is str or isinstance(value, Path)


def _as_tuples(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_as_tuples, value))
    return Path(value["path"]) if isinstance(value, dict) else value
