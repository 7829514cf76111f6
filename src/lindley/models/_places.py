"""The files that a model reads, named so that it can move with them and gives no folder away."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from lindley.core.errors import InputError
from lindley.core.values import mapped
from lindley.encoders import Checkpoint, WordLookup
from lindley.store import Cache, Entry

_Part = TypeVar("_Part")

_PLACES = "places"
_ABSOLUTE_FOLDER = re.compile(r"(?<![^:,='\s])(?:[A-Za-z]:|~)?[/\\](?:.*[/\\])?")


def seen_from(folder: Path, part: _Part) -> _Part:
    """`part` as it is saved in `folder`. This machine's cache notes where its files really are."""

    def relative(path: Path, digest: str) -> Path:
        with suppress(OSError, InputError):  # The note is only a last resort.
            Cache().discard(_PLACES, digest)
            Cache().put(_PLACES, digest, Entry({}, {"path": str(path)}), f"Where {path.name} is")
        path = path.parent.resolve() / path.name
        shared = next(filter(folder.is_relative_to, path.parents), None)
        # A relative path through the root or through /home would give the whole path away.
        is_far = shared is None or shared in Path.home().parents
        return Path(path.name if is_far else os.path.relpath(path, folder))

    return _with_paths(part, relative)


def found_from(folder: Path, part: _Part) -> _Part:
    """A `part` that was read from `folder`, with the paths at which its files are now."""

    def found(path: Path, digest: str) -> Path:
        noted = Cache().get(_PLACES, digest)
        places = [folder / path, folder / path.name, Path(noted.facts["path"] if noted else path)]
        return Path(os.path.normpath(next(filter(Path.exists, places), places[0]).absolute()))

    return _with_paths(part, found)


def without_folders(value: Any) -> Any:
    """JSON values in which each absolute path, as in `vectors:/data/v.txt`, is cut to its name."""
    if isinstance(value, dict):
        return {without_folders(key): without_folders(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    return _ABSOLUTE_FOLDER.sub("", value) if isinstance(value, str) else value


def _with_paths(part: _Part, change: Callable[[Path, str], Path]) -> _Part:
    def changed(value: Any) -> Any:
        match value:
            case WordLookup(path, digest):
                return replace(value, path=change(Path(path), digest).as_posix())
            case Checkpoint(path, digest, on_hub=False):
                return replace(value, source=change(Path(path), digest).as_posix())
        return value

    return mapped(part, changed)
