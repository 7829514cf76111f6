"""Arrays kept under a content key, shared safely between runs."""

import json
import re
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from lindley.core.errors import notify
from lindley.core.files import atomic, cache_folder

_MANIFEST = "entry.json"
_KEY = re.compile(r"[0-9a-f]{64}")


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
            (place / _MANIFEST).unlink(missing_ok=True)
            return None

    def put(self, kind: str, key: str, entry: Entry, description: str) -> None:
        """Store `entry`. It becomes visible only once it is whole."""
        place = self.folder / kind / key
        checksums = {}
        for name, array in entry.arrays.items():
            with atomic(place / f"{name}.npy") as scratch:
                np.save(scratch, np.ascontiguousarray(array), allow_pickle=False)
                checksums[name] = _checksum(scratch)
        manifest = {"description": description, "checksums": checksums, "facts": dict(entry.facts)}
        with atomic(place / _MANIFEST) as scratch:
            scratch.write_text(json.dumps(manifest), encoding="utf-8")

    def lock(self, kind: str, key: str) -> FileLock:
        """A lock that keeps two runs from computing the same entry."""
        (self.folder / kind).mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / kind / f"{key}.lock")

    def fetch(self, kind: str, key: str, compute: Callable[[], Entry], description: str) -> Entry:
        """The stored entry, computed and stored first if need be."""
        if (entry := self.get(kind, key)) is not None:
            return entry
        with self.lock(kind, key):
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

    def _places(self) -> list[Path]:
        found = self.folder.glob("*/*")
        return sorted(place for place in found if _KEY.fullmatch(place.name) and place.is_dir())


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
