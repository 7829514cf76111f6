"""What a result was computed with."""

import platform
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import metadata, resources
from pathlib import Path

from lindley.core.digests import digest, file_digest
from lindley.core.protocols import Agent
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
def code_digest(*parts: str) -> str:
    """A digest of some of Lindley's packages and files, so changed code gets no stale result."""
    root = Path(str(resources.files("lindley")))
    paths = [root / part for part in parts]
    files = [file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])]
    return digest([file_digest(file) for file in sorted(files)])


def agent_key(agent: Agent) -> str | None:
    """A digest of a built-in agent's settings and code.

    It is None for an agent that holds the user's own code, which can change unnoticed, so that
    its results are never cached.
    """
    if not is_dataclass(agent) or not type(agent).__module__.startswith("lindley."):
        return None
    settings = {field.name: getattr(agent, field.name) for field in fields(agent)}
    try:
        return digest(type(agent).__name__, settings, code_digest("agents", "core"), versions())
    except TypeError:
        return None
