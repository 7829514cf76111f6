"""One file from a web server, whole or not at all."""

import io
import tempfile
from http import HTTPStatus
from pathlib import Path
from typing import Any

import pooch

from lindley.core.errors import InputError, LindleyError
from lindley.core.files import explain_full_disk, explain_unwritable
from lindley.core.limits import require_unpackable

_TIMEOUT_SECONDS = 30
_RETRIES = 2
_HIDDEN = (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS)


class _FinalError(Exception):
    """Carries a failure past pooch's retries, which would not mend it."""


class _BoundedFile(io.BufferedWriter):
    """Stops a download that does not end before the disk is full."""

    def __init__(self, path: str, address: str) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._address = address

    def write(self, content: Any, /) -> int:
        require_unpackable(self.tell() + len(content), self._address, "It is no treebank.")
        return super().write(content)


def fetch(address: str, file: Path) -> bool:
    """Download `file` unless it is there already, and say whether the server has it."""
    source = pooch.create(
        file.parent,
        "",
        registry={file.name: None},
        urls={file.name: address},
        retry_if_failed=_RETRIES,
    )
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with explain_full_disk(file.parent), explain_unwritable(file):
            source.fetch(file.name, downloader=_download)
    except _FinalError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        return False
    except OSError as error:
        if not hasattr(error, "response"):  # the disk's fault, not the network's
            raise
        raise LindleyError(
            f"{address} could not be downloaded ({type(error).__name__}). Try again, set "
            "LINDLEY_UD_URL to a mirror, or give a folder of CoNLL-U files."
        ) from error
    finally:
        logger.disabled = was_disabled
    return True


def fetch_page(address: str) -> str:
    """The text at `address`; empty if the server has none, or does not show it."""
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page"
        try:
            return page.read_text("utf-8", "replace") if fetch(address, page) else ""
        except LindleyError as error:
            if _status(error.__cause__) in _HIDDEN:
                return ""
            raise


def _download(address: str, scratch: str, source: pooch.Pooch) -> None:
    try:
        with _BoundedFile(scratch, address) as file:
            pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)(address, file, source)
    except (InputError, OSError) as error:
        if isinstance(error, InputError) or _status(error) == HTTPStatus.NOT_FOUND:
            raise _FinalError from error
        raise


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)
