"""Folders of images, with a subfolder for each class."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from lindley.core.errors import InputError, notify
from lindley.core.items import ImageFiles
from lindley.datasets._rows import SPLIT_NAMES, Rows, Split

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
_SYSTEM_FILES = frozenset({"__macosx", "thumbs.db", "desktop.ini"})
_UNLABELLED_FOLDERS = frozenset({"unlabelled", "unlabeled"})
_TO_PREDICT = _UNLABELLED_FOLDERS | {"pred", "predict", "prediction"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def image_rows(folder: Path) -> Rows:
    """The images under `[SPLIT/][CLASS/]`, by split and then by path, which is their id."""
    files = list(_visible_files(folder))
    images = [file.relative_to(folder) for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise InputError(
            f"{folder} holds neither CoNLL-U files nor images. For other data, give the file."
        )
    if others := [file for file in files if file.suffix.lower() not in IMAGE_SUFFIXES]:
        notify(f"{len(others)} file(s) are not images and are skipped, such as {others[0]}.")
    splits = _split_folders(images, folder)
    # Unpacking seg_train.zip gives seg_train/seg_train, with nothing beside it.
    doubled = set(splits) - {
        image.parts[0] for image in images if image.parts[:1] != image.parts[1:2]
    }
    places = {image: _place(image, splits, doubled) for image in images}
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


def _split_folders(images: list[Path], folder: Path) -> dict[str, Split]:
    """The top folders that are splits; none, if they are classes."""
    tops = {image.parts[0] for image in images if len(image.parts) > 1}
    nested = {image.parts[0] for image in images if len(image.parts) > 2}
    splits = {top: SPLIT_NAMES[top.lower()] for top in tops if top.lower() in SPLIT_NAMES}
    if Split.TRAIN not in splits.values():
        splits = _affixed_splits(tops, nested)
    else:  # `valid_set` beside `train`
        splits |= {top: split for top in tops & nested if (split := _said(top)[0]) is not None}
    if strays := sorted(top for top in tops - splits.keys() if not _is_unlabelled(top, splits)):
        # `train` beside `bus` and `car` is a class; with classes inside it, it is a split.
        if nested & splits.keys():
            raise InputError(
                f"{folder} has a train folder, so its other folders must be dev, test or "
                f"unlabelled, not {strays[0]!r}. Move that one, or give the train folder alone."
            )
        return {}
    return splits


def _affixed_splits(tops: set[str], nested: set[str]) -> dict[str, Split]:
    """`seg_train` and `seg_test` are splits, while `freight_train` and `test_tube` are classes."""
    splits = {top: split for top in tops if (split := _said(top)[0]) is not None}
    training = [top for top, split in splits.items() if split == Split.TRAIN]
    if len(training) != 1:
        return {}
    are_alike = [_said(top)[1] for top in splits].count(_said(training[0])[1]) > 1
    return splits if are_alike or splits.keys() == tops <= nested else {}


def _said(name: str) -> tuple[Split | None, tuple[str, ...]]:
    """The split that a word of the name says, and its other words."""
    words = _words(name)
    said = [SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES]
    return said[-1] if said else None, tuple(word for word in words if word not in SPLIT_NAMES)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_unlabelled(name: str, splits: dict[str, Split]) -> bool:
    """Beside splits, `seg_pred` holds the images to predict."""
    is_to_predict = bool(splits) and not _TO_PREDICT.isdisjoint(_words(name))
    return name.lower() in _UNLABELLED_FOLDERS or is_to_predict


def _place(image: Path, splits: dict[str, Split], doubled: set[str]) -> tuple[Split, str | None]:
    folders, split = list(image.parts[:-1]), Split.TRAIN
    if folders and folders[0] in splits:
        split = splits[folders[0]]
        del folders[: 2 if folders[0] in doubled else 1]
    elif folders and _is_unlabelled(folders[0], splits):
        return split, None
    is_labelled = folders and folders[0].lower() not in _UNLABELLED_FOLDERS
    return split, _printable(folders[0]) if is_labelled else None


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")
