"""Where the cache lies, and writing that leaves a file whole or not at all."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import platformdirs

from lindley.core.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]


def cache_folder() -> Path:
    """`LINDLEY_CACHE` where it is set, and otherwise the user's cache folder."""
    chosen = os.environ.get("LINDLEY_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("lindley")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def refuse_input(path: Path, inputs: Iterable[object]) -> None:
    """Fail if `path` is one of those `inputs` that are files, under whatever name."""
    read = [Path(each).expanduser() for each in inputs if isinstance(each, str | os.PathLike)]
    if path.exists() and any(each.exists() and path.samefile(each) for each in read):
        raise InputError(f"{path} is an input, and is never overwritten. Choose another name.")
