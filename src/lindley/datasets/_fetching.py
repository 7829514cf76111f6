"""One file from a web server, whole or not at all."""

import tempfile
import time
from http import HTTPStatus
from pathlib import Path

import requests

from lindley.core.errors import LindleyError
from lindley.core.files import atomic
from lindley.core.limits import require_unpackable

_TIMEOUT_SECONDS = 30
_SECONDS_BEFORE_TRIES = (0, 1, 2)
_BLOCK = 1 << 20
_HIDDEN = (HTTPStatus.NOT_FOUND, HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


def fetch(address: str, file: Path, absent: tuple[int, ...] = (HTTPStatus.NOT_FOUND,)) -> bool:
    """Download `file` unless it is there already. False if the server's answer is `absent`."""
    for pause in _SECONDS_BEFORE_TRIES:
        time.sleep(pause)
        try:
            return file.exists() or _download(address, file, absent)
        except requests.RequestException as error:
            failure = error
    raise LindleyError(
        f"{address} could not be downloaded ({type(failure).__name__}). Try again, set "
        "LINDLEY_UD_URL to a mirror, or give a folder of CoNLL-U files."
    ) from failure


def fetch_page(address: str) -> str:
    """The text at `address`; empty if the server has none, or does not show it."""
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page"
        return page.read_text("utf-8", "replace") if fetch(address, page, _HIDDEN) else ""


def _download(address: str, file: Path, absent: tuple[int, ...]) -> bool:
    with requests.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if response.status_code in absent:
            return False
        response.raise_for_status()
        with atomic(file) as scratch, scratch.open("wb") as content:
            for block in response.iter_content(_BLOCK):
                require_unpackable(content.tell() + len(block), address, "It is no treebank.")
                content.write(block)
    return True
