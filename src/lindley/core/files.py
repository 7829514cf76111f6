"""Where the cache lies, and writing that leaves a file whole or not at all."""

import errno
import os
import stat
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
_NOT_ALLOWED = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY)
_BAD_PATH = (errno.ENOTDIR, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG)


class UnwritableError(InputError, OSError):
    """A file or folder cannot be written."""


def cache_folder() -> Path:
    """`LINDLEY_CACHE` where it is set, and otherwise the user's cache folder."""
    chosen = os.environ.get("LINDLEY_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("lindley")


def claim_file(out: StrPath, inputs: Iterable[object] = ()) -> Path:
    """The path of an output file. Fails now, and not after the work, if it cannot be written.

    It also fails if the file is one of `inputs`. Nothing is created.
    """
    path = Path(out).expanduser()
    with explain_unwritable(path):
        refuse_input(path, inputs)
        if _exists(path):
            path.open("rb+").close()  # Windows refuses this while a spreadsheet has the file open.
            if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):
                raise PermissionError(errno.EACCES, "It is read-only")
        _try_writing_in(path.parent)
    return path


def require_writable_folder(folder: Path) -> None:
    """Fail unless files can be made in `folder`, which need not exist yet."""
    with explain_full_disk(folder), explain_unwritable(folder):
        _try_writing_in(folder)


def _exists(path: Path) -> bool:
    """Unlike `Path.exists` from Python 3.14 on, this raises where the system refuses the path."""
    try:
        path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def _try_writing_in(folder: Path) -> None:
    nearest = next(each for each in (folder, *folder.absolute().parents) if _exists(each))
    # Not `tempfile`: on Windows it takes a refusal for a name in use, and tries for hours.
    (trial := nearest / f".partial-{uuid.uuid4().hex}").touch(exist_ok=False)
    trial.unlink()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds.

    What a killed writer of the same path left behind is removed first.
    """
    prefix = f".partial-{zlib.crc32(os.fsencode(path.name)):08x}-"
    scratch = path.with_name(f"{prefix}{uuid.uuid4().hex}{path.suffix}")
    with explain_full_disk(path.parent), explain_unwritable(path):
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
def explain_unwritable(path: Path) -> Iterator[None]:
    """Name `path`, and not a scratch file, if the system refuses a write inside the block."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NOT_ALLOWED + _BAD_PATH:
            raise
        if path.is_relative_to(cache_folder()):
            remedy = "Move the cache with LINDLEY_CACHE."
        elif error.errno in _NOT_ALLOWED:
            remedy = "Close it if another program has it open, or choose another place."
        else:
            remedy = "Choose another name."
        raise UnwritableError(f"{path} cannot be written ({error.strerror}). {remedy}") from error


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
    """Fail if `path` is the same file as one of `inputs`. Those that are no paths are ignored."""
    read = [Path(each).expanduser() for each in inputs if isinstance(each, str | os.PathLike)]
    if path.exists() and any(each.exists() and path.samefile(each) for each in read):
        raise InputError(f"{path} is an input, and is never overwritten. Choose another name.")
