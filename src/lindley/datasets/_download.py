"""Universal Dependencies treebanks, downloaded once into the cache."""

import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests

from lindley.core.digests import digest
from lindley.core.errors import InputError, LindleyError
from lindley.core.files import atomic, cache_folder
from lindley.core.limits import require_unpackable
from lindley.core.locks import locked
from lindley.datasets._languages import LANGUAGES

_FILES = "https://raw.githubusercontent.com/UniversalDependencies"
_LISTS = "https://api.github.com/repos/UniversalDependencies"
_CATALOGUE = "docs-automation/master/codes_and_flags.yaml"
_CATALOGUE_ENTRY = re.compile(r"^(\w[\w ]*):\s*\n(?: .*\n)*? +lcode: *['\"]?(\w+)", re.MULTILINE)
_SPEC = re.compile(
    r"ud:(?:(?:UD_)?(?P<repository>\w+(?:-\w+)?)/)?(?P<code>[a-z]+(?:_[a-z0-9]+)?)"
    r"@(?P<version>\d+\.\d+)",
    re.ASCII,
)
_FILE_NAME = re.compile(r"\b[a-z0-9_]+-ud-(?:train|dev|test)[a-z0-9-]*\.conllu(?![\w.])")
_TIMEOUT_SECONDS = 30
_SECONDS_BEFORE_TRIES = (0, 1, 2)
_BLOCK = 1 << 20
_HIDDEN = (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


def download_treebank(spec: str) -> tuple[str, Path]:
    """The name and the folder of a treebank such as `ud:en_ewt@2.6`."""
    if not (found := _SPEC.fullmatch(spec)):
        raise InputError(
            f"{spec!r} names no treebank. Give the start of its files' names and a release, "
            "such as ud:en_ewt@2.6."
        )
    repository, code, version = found.groups()
    folder = cache_folder() / "downloads" / digest("ud", code, version)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder.with_suffix(".lock")):
        cached = _cached_repository(folder)
        if cached and (repository or cached).lower() == cached.lower():
            return repository or cached, folder
        shutil.rmtree(folder, ignore_errors=True)
        return _download(repository, code, version, folder), folder


def _cached_repository(folder: Path) -> str | None:
    """The repository of an earlier download, if all its files are there and whole."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        entry = json.loads((folder / "entry.json").read_bytes())
        sizes = {name: (folder / name).stat().st_size for name in entry["sizes"]}
        if entry["complete"] and sizes == entry["sizes"]:
            return str(entry["address"]).split("/")[-2].removeprefix("UD_")
    return None


def _download(repository: str | None, code: str, version: str, folder: Path) -> str:
    """Fill `folder` from the first repository that has the treebank, and give that one's name."""
    mirror = os.environ.get("LINDLEY_UD_URL", "").rstrip("/")
    base, tried = mirror or _FILES, []
    for name in [repository] if repository else _repositories(code, base):
        address = f"{base}/UD_{name}/r{version}"
        index = f"{address}/" if mirror else f"{_LISTS}/UD_{name}/contents?ref=r{version}"
        if files := _fetch_files(address, index, code, folder):
            entry = {
                "description": f"ud:{code}@{version}",
                "address": address,
                "sizes": {file: (folder / file).stat().st_size for file in files},
                "complete": True,  # Release 0.1 also kept downloads that lacked parts.
            }
            with atomic(folder / "entry.json") as scratch:
                scratch.write_text(json.dumps(entry), encoding="utf-8")
            return name
        tried.append(address)
    cause = (
        f"There is no {code} at {' or '.join(tried)}. Is it part of that release?"
        if tried
        else f"The language of {code} is not known."
    )
    raise InputError(
        f"{cause} Name the repository and the start of its files' names, as in "
        "ud:UD_Old_French-SRCMF/fro_srcmf@2.6 or, up to release 2.1, ud:UD_English-EWT/en@2.1."
    )


def _repositories(code: str, base: str) -> Iterator[str]:
    """The repository's likely names: by our list of languages, and then by UD's own."""
    language, _, corpus = code.partition("_")
    # GitHub ignores the case of a repository's name, so ParTUT is found as PARTUT.
    ending = f"-{corpus.upper()}" if corpus else ""
    if known := LANGUAGES.get(language):
        yield known + ending
    for name, own in _CATALOGUE_ENTRY.findall(_fetch_page(f"{base}/{_CATALOGUE}")):
        if own == language and name.replace(" ", "_") != known:
            yield name.replace(" ", "_") + ending


def _fetch_files(address: str, index: str, code: str, folder: Path) -> list[str]:
    """Fetch all the treebank's files, and give their names."""
    usual = [f"{code}-ud-{split}.conllu" for split in ("train", "dev", "test")]
    found = [name for name in usual if _fetch(f"{address}/{name}", folder / name)]
    if usual[0] in found:  # Such a treebank needs no list, of which GitHub gives 60 an hour.
        return found
    listed = sorted(set(_FILE_NAME.findall(_fetch_page(index))))
    if not listed and usual[1] in found:
        raise LindleyError(
            f"The training data at {address} may come in parts, and {index} gave no list of the "
            "files. Try again in an hour, or give a folder of CoNLL-U files."
        )
    # A release from before the treebank was renamed has its files under the old name.
    files = [name for name in listed if name.startswith(f"{code}-")] or listed or found
    for name in files:
        if name not in found and not _fetch(f"{address}/{name}", folder / name):
            raise LindleyError(f"{index} lists {name}, but it is not at {address}.")
    return files


def _fetch_page(address: str) -> str:
    """The text at `address`; empty if the server has none, or does not show it."""
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page"
        return page.read_text("utf-8", "replace") if _fetch(address, page, _HIDDEN) else ""


def _fetch(address: str, file: Path, absent: tuple[int, ...] = (HTTPStatus.NOT_FOUND,)) -> bool:
    """Download `file`, whole or not at all. False if the server's answer is one of `absent`."""
    for pause in _SECONDS_BEFORE_TRIES:
        time.sleep(pause)
        try:
            with requests.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                if response.status_code in absent:
                    return False
                response.raise_for_status()
                with atomic(file) as scratch, scratch.open("wb") as content:
                    for block in response.iter_content(_BLOCK):
                        content.write(block)
                        require_unpackable(content.tell(), address, "It is no treebank.")
            return True
        except requests.RequestException as error:
            failure = error
    raise LindleyError(
        f"{address} could not be downloaded ({type(failure).__name__}). Try again, set "
        "LINDLEY_UD_URL to a mirror, or give a folder of CoNLL-U files."
    ) from failure
