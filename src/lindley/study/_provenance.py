"""What a result was computed with."""

import platform
from contextlib import suppress
from functools import cache
from importlib import metadata, resources
from pathlib import Path

from lindley.core.digests import digest, file_digest
from lindley.core.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "polars", "torch", "transformers")


def versions() -> dict[str, str]:
    """The releases of Lindley, Python and those numerical libraries that are installed."""
    found = {"lindley": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


@cache
def code_digest(*packages: str) -> str:
    """A digest of the source of Lindley's `packages`, so that changed code gets no stale result."""
    root = Path(str(resources.files("lindley")))
    files = sorted(file for package in packages for file in (root / package).rglob("*.py"))
    return digest([file_digest(file) for file in files])
