"""Universal Dependencies treebanks, downloaded once into the cache."""

import io
import json
import os
import re
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

import pooch
from filelock import FileLock

from lindley.core.digests import digest
from lindley.core.errors import InputError, LindleyError, notify
from lindley.core.files import atomic, cache_folder
from lindley.core.limits import require_unpackable
from lindley.datasets._languages import LANGUAGES

_ADDRESS = "https://raw.githubusercontent.com/UniversalDependencies"
_SPEC = re.compile(
    r"ud:(?:(?:UD_)?(?P<repository>\w+-\w+)/)?(?P<language>[a-z]+)_(?P<treebank>[a-z0-9]+)"
    r"@(?P<version>\d+\.\d+)",
    re.ASCII,
)
_TIMEOUT_SECONDS = 30
_PAUSES_SECONDS = (1, 3)
# GitHub limits the size of a file, so the largest training sets come in parts.
_TRAIN_PARTS = {
    "cs_pdt": ("c", "l", "m", "v", "ca", "ct", "la", "lt", "ma", "mt", "va"),
    "de_hdt": ("a", "b", "a-1", "a-2", "b-1", "b-2"),
}
_USUAL_PARTS = ("a", "b", "c", "d", "e")


def download_treebank(spec: str) -> tuple[str, Path]:
    """The name and the folder of a treebank such as `ud:en_ewt@2.6`."""
    name, code, version = _parse(spec)
    base = os.environ.get("LINDLEY_UD_URL") or _ADDRESS
    address = f"{base.rstrip('/')}/UD_{name}/r{version}"
    folder = cache_folder() / "downloads" / digest("ud", code, version)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):
            sizes = {file.name: file.stat().st_size for file in _fetch_all(address, code, folder)}
            with atomic(folder / "entry.json") as scratch:
                manifest = {
                    "description": f"ud:{code}@{version}",
                    "address": address,
                    "sizes": sizes,
                }
                scratch.write_text(json.dumps(manifest), encoding="utf-8")
    return name, folder


def _parse(spec: str) -> tuple[str, str, str]:
    if not (found := _SPEC.fullmatch(spec)):
        raise InputError(
            f"{spec!r} names no treebank. Give the start of its files' names and a release, "
            "such as ud:en_ewt@2.6."
        )
    language, treebank, version = found.group("language", "treebank", "version")
    code = f"{language}_{treebank}"
    if not found["repository"] and language not in LANGUAGES:
        raise InputError(
            f"The language {language!r} is not known. Name the repository as well: "
            f"ud:UD_Language-{treebank.upper()}/{code}@{version}."
        )
    # GitHub ignores the case of a repository's name, so ParTUT is found as PARTUT.
    return found["repository"] or f"{LANGUAGES[language]}-{treebank.upper()}", code, version


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / "entry.json").read_text(encoding="utf-8"))["sizes"]
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _fetch_all(address: str, code: str, folder: Path) -> list[Path]:
    def fetch(*splits: str) -> list[Path]:
        files = [folder / f"{code}-ud-{split}.conllu" for split in splits]
        return [file for file in files if _fetch(f"{address}/{file.name}", file)]

    try:
        if not (test := fetch("test")):  # every treebank has one
            raise InputError(
                f"There is no {code}-ud-test.conllu at {address}. Check the treebank's name, and "
                "that it is part of that release."
            )
        parts = [f"train-{part}" for part in _TRAIN_PARTS.get(code, _USUAL_PARTS)]
        if not (train := fetch("train")) and (train := fetch(*parts)):
            names = ", ".join(file.name for file in train)
            notify(f"The training data come in parts, and these were found: {names}.")
        return train + fetch("dev") + test
    finally:
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


class _BoundedFile(io.BufferedWriter):
    """Stops a download that does not end before the disk is full."""

    def __init__(self, path: Path, address: str) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._address = address

    def write(self, content: Any, /) -> int:
        require_unpackable(self.tell() + len(content), self._address, "It is no treebank.")
        return super().write(content)


def _fetch(address: str, file: Path) -> bool:
    """Download `file` whole, and say whether the server has it."""
    pauses = list(_PAUSES_SECONDS)
    while True:
        try:
            with atomic(file) as scratch, _BoundedFile(scratch, address) as bounded:
                pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(address, bounded, None)
            return True
        except OSError as error:
            if not hasattr(error, "response"):  # the disk's fault, not the network's
                raise
            if getattr(error.response, "status_code", None) == HTTPStatus.NOT_FOUND:
                return False
            if not pauses:
                raise LindleyError(
                    f"{address} could not be downloaded ({type(error).__name__}). Try again, set "
                    "LINDLEY_UD_URL to a mirror, or give a folder of CoNLL-U files."
                ) from error
            time.sleep(pauses.pop(0))
