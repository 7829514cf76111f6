"""Replacing several files of a folder, all of them or none.

The folder itself stays in place, since it may hold the user's own files or be their working
directory. The work is done in a hidden folder inside it:

    new/      the new files, written in full before anything moves
    old/      the files that they replace; while it exists, the change can be undone
    placed/   an empty file for each new file that may have been moved into place
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lindley.core.files import claim_file, explain_full_disk, explain_unwritable
from lindley.core.locks import locked

_WORK = ".partial-files"


def replace_files(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Give each named file its content, or remove it for None. Other files are left alone.

    Old and new files never lie side by side. The last file named is the first to be moved away and
    the last to be placed, so it marks a complete set. After a failure the old files are back. After
    a kill, `whole_file` finds them, and the next call puts them back.
    """
    work, lock = folder / _WORK, folder / f"{_WORK}.lock"
    for name in contents:
        claim_file(folder / name)
    with explain_full_disk(folder), explain_unwritable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with locked(lock):
                _undo(folder)
                try:
                    new = _write_drafts(contents, work / "new")
                    _exchange(folder, list(contents), new)
                finally:
                    _undo(folder)
        finally:
            with suppress(OSError):
                lock.unlink()


def whole_file(folder: Path, name: str) -> Path:
    """Where the file of that name lies, even if a replacement was cut short."""
    work = folder / _WORK
    is_moving = any((work / part / name).exists() for part in ("old", "placed"))
    has_moved = is_moving and (work / "old").is_dir()
    return work / "old" / name if has_moved else folder / name


def _write_drafts(contents: Mapping[str, bytes | None], drafts: Path) -> list[str]:
    new = {name: content for name, content in contents.items() if content is not None}
    for name, content in new.items():
        with _with_parent(drafts / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    return list(new)


def _exchange(folder: Path, names: list[str], new: list[str]) -> None:
    work = folder / _WORK
    (work / "old").mkdir(parents=True)
    for name in reversed(names):
        if (folder / name).exists():
            with explain_unwritable(folder / name):
                (folder / name).replace(_with_parent(work / "old" / name))
    for name in new:
        _with_parent(work / "placed" / name).touch()
        with explain_unwritable(folder / name):
            (work / "new" / name).replace(_with_parent(folder / name))
    (work / "old").replace(work / "replaced")  # From here on, the new files count.


def _undo(folder: Path) -> None:
    """Take back an unfinished exchange, and clear up. If this is cut short, it can run again."""
    work = folder / _WORK
    if (work / "old").is_dir():
        for name in _files_in(work / "placed"):
            (folder / name).unlink(missing_ok=True)
            (work / "placed" / name).unlink()
        for name in _files_in(work / "old"):
            (work / "old" / name).replace(folder / name)
    shutil.rmtree(work, ignore_errors=True)


def _files_in(root: Path) -> list[Path]:
    if root.is_symlink() or root.parent.is_symlink():  # not ours, and may lead anywhere
        return []
    return [path.relative_to(root) for path in root.rglob("*") if not path.is_dir()]


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
