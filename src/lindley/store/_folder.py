"""Replacing several files of a folder, all of them or none.

The folder itself stays in place, since it may hold the user's own files or be their working
directory. So the change is first written in full to a hidden folder inside it: the new files to
`new/`, and an empty file for each one that is to go to `gone/`. Renaming that hidden folder commits
the change, and whatever then interrupts it, the next change completes it.
"""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from lindley.core.files import claim_file, explain_full_disk, explain_unwritable
from lindley.core.locks import locked

_DRAFT, _COMMITTED, _LOCK = ".partial-draft", ".partial-committed", ".partial-files.lock"


def replace_files(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Give each named file its content, or remove it for None. Other files are left alone."""
    for name in contents:
        claim_file(folder / name)
    with explain_full_disk(folder), explain_unwritable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with locked(folder / _LOCK):
                _complete(folder)
                try:
                    _write_draft(contents, folder / _DRAFT)
                    (folder / _DRAFT).replace(folder / _COMMITTED)
                finally:
                    _complete(folder)
        finally:
            with suppress(OSError):
                (folder / _LOCK).unlink()


def whole_file(folder: Path, name: str) -> Path:
    """Where the file of that name lies, even if a replacement was cut short."""
    waiting = folder / _COMMITTED / "new" / name
    return waiting if waiting.exists() else folder / name


def _write_draft(contents: Mapping[str, bytes | None], draft: Path) -> None:
    draft.mkdir()
    for name, content in contents.items():
        with _with_parent(draft / ("gone" if content is None else "new") / name).open("wb") as file:
            file.write(content or b"")
            file.flush()
            os.fsync(file.fileno())


def _complete(folder: Path) -> None:
    """Carry out a committed change, and drop any other. If this is cut short, it can run again."""
    new, gone = (_files_in(folder / _COMMITTED / part) for part in ("new", "gone"))
    for name in [*gone, *new]:  # The old files go first, so that they never lie beside new ones.
        (folder / name).unlink(missing_ok=True)
    for name in new:
        (folder / _COMMITTED / "new" / name).replace(_with_parent(folder / name))
    for hidden in (_DRAFT, _COMMITTED):
        shutil.rmtree(folder / hidden, ignore_errors=True)


def _files_in(root: Path) -> list[Path]:
    if root.is_symlink() or root.parent.is_symlink():  # A link is not ours, and may lead anywhere.
        return []
    return [path.relative_to(root) for path in root.rglob("*") if not path.is_dir()]


def _with_parent(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
