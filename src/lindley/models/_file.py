"""The model file: a zip archive of one JSON description and the arrays that it names."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

# Importing these packages is what makes their plain values known.
from lindley import agents, datasets, encoders, estimation  # noqa: F401
from lindley.core.errors import InputError
from lindley.core.files import atomic
from lindley.core.limits import in_bytes, require_memory
from lindley.core.values import UnknownKindError, flatten, restore

FORMAT_VERSION = 2
"""Format 1 holds training rows, and lacks `novelty` and much of a table's layout."""

_FORMAT = "lindley-model"
_DESCRIPTION = "model.json"
_LONGEST_DESCRIPTION, _MEMORY_FOR_A_BYTE = 100 * 10**6, 30
# What a cut or altered archive raises, and a description whose values are not those of a model.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    RuntimeError,
)


def write_model(path: Path, about: Mapping[str, Any], parts: Mapping[str, object]) -> None:
    """Write the JSON values `about` and the plain values `parts`, whole or not at all."""
    described, arrays = flatten(parts)
    description = {"format": _FORMAT, "format_version": FORMAT_VERSION, **about, "parts": described}
    with atomic(path) as scratch:
        with scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)
        with zipfile.ZipFile(scratch, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_DESCRIPTION, json.dumps(description, indent=1))


def read_about(path: Path) -> dict[str, Any]:
    """The description alone, without reading an array."""
    with _opened(path) as archive:
        return _description(archive, path)


def read_parts(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The description, and the parts. No pickle is read, and only plain values are built."""
    with _opened(path) as archive:
        description, arrays = _description(archive, path), {}
        # A checksum is compared only at a member's end, after NumPy has parsed its header.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"wrong checksum for {damaged}")
        for name in archive.namelist():
            if name.endswith(".npy"):
                with archive.open(name) as file:
                    arrays[name.removesuffix(".npy")] = np.lib.format.read_array(
                        file, allow_pickle=False
                    )
        return description, restore(description["parts"], arrays)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Give one that lindley fit wrote.")
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _foreign(path)
    with explained_damage(path), zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        as_json = sum(
            each.file_size for each in archive.infolist() if each.filename == _DESCRIPTION
        )
        if as_json > _LONGEST_DESCRIPTION:
            raise InputError(
                f"The description in {path} unpacks to {in_bytes(as_json)}, and the limit is "
                f"{in_bytes(_LONGEST_DESCRIPTION)}. Give a file that lindley fit wrote."
            )
        size += _MEMORY_FOR_A_BYTE * as_json
        require_memory(size, f"Opening {path}", "Open it on a larger machine.")
        yield archive


@contextmanager
def explained_damage(path: Path) -> Iterator[None]:
    """Blame the file for any failure to make sense of it inside the block."""
    try:
        yield
    except InputError:
        raise
    except UnknownKindError as error:
        raise InputError(
            f"{path} holds a part that this release does not know, {error.args[0]!r}. If a later "
            "release wrote it, upgrade Lindley."
        ) from error
    except (*_DAMAGE, OSError) as error:
        raise InputError(
            f"{path} is damaged or cut short ({type(error).__name__}: {error}). Copy it again, or "
            "fit the model again."
        ) from error


def _description(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    found = json.loads(archive.read(_DESCRIPTION)) if _DESCRIPTION in archive.namelist() else None
    if not isinstance(found, dict) or found.get("format") != _FORMAT:
        raise _foreign(path)
    if found["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"The model {path} has format {found['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade Lindley."
        )
    return found


def _foreign(path: Path) -> InputError:
    return InputError(f"{path} is not a Lindley model. Give a file that lindley fit wrote.")
