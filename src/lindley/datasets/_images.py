"""Folders of images, with a subfolder for each class."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.items import ImageFiles
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split

_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
_SYSTEM_FILES = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_UNLABELLED_FOLDERS = frozenset({"unlabelled", "unlabeled"})


def image_rows(folder: Path) -> Rows:
    """The images under `[SPLIT/][CLASS/]`, by split and then by path, which is their id."""
    files = list(_visible_files(folder))
    images = [file.relative_to(folder) for file in files if file.suffix.lower() in _SUFFIXES]
    if not images:
        raise InputError(
            f"{folder} holds neither CoNLL-U files nor images. For other data, give the file."
        )
    if others := [file for file in files if file.suffix.lower() not in _SUFFIXES]:
        notify(f"{len(others)} file(s) are not images and are skipped, such as {others[0]}.")
    tops = {image.parts[0].lower() for image in images if len(image.parts) > 1}
    has_splits = any(SPLIT_NAMES.get(top) == Split.TRAIN for top in tops)
    if has_splits and (strays := sorted(tops - SPLIT_NAMES.keys() - _UNLABELLED_FOLDERS)):
        # `train` beside `bus` and `car` is a class; with classes inside it, it is a split.
        if any(image.parts[0].lower() in SPLIT_NAMES and len(image.parts) > 2 for image in images):
            raise InputError(
                f"{folder} has a train folder, so its other folders must be dev, test or "
                f"unlabelled, not {strays[0]!r}. Move that one, or give the train folder alone."
            )
        has_splits = False
    places = {image: _place(image, has_splits=has_splits) for image in images}
    images.sort(key=lambda image: (places[image][0], image.parts))
    return Rows(
        name=folder.resolve().name,
        task="label",
        items=ImageFiles(tuple(folder / image for image in images)),
        splits=np.array([places[image][0] for image in images]),
        labels=pl.Series("label", [places[image][1] for image in images], pl.String),
        ids=pl.Series("id", [_printable(image.as_posix()) for image in images]),
    )


def _visible_files(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Links to folders are followed, unless they lead back up."""
    if (real := folder.resolve()) in above:
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name.lower() in _SYSTEM_FILES:
            continue
        if path.is_dir():
            yield from _visible_files(path, above | {real})
        else:
            yield path


def _place(image: Path, *, has_splits: bool) -> tuple[Split, str | None]:
    folders, split = list(image.parts[:-1]), Split.TRAIN
    if has_splits and folders and folders[0].lower() in SPLIT_NAMES:
        split = SPLIT_NAMES[folders.pop(0).lower()]
    is_labelled = folders and folders[0].lower() not in _UNLABELLED_FOLDERS
    return split, _printable(folders[0]) if is_labelled else None


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
