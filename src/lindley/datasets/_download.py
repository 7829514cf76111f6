"""Universal Dependencies treebanks, downloaded once into the cache."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lindley.core.digests import digest
from lindley.core.errors import InputError, LindleyError, notify
from lindley.core.files import atomic, cache_folder
from lindley.core.locks import locked
from lindley.datasets._fetching import fetch, fetch_page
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
# GitHub limits the size of a file, so the largest training sets come in parts. These are the
# names to ask for where a host does not list its files.
_KNOWN_PARTS = {
    "cs_pdt": "c l m v ca ct la lt ma mt va",
    "cs_pdtc": "ca ct ft la lt ma mt st va wt0 wt1 wt2",
    "de_hdt": "a b a-1 a-2 b-1 b-2",
}
_USUAL_PARTS = "a b c d e"


class _Treebank(NamedTuple):
    repository: str | None
    code: str
    version: str


def download_treebank(spec: str) -> tuple[str, Path]:
    """The name and the folder of a treebank such as `ud:en_ewt@2.6`."""
    if not (found := _SPEC.fullmatch(spec)):
        raise InputError(
            f"{spec!r} names no treebank. Give the start of its files' names and a release, "
            "such as ud:en_ewt@2.6."
        )
    treebank = _Treebank(**found.groupdict())
    folder = cache_folder() / "downloads" / digest("ud", treebank.code, treebank.version)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder.with_suffix(".lock")):
        if (entry := _intact_entry(folder, treebank)) is None:
            shutil.rmtree(folder, ignore_errors=True)
            entry = _download(treebank, folder)
        elif not entry.get("complete"):
            try:
                entry = _download(treebank, folder)
            except LindleyError as error:
                notify(f"The files in the cache are used, and may be incomplete: {error}")
    return treebank.repository or _repository(entry), folder


def _repository(entry: dict[str, Any]) -> str:
    return str(entry["address"]).split("/")[-2].removeprefix("UD_")


def _intact_entry(folder: Path, treebank: _Treebank) -> dict[str, Any] | None:
    """The record of an earlier download, if it is of this repository and its files are whole."""
    try:
        entry: dict[str, Any] = json.loads((folder / "entry.json").read_text(encoding="utf-8"))
        is_whole = all((folder / name).stat().st_size == n for name, n in entry["sizes"].items())
        repository = _repository(entry).lower()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return entry if is_whole and (treebank.repository or repository).lower() == repository else None


def _download(treebank: _Treebank, folder: Path) -> dict[str, Any]:
    mirror = os.environ.get("LINDLEY_UD_URL", "").rstrip("/")
    base, release = mirror or _FILES, f"r{treebank.version}"
    tried = []
    for name in _repositories(treebank, base):
        address = f"{base}/UD_{name}/{release}"
        index = f"{address}/" if mirror else f"{_LISTS}/UD_{name}/contents?ref={release}"
        files, is_complete = _fetch_files(address, index, treebank.code, folder)
        if files:
            entry = {
                "description": f"ud:{treebank.code}@{treebank.version}",
                "address": address,
                "sizes": {file: (folder / file).stat().st_size for file in files},
                "complete": is_complete,
            }
            with atomic(folder / "entry.json") as scratch:
                scratch.write_text(json.dumps(entry), encoding="utf-8")
            return entry
        tried.append(address)
    if folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
    language = treebank.code.partition("_")[0]
    cause = (
        f"There is no {treebank.code} at {' or '.join(tried)}. Is it part of that release?"
        if tried
        else f"The language {language!r} is not known."
    )
    raise InputError(
        f"{cause} Name the repository and the start of its files' names, as in "
        "ud:UD_Old_French-SRCMF/fro_srcmf@2.6 or, up to release 2.1, ud:UD_English-EWT/en@2.1."
    )


def _repositories(treebank: _Treebank, base: str) -> Iterator[str]:
    """The repository's name: as given, by our list of languages, and then by UD's own."""
    if treebank.repository:
        yield treebank.repository
        return
    language, _, corpus = treebank.code.partition("_")
    # GitHub ignores the case of a repository's name, so ParTUT is found as PARTUT.
    ending = f"-{corpus.upper()}" if corpus else ""
    if known := LANGUAGES.get(language):
        yield known + ending
    for name, code in _CATALOGUE_ENTRY.findall(fetch_page(f"{base}/{_CATALOGUE}")):
        if code == language and name.replace(" ", "_") != known:
            yield name.replace(" ", "_") + ending


def _fetch_files(address: str, index: str, code: str, folder: Path) -> tuple[list[str], bool]:
    """The names of the files that were fetched, and whether none can be missing."""

    def fetched(*splits: str) -> list[str]:
        names = [f"{code}-ud-{split}.conllu" for split in splits]
        return [name for name in names if fetch(f"{address}/{name}", folder / name)]

    # Most treebanks need no list, of which GitHub gives only 60 an hour.
    if (test := fetched("test")) and (train := fetched("train")):
        return test + train + fetched("dev"), True
    if listed := sorted(set(_FILE_NAME.findall(fetch_page(index)))):
        # A release from before the treebank was renamed has its files under the old name.
        files = [name for name in listed if name.startswith(f"{code}-")] or listed
        for name in files:
            if not fetch(f"{address}/{name}", folder / name):
                raise LindleyError(f"{index} lists {name}, but it is not at {address}.")
        return files, True
    if not test:
        return [], False
    parts = fetched(*(f"train-{part}" for part in _KNOWN_PARTS.get(code, _USUAL_PARTS).split()))
    notify(
        f"{index} gave no list of files, so training data that come in parts may be incomplete. "
        f"Parts found: {', '.join(parts) or 'none'}."
    )
    return test + parts + fetched("dev"), False
