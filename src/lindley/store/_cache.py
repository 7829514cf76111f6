"""Arrays kept under a content key, shared safely between runs."""

import json
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from socket import gethostname
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lindley.core.errors import notify
from lindley.core.files import atomic, cache_folder, explain_full_disk, require_writable_folder
from lindley.core.locks import locked, system_lock

_MANIFEST = "entry.json"
_SCRATCH = "scratch"
_KEY = re.compile(r"[0-9a-f]{64}")
_SCRATCH_NAME = re.compile(r".*-[0-9a-f]{32}")


@dataclass(frozen=True)
class Entry:
    """Named arrays, and JSON values that go with them."""

    arrays: Mapping[str, NDArray[Any]]
    facts: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class EntryInfo:
    """What a listing says of one entry."""

    kind: str
    description: str
    n_bytes: int
    written: datetime


@dataclass(frozen=True)
class Cache:
    """Entries lie in `folder/kind/key/`, where `key` is a digest of all that determines them."""

    folder: Path = field(default_factory=cache_folder)

    def get(self, kind: str, key: str) -> Entry | None:
        """The entry with its arrays memory-mapped, or None if it is absent or damaged."""
        place = self.folder / kind / key
        if not (place / _MANIFEST).exists():
            return None
        try:
            manifest = json.loads((place / _MANIFEST).read_text(encoding="utf-8"))
            arrays = {
                name: _load_checked(place / f"{name}.npy", checksum)
                for name, checksum in manifest["checksums"].items()
            }
            return Entry(arrays, manifest["facts"])
        except (OSError, ValueError, KeyError, TypeError):
            notify("A damaged cache entry was found, and is computed again.")
            self.discard(kind, key)
            return None

    def keys(self, kind: str, start: str) -> list[str]:
        """The keys that begin with `start`, oldest first."""
        written = {}
        for manifest in (self.folder / kind).glob(f"{start}*/{_MANIFEST}"):
            with suppress(FileNotFoundError):  # Another run has just discarded it.
                written[manifest.parent.name] = manifest.stat().st_mtime_ns
        return sorted(written, key=lambda key: (written[key], key))

    def discard(self, kind: str, key: str) -> None:
        """Have the entry count as absent."""
        (self.folder / kind / key / _MANIFEST).unlink(missing_ok=True)

    def put(self, kind: str, key: str, entry: Entry, description: str) -> None:
        """Store `entry`. It is written elsewhere, and moved to its place once it is whole."""
        place = self.folder / kind / key
        with self.scratch() as draft:
            checksums = {}
            for name, array in entry.arrays.items():
                write_array(np.ascontiguousarray(array), draft / f"{name}.npy")
                checksums[name] = _checksum(draft / f"{name}.npy")
            manifest = {"description": description, "checksums": checksums}
            with atomic(draft / _MANIFEST) as file:
                text = json.dumps(manifest | {"facts": dict(entry.facts)})
                file.write_text(text, encoding="utf-8")
            place.parent.mkdir(exist_ok=True)
            if place.exists() and not (place / _MANIFEST).exists():
                shutil.rmtree(place, ignore_errors=True)
            try:
                draft.rename(place)
            except OSError:
                if not (place / _MANIFEST).exists():  # Otherwise another run was quicker.
                    raise

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for the length of the block. The next one removes it if this run is killed."""
        # Other machines' folders are spared, since some file systems do not show their locks.
        self._sweep(f"{gethostname()}-*")
        folder = self.scratch_folder(f"{gethostname()}-{uuid.uuid4().hex}")
        try:
            with self._lock(_SCRATCH, folder.name):
                folder.mkdir()
                yield folder
        finally:
            _remove_scratch(folder)

    def scratch_folder(self, name: str) -> Path:
        """Where the scratch folder of that name lies, wherever this machine mounts the cache."""
        return self.folder / _SCRATCH / name

    def fetch(self, kind: str, key: str, compute: Callable[[], Entry], description: str) -> Entry:
        """The stored entry, computed and stored first if need be."""
        if (entry := self.get(kind, key)) is not None:
            return entry
        with self._lock(kind, key):
            if (entry := self.get(kind, key)) is None:
                entry = compute()
                self.put(kind, key, entry, description)
        return entry

    def entries(self) -> Iterator[EntryInfo]:
        """Every entry, unfinished ones too."""
        for place in self._places():
            try:
                manifest = json.loads((place / _MANIFEST).read_text(encoding="utf-8"))
                description = manifest["description"]
            except (OSError, ValueError, KeyError, TypeError):
                description = "(unfinished)"
            n_bytes = sum(file.stat().st_size for file in place.iterdir())
            written = datetime.fromtimestamp(place.stat().st_mtime).astimezone()
            yield EntryInfo(place.parent.name, description, n_bytes, written)

    def clear(self) -> None:
        """Remove every entry, and nothing else that lies in the folder."""
        for place in self._places():
            shutil.rmtree(place)
            place.with_suffix(".lock").unlink(missing_ok=True)
        self._sweep("*")

    @contextmanager
    def _lock(self, kind: str, name: str) -> Iterator[None]:
        """Keep other runs out. Without locks they may compute the same entry, and one is kept."""
        require_writable_folder(self.folder / kind)
        with explain_full_disk(self.folder):
            (self.folder / kind).mkdir(parents=True, exist_ok=True)
            with locked(self.folder / kind / f"{name}.lock"):
                yield

    def _sweep(self, machine: str) -> None:
        """Remove the scratch folders whose runs have died."""
        for folder in (self.folder / _SCRATCH).glob(machine):
            if _SCRATCH_NAME.fullmatch(folder.name):
                # The folder stays if it is locked or another user's, or if there are no locks.
                with suppress(OSError):
                    with system_lock(Path(f"{folder}.lock"), wait=False):
                        pass
                    _remove_scratch(folder)

    def _places(self) -> list[Path]:
        found = self.folder.glob("*/*")
        return sorted(place for place in found if _KEY.fullmatch(place.name) and place.is_dir())


def write_array(array: NDArray[Any], path: Path) -> None:
    """Write an `.npy` file."""
    with path.open("wb") as file:
        # Given the file itself, NumPy would report a full disk without its cause, or not at all.
        np.lib.format.write_array(SimpleNamespace(write=file.write), array, allow_pickle=False)
        file.flush()
        os.fsync(file.fileno())


def _remove_scratch(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    with suppress(OSError):
        Path(f"{folder}.lock").unlink()


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _load_checked(path: Path, checksum: int) -> NDArray[Any]:
    if _checksum(path) != checksum:
        raise ValueError(f"{path} has changed since it was written.")
    array: NDArray[Any] = np.load(path, mmap_mode="r", allow_pickle=False)
    return array
