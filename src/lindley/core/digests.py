"""Content digests, for cache keys and provenance."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from lindley.core.arrays import release_pages, row_chunks


def digest(*parts: object) -> str:
    """The SHA-256 of numeric arrays and JSON values, nested in any way."""
    text = json.dumps(parts, sort_keys=True, default=_describe)
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _describe(value: object) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"No stable digest for {type(value).__name__}.")
    content = hashlib.sha256()
    for rows in row_chunks(len(value), value[:1].size):
        content.update(value[rows].tobytes())
        release_pages(value)
    return {"dtype": value.dtype.str, "shape": value.shape, "sha256": content.hexdigest()}
