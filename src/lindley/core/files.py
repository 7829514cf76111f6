"""Where the cache lies, and writing that leaves a file whole or not at all."""

import errno
import os
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import platformdirs

from lindley.core.errors import InputError, LindleyError

StrPath: TypeAlias = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def cache_folder() -> Path:
    """`LINDLEY_CACHE` where it is set, and otherwise the user's cache folder."""
    chosen = os.environ.get("LINDLEY_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("lindley")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds.

    What a killed writer of the same path left behind is removed first.
    """
    prefix = f".partial-{zlib.crc32(os.fsencode(path.name)):08x}-"
    scratch = path.with_name(f"{prefix}{uuid.uuid4().hex}{path.suffix}")
    with explain_full_disk(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        for leftover in path.parent.glob(f"{prefix}*"):
            leftover.unlink(missing_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def explain_full_disk(folder: Path) -> Iterator[None]:
    """Name `folder` and the remedy if a write inside the block finds no room."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        remedy = "Free some space"
        if folder.is_relative_to(cache_folder()):
            folder, remedy = cache_folder(), f"{remedy} or move the cache with LINDLEY_CACHE"
        raise LindleyError(
            f"There is no room in {folder} ({error.strerror}). {remedy}, then run the same "
            "command again: it goes on where it stopped."
        ) from error


def refuse_input(path: Path, inputs: Iterable[object]) -> None:
    """Fail if `path` is one of those `inputs` that are files, under whatever name."""
    read = [Path(each).expanduser() for each in inputs if isinstance(each, str | os.PathLike)]
    if path.exists() and any(each.exists() and path.samefile(each) for each in read):
        raise InputError(f"{path} is an input, and is never overwritten. Choose another name.")
